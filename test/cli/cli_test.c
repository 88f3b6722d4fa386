#include "support/support.h"

#include <glib/gstdio.h>

TestSuite(cli, .init = enter_scratch, .fini = leave_scratch);

#define PAIR(suffix, source, target)                                                               \
    "define i8 @src" suffix "(i8 %x) {\n%r = " source "\nret i8 %r\n}\ndefine i8 @tgt" suffix      \
    "(i8 %x) {\n%r = " target "\nret i8 %r\n}\n"

static const char EXAMPLE[] = SOURCE_DIR "/examples/compares.ll";

Test(cli, every_command_has_help) {
    for (const char *const *command =
             ARGS("synth", "superopt", "verify", "audit", "emit", "rewrite", "compile");
         *command; command++) {
        g_auto(Output) output = FOLDRY(*command, "--help");
        cr_assert_eq(output.status, 0);
        assert_contains(output.out, "--json");
    }
}

Test(cli, verify_proves_every_shipped_rule) {
    g_auto(Output) output = FOLDRY("verify", "--timeout", "300", SOURCE_DIR "/rules");
    cr_assert_eq(output.status, 0, "%s%s", output.out, output.err);
    cr_assert_gt(g_ascii_strtoull(output.out, NULL, 10), 1000);
}

Test(cli, verify_reports_each_pair_and_the_worst_verdict) {
    put_file("a.ll", PAIR("", "mul i8 %x, 2", "shl i8 %x, 1")
                         PAIR("_wide", "va_arg ptr null, i8", "add i8 %x, 1"));
    put_file("b.ll", PAIR("", "add i8 %x, 1", "add nuw i8 %x, 1"));
    g_auto(Output) undecided = FOLDRY("verify", "a.ll");
    cr_assert_eq(undecided.status, 3);
    g_auto(Output) output = FOLDRY("verify", "--json", "a.ll", "b.ll");
    cr_assert_eq(output.status, 1);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "verdict"), "proved");
    assert_contains(json_field(lines, 1, "reason"), "the instruction '%r = va_arg");
    assert_contains(
        output.out,
        "{\"failure\": \"poison\", \"inputs\": {\"%x\": \"-1\"}, "
        "\"source\": \"0\", \"target\": \"poison\", \"source_values\": {\"%r\": \"0\"}");
}

Test(cli, a_time_out_is_unknown_and_does_not_stop_the_rest) {
    put_file("a.ll", "define i128 @src1(i128 noundef %x, i128 noundef %y) {\n%q = udiv i128 %x, "
                     "%y\n%m = mul i128 %q, %y\n%r = sub i128 %x, %m\nret i128 %r\n}\n"
                     "define i128 @tgt1(i128 noundef %x, i128 noundef %y) {\n%r = urem i128 %x, "
                     "%y\nret i128 %r\n}\n" PAIR("2", "add i8 %x, 1", "sub i8 %x, 1"));
    g_auto(Output) output = FOLDRY("verify", "--json", "-j1", "--timeout", "0.5", "a.ll");
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "verdict"), "unknown");
    cr_assert_str_eq(json_field(lines, 0, "reason"), "timed out");
    cr_assert_str_eq(json_field(lines, 1, "verdict"), "refuted");
}

Test(cli, superopt_writes_what_it_finds_and_states_the_space) {
    put_file("a.ll", "define <4 x i32> @f(<4 x i32> %x, <4 x i32> %y) {\n%a = or <4 x i32> %x, "
                     "%y\n%b = and <4 x i32> %x, %y\n"
                     "%r = add <4 x i32> %a, %b\nret <4 x i32> %r\n}\ndefine i8 @g(i8 %x) {\n%r = "
                     "add i8 %x, 1\nret i8 %r\n}\n"
                     "define fp128 @h(fp128 %x) {\nret fp128 %x\n}\n");
    g_auto(Output) output = FOLDRY("superopt", "--json", "a.ll", "-o", "b.ll");
    cr_assert_eq(output.status, 3, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "status"), "improved");
    cr_assert_str_eq(json_field(lines, 1, "status"), "optimal");
    assert_contains(json_field(lines, 1, "space"), "constants 0 1 -1 7");
    assert_contains(json_field(lines, 2, "reason"), "the type fp128; so");
    g_autofree char *text = get_file("b.ll");
    assert_contains(text, "%r = add <4 x i32> %");
    assert_lacks(text, " or ");
}

Test(cli, superopt_takes_the_attributes_that_clang_writes_and_names_what_it_cannot) {
    put_file("a.ll", "define noundef i8 @f(i8 noundef range(i8 0, 9) %x) {\n%g = add i8 %x, %x\n%r "
                     "= sub i8 %g, %x\nret i8 %r\n}\n"
                     "define i8 @g(i8 %x) {\n%r = call i8 @f(i8 %x)\nret i8 %r\n}\n"
                     "define float @h(float %x) {\n%r = fadd float %x, %x\nret float %r\n}\n");
    g_auto(Output) output = FOLDRY("superopt", "--json", "a.ll");
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "status"), "improved");
    assert_contains(json_field(lines, 1, "reason"), "a call of an unknown function; so");
    assert_contains(json_field(lines, 2, "reason"), "the operation fadd; so");
}

