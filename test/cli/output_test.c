#include "support/support.h"

TestSuite(output, .init = enter_scratch, .fini = leave_scratch);

static const char CODE[] = "target triple = \"aarch64\"\ndefine i32 @f(i32 %a) {\n"
                           "%r = xor i32 %a, %a\nret i32 %r\n}\n";
static const char RULES[] =
    RULES_HEADER("aarch64") "Name: n\nTypes: i32\n%r = xor %a, %a\n=>\n%r = 0\n";

// In the script, $0 is Foldry.
static Output shell(const char *script) {
    return run_program(ARGS("bash", "-c", script, FOLDRY_PROGRAM));
}

static void assert_holds(const char *path, const char *text) {
    g_autofree char *actual = get_file(path);
    cr_assert_str_eq(actual, text, "%s has changed", path);
}

Test(output, no_command_writes_over_an_input_by_any_name) {
    put_file("a.ll", CODE);
    put_file("b.ll", CODE);
    run_successfully(ARGS("sh", "-ec", "mkdir rules parts; ln -s a.ll soft; ln a.ll hard"));
    put_file("rules/a.rules", RULES);
    put_file("parts/1.part", "part");
    put_file("t.h", RULES);
    for (const char *const *line = ARGS(
             "compile a.ll -o a.ll", "compile a.ll -o rules/../a.ll", "compile a.ll -o soft",
             "compile soft -o a.ll", "compile a.ll -o hard", "compile - -o a.ll <a.ll",
             "compile a.ll -o a.s --report soft", "compile a.ll --rules rules -o rules/a.rules",
             "rewrite a.ll --rules rules/a.rules -o rules/a.rules",
             "emit rules/a.rules -o rules/a.rules", "emit rules -o rules/a.rules",
             "emit t.h -o t.c", "audit a.ll --passes dce -o soft",
             "audit b.ll --after a.ll -o a.ll", "audit b.ll --codegen --asm a.ll -o a.ll",
             "synth --family a.ll -o a.ll", "synth --from a.ll -o a.ll",
             "synth --from b.ll a.ll -o a.ll", "synth --from a.ll --cache a.ll -o out",
             "synth --from a.ll --merge parts -o parts/1.part");
         *line; line++) {
        g_autofree char *script = g_strconcat("\"$0\" ", *line, NULL);
        g_auto(Output) output = shell(script);
        cr_assert_eq(output.status, 2, "%s: %s", *line, output.err);
        assert_contains(output.err, "would replace the input");
    }
    assert_holds("a.ll", CODE);
    assert_holds("rules/a.rules", RULES);
    assert_holds("t.h", RULES);
    assert_holds("parts/1.part", "part");
}

Test(output, two_outputs_are_not_one_file) {
    put_file("a.ll", CODE);
    for (const char *const *option = ARGS("--cache", "--report"); *option; option++) {
        g_auto(Output) output = FOLDRY("synth", "--from", "a.ll", *option, "./out", "-o", "out");
        cr_assert_eq(output.status, 2);
        assert_contains(output.err, "name the same file");
    }
}

Test(output, ir_may_be_improved_in_place) {
    put_file("a.rules",
             RULES_HEADER("generic") "Name: n\nTypes: i32\n%r = xor %a, %a\n=>\n%r = 0\n");
    for (const char *const *line =
             ARGS("\"$0\" rewrite a.ll --rules a.rules -o a.ll", "\"$0\" superopt a.ll -o a.ll");
         *line; line++) {
        put_file("a.ll", "define i32 @f(i32 %a) {\n%r = xor i32 %a, %a\nret i32 %r\n}\n");
        g_auto(Output) output = shell(*line);
        cr_assert_eq(output.status, 0, "%s", output.err);
        g_autofree char *text = get_file("a.ll");
        assert_contains(text, "ret i32 0");
    }
}

Test(output, a_closed_stream_is_not_blamed_on_the_back_end) {
    put_file("a.ll", CODE);
    g_auto(Output) needed = shell("\"$0\" compile a.ll -o - >&-");
    cr_assert_eq(needed.status, 2);
    assert_contains(needed.err, "<stdout>: cannot write");
    g_auto(Output) unneeded = shell("\"$0\" compile a.ll -o a.s <&- >&- 2>&-");
    cr_assert_eq(unneeded.status, 0);
    g_auto(Output) usual = FOLDRY("compile", "a.ll", "-o", "-");
    assert_holds("a.s", usual.out);
}

Test(output, a_limit_on_file_size_leaves_the_old_file_and_no_other) {
    put_file("a.rules", RULES);
    run_successfully(ARGS("mkdir", "out"));
    put_file("out/t.c", "precious");
    g_auto(Output) output = shell("ulimit -f 4; \"$0\" emit a.rules -o out/t.c");
    cr_assert_eq(output.status, 2);
    assert_contains(output.err, "out/t.c: cannot write");
    g_auto(Output) listing = run_program(ARGS("ls", "-A", "out"));
    cr_assert_str_eq(listing.out, "t.c\n");
    assert_holds("out/t.c", "precious");
}
