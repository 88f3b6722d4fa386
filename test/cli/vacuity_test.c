// A proof for which there was nothing to prove says so.
#include "support/support.h"

TestSuite(vacuity, .init = enter_scratch, .fini = leave_scratch);

#define UNDEFINED "proved: vacuously, as the source always has undefined behaviour"

Test(vacuity, of_a_rule_is_listed_with_its_cause_and_types) {
    const char *rules = "\nName: never\nTypes: i8, i32\nPre: C1 u< 0\n"
                        "  %r = add %a, C1\n=>\n  %r = xor %a, 77\n"
                        "\nName: narrow\nTypes: i2, i8\nPre: C1 u> 3\n"
                        "  %s = xor %a, C1\n  %r = xor %s, C1\n=>\n  %r = %a\n"
                        "\nName: trap\nTypes: i8\nPre: C1 == 0\n"
                        "  %r = udiv %a, C1\n=>\n  %r = %a\n"
                        "\nName: rare\nTypes: i32\nPre: C1 - 1234567 == 89\n"
                        "  %r = add %a, C1\n=>\n  %r = add %a, 1234656\n";
    g_autofree char *file = g_strconcat(RULES_HEADER("generic"), rules, NULL);
    put_file("a.rules", file);
    g_auto(Output) text = FOLDRY("verify", "a.rules");
    cr_assert_eq(text.status, 0, "%s%s", text.out, text.err);
    assert_contains(text.out,
                    "never: proved: vacuously at i8, i32, as the precondition never holds");
    assert_contains(text.out, "narrow: proved: vacuously at i2, as the precondition never holds");
    assert_contains(text.out, "trap: proved: vacuously at i8, as the source always has undefined");
    assert_lacks(text.out, "rare");
    g_auto(Output) json = FOLDRY("verify", "--json", "a.rules");
    g_autoptr(json_t) lines = json_lines(json.out);
    assert_contains(json_field(lines, 0, "reason"), "the precondition never holds");
}

Test(vacuity, of_a_function_is_listed_by_each_audit) {
    g_autoptr(GString) text =
        spelled_out("target triple = \"aarch64-linux-gnu\";"
                    "define i8 @never(i8 %x) {;%q = icmp ult i8 %x, 0;call void @llvm.assume(i1 "
                    "%q);ret i8 %x;};"
                    "define i32 @rare(i32 %x) {;%m = mul i32 %x, 1234567;%q = icmp eq i32 %m, 89;"
                    "call void @llvm.assume(i1 %q);ret i32 %x;};");
    put_file("a.ll", text->str);
    for (const char *const *how = ARGS("--passes=dce", "--codegen"); *how; how++) {
        g_auto(Output) output = FOLDRY("audit", "a.ll", *how);
        cr_assert_str_eq(output.out, "a.ll: never: " UNDEFINED "\n2 proved\n", "%s%s", output.out,
                         output.err);
    }
}

Test(vacuity, is_not_that_of_a_call_that_may_never_return) {
    const char *body = "() {\ncall void @stop()\nunreachable\n}\n";
    g_autofree char *text =
        g_strconcat("declare void @stop()\ndefine void @src", body, "define void @tgt", body, NULL);
    put_file("a.ll", text);
    g_auto(Output) output = FOLDRY("verify", "a.ll");
    cr_assert_str_eq(output.out, "a.ll: src: proved\n");
}

// The code is checked for each residue of the address, most of which the source rules out.
Test(vacuity, is_not_that_of_one_case_of_machine_code) {
    g_autoptr(GString) text = spelled_out("target triple = \"hexagon\";define i32 @f(ptr %p) {;%r "
                                          "= load i32, ptr %p, align 4;ret i32 %r;}");
    put_file("a.ll", text->str);
    put_file("a.s", "f:\n{ r1 = and(r0,#-4) }\n{ r0 = memw(r1+#0) }\n{ jumpr r31 }\n");
    g_auto(Output) output = FOLDRY("audit", "--json", "a.ll", "--codegen", "--asm", "a.s");
    assert_contains(output.out, "\"verdict\": \"proved\"");
    assert_lacks(output.out, "vacuous");
    g_string_replace(text, "ret ", "call void @llvm.assume(i1 false)\nret ", 0);
    put_file("a.ll", text->str);
    g_auto(Output) undefined = FOLDRY("audit", "a.ll", "--codegen", "--asm", "a.s");
    assert_contains(undefined.out, UNDEFINED);
}

Test(vacuity, of_passes_that_skip_a_function_is_listed) {
    put_file("a.ll", "define i8 @f(i8 %x) noinline optnone {\n%r = mul i8 %x, 2\nret i8 %r\n}\n"
                     "define i8 @g(i8 %x) noinline {\n%r = mul i8 %x, 2\nret i8 %r\n}\n");
    g_auto(Output) output = FOLDRY("audit", "a.ll", "--passes", "default<O2>");
    cr_assert_str_eq(output.out, "a.ll: f: proved: but the function is optnone, so the passes "
                                 "skipped it\n2 proved\n");
}

Test(vacuity, is_not_that_of_an_optnone_function_that_was_changed) {
    put_file("a.ll", "define i8 @f(i8 %x) noinline optnone {\n%r = mul i8 %x, 2\nret i8 %r\n}\n");
    put_file("b.ll", "define i8 @f(i8 %x) noinline optnone {\n%r = shl i8 %x, 1\nret i8 %r\n}\n");
    g_auto(Output) output = FOLDRY("audit", "--json", "a.ll", "--after", "b.ll");
    assert_contains(output.out, "\"verdict\": \"proved\"");
    assert_lacks(output.out, "optnone");
}