Test(cli, superopt_finds_machine_instructions) {
    put_file(
        "a.ll",
        "define <32 x i32> @f(<32 x i32> %a, <32 x i32> %b) {\n%p = icmp ne <32 x i32> %a, %b\n"
        "%r = sext <32 x i1> %p to <32 x i32>\nret <32 x i32> %r\n}\n");
    g_auto(Output) output = FOLDRY("superopt", "--target", "hexagon", "--timeout", "300", "a.ll");
    assert_contains(output.out, "improved, cost 4 -> 3");
}

Test(cli, superopt_lists_the_instructions_that_it_has_tried) {
    put_file("a.ll", "define <8 x i16> @f(<8 x i16> %a, <8 x i16> %b) {\n"
                     "%p = call <8 x i16> @llvm.abs(<8 x i16> %a, i1 false)\n"
                     "%q = call <8 x i16> @llvm.umin(<8 x i16> %p, <8 x i16> splat (i16 32767))\n"
                     "%r = xor <8 x i16> %q, %b\n"
                     "ret <8 x i16> %r\n}\n");
    g_auto(Output) output =
        FOLDRY("superopt", "--json", "--target", "aarch64", "--timeout", "300", "a.ll");
    g_autoptr(json_t) lines = json_lines(output.out);
    const char *space = json_field(lines, 0, "space");
    assert_contains(space, "programs of cost below 2, made of neon.");
    assert_contains(space, " on <8 x i16>, ");
    assert_contains(space, "neon.abs, ");
    assert_contains(space, "neon.shl #1 #8 #15, ");
    assert_lacks(space, "neon.addp");
    assert_contains(json_field(lines, 0, "program"), "@llvm.aarch64.neon.sqabs");
}

Test(cli, superopt_claims_nothing_that_it_has_not_searched) {
    put_file("a.ll", "define i8 @f(i8 noundef %x, i8 noundef %y) {\n%s = add nsw i8 %x, %y\n%r = "
                     "freeze i8 %s\nret i8 %r\n}\n");
    g_auto(Output) frozen = FOLDRY("superopt", "a.ll");
    assert_lacks(frozen.out, "optimal");
    put_file("a.ll", "define i1 @f(float %a) \"denormal-fp-math\"=\"preserve-sign\" {\n%m = call "
                     "float @llvm.fabs(float %a)\n"
                     "%i = bitcast float %m to i32\n%r = icmp eq i32 %i, 0\nret i1 %r\n}\n");
    g_auto(Output) flushing = FOLDRY("superopt", "a.ll");
    assert_contains(flushing.out, "unsupported");
}

static int instructions_of(const json_t *change, const char *side) {
    return (int)json_integer_value(json_object_get(json_object_get(change, side), "instructions"));
}

static void assert_compiles_shorter(const char *target, const char *path) {
    g_auto(Output) output = FOLDRY("compile", "--json", "--target", target, path, "-o", "a.o");
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_lt(instructions_of(json_array_get(lines, 0), "after"),
                 instructions_of(json_array_get(lines, 0), "before"), "%s", output.out);
    g_autofree char *object = get_file("a.o");
    cr_assert(g_str_has_prefix(object, "\177ELF"));
}

Test(cli, compile_makes_each_example_of_the_demo_shorter) {
    assert_compiles_shorter("aarch64", EXAMPLE);
    assert_compiles_shorter("hexagon", EXAMPLE);
    assert_compiles_shorter("aarch64", SOURCE_DIR "/examples/neon.ll");
    assert_compiles_shorter("hexagon", SOURCE_DIR "/examples/hvx.ll");
}

Test(cli, compile_is_llc_where_no_rule_fires) {
    put_file("none.rules", RULES_HEADER("generic"));
    const char *path = SOURCE_DIR "/bench/cases/halide/hexagon/thresh.ll";
    g_auto(Output) ours = FOLDRY("compile", "--rules", "none.rules", path, "-o", "-");
    g_auto(Output) llc =
        run_program(ARGS("llc-22", "-O3", "-mcpu=hexagonv66", "-relocation-model=pic",
                         "-mattr=+hvxv66,+hvx-length128b", path, "-o", "-"));
    cr_assert(llc.status == 0 && g_str_equal(ours.out, llc.out), "%s", ours.err);
}

Test(cli, compile_keeps_the_triple_unless_a_target_is_given) {
    put_file("a.ll", "target triple = \"arm64-apple-ios\"\ndefine void @f() {\nret void\n}\n");
    g_auto(Output) own = FOLDRY("compile", "a.ll", "-o", "-");
    assert_contains(own.out, "\n_f:");
    g_auto(Output) chosen = FOLDRY("compile", "--target", "aarch64", "a.ll", "-o", "-");
    assert_contains(chosen.out, "\nf:");
    assert_contains(chosen.err, "leave out --target to keep arm64-apple-ios");
}

Test(cli, the_guard_keeps_the_original_where_a_rule_does_harm) {
    put_file("bad.rules",
             RULES_HEADER("aarch64") "Name: n\nTypes: i32\n%p = icmp sgt %a, %b\n%q = icmp sgt %a, "
                                     "%c\n%r = and %p, %q\n=>\n"
                                     "%f = freeze %a\n%m = smax %b, %c\n%r = icmp sgt %f, %m\n");
    put_file("a.ll", "define i1 @f(i32 %a, i32 %b) {\n%p = icmp sgt i32 %a, %b\n%q = icmp sgt i32 "
                     "%a, 5\n%r = and i1 %p, %q\nret i1 %r\n}\n");
    g_auto(Output) guarded =
        FOLDRY("compile", "--target", "aarch64", "--rules", "bad.rules", "a.ll", "-o", "-");
    g_auto(Output) unguarded = FOLDRY("compile", "--target", "aarch64", "--rules", "bad.rules",
                                      "--no-guard", "a.ll", "-o", "-");
    assert_contains(guarded.out, "ccmp");
    assert_contains(guarded.err, "would have got worse");
    assert_contains(unguarded.out, "csel");
}

Test(cli, reads_input_as_people_have_it) {
    g_autofree char *text = get_file(EXAMPLE);
    g_auto(Output) clean = run_with_input(
        ARGS(FOLDRY_PROGRAM, "rewrite", "--target", "aarch64", "-", "-o", "-"), text);
    assert_contains(clean.err, "rewrite");
    g_autoptr(GString) windows = g_string_new(text);
    g_string_replace(windows, "\n", "\r\n", 0);
    put_file("caf\xC3\xA9 1.ll", g_string_prepend(windows, "\xEF\xBB\xBF")->str);
    run_successfully(ARGS("opt-22", "-mtriple=aarch64", EXAMPLE, "-o", "a.bc"));
    for (const char *const *path = ARGS("caf\xC3\xA9 1.ll", "a.bc"); *path; path++) {
        g_auto(Output) output = FOLDRY("rewrite", "--target", "aarch64", *path, "-o", "-");
        cr_assert_eq(output.status, 0, "%s", output.err);
        cr_assert_str_eq(strstr(output.out, "define"), strstr(clean.out, "define"));
    }
}

Test(cli, bad_input_gets_a_cause_and_leaves_the_output_alone) {
    const char *const cases[][2] = {
        {"define i8 @f() {\n  ret i8 %x\n}\n", "a.ll:2:10: error: use of undefined value '%x'"},
        {"define i8 @f() {\n%a = add i8 %b, 1\n%b = add i8 %a, 1\nret i8 %b\n}\n",
         "a.ll: invalid IR in @f: Instruction does not dominate"},
        {"define i8 @g() {\n%a = add i8 %a, 1\nret i8 %a\n}\n!llvm.module.flags = !{!0}\n!0 = "
         "!{i32 2, !\"Debug Info Version\", i32 3}\n",
         "a.ll: invalid IR in @g"},
        {"", "a.ll: the file is empty"},
        {"BC\xC0\xDE\x35\x14", "a.ll: error:"},
        {"target triple = \"x86_64-linux-gnu\"\n",
         "a.ll: the module is for x86_64-linux-gnu, not for hexagon"},
        {"define i32 @f(i32 %a) {\n%r = call i32 @llvm.hexagon.C2.cmpgtui(i32 %a, i32 -5)\nret i32 "
         "%r\n}\n",
         "a.ll: the back end failed: LLVM ERROR: Cannot select"},
    };
    put_file("out.s", "precious");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        put_file("a.ll", cases[i][0]);
        g_auto(Output) output = FOLDRY("compile", "--target", "hexagon", "a.ll", "-o", "out.s");
        cr_assert_eq(output.status, 2, "%s", output.err);
        assert_contains(output.err, cases[i][1]);
        g_autofree char *kept = get_file("out.s");
        cr_assert_str_eq(kept, "precious");
    }
}

Test(cli, bad_usage_gets_a_cause) {
    const char *const cases[][6] = {
        {"unknown command", "frob"},
        {"Unknown option", "verify", "--frob"},
        {"cannot read: No such file", "verify", "missing.ll"},
        {"unknown target 'x86'", "rewrite", "--target", "x86"},
        {"name the output", "rewrite", EXAMPLE},
        {"cannot write", "rewrite", EXAMPLE, "-o", "missing/out.ll"},
        {"No space left", "rewrite", EXAMPLE, "-o", "/dev/full"},
        {"choose a machine", "compile", EXAMPLE, "-o", "-"},
        {"not a recognized processor", "compile", "--target=aarch64", "--cpu=frob", EXAMPLE,
         "--output=-"},
        {"--memory takes a size", "superopt", "--memory", "lots", EXAMPLE},
        {"'frob' is not an operation", "superopt", "--ops", "add,frob", EXAMPLE},
        {"the built-in families are: fixed-point hvx-intrinsics hvx-pairs icmp-or", "synth",
         "--family", "frob", "-o", "-"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Output) output =
            FOLDRY(cases[i][1], cases[i][2], cases[i][3], cases[i][4], cases[i][5]);
        cr_assert_eq(output.status, 2, "%s", cases[i][0]);
        assert_contains(output.err, cases[i][0]);
    }
}
