#include "support/support.h"

#include <glib/gstdio.h>

TestSuite(audit, .init = enter_scratch, .fini = leave_scratch);

#define REFUTED(name) SOURCE_DIR "/test/cases/refuted/" name ".ll"

// The bug of negative-zero-lost-in-widened-floor.ll, among things that have nothing to do with it.
static const char NOISY[] =
    "define i8 @fine(i8 %x) {\n%r = mul i8 %x, 2\nret i8 %r\n}\n"
    "define float @noisy(half %h, half %g, i32 %n, i1 %c) {\n"
    "call void @use(i32 %n)\n%level = fmul half %h, %g\nbr i1 %c, label %a, label %b\n"
    "a:\n%neg = fcmp olt half %level, 0.0\n%wide = fpext half %level to float\n"
    "%out = select i1 %neg, float 0.0, float %wide\n%twice = fadd float %out, %out\nret float "
    "%twice\n"
    "b:\n%k = shl i32 %n, 3\n%f = sitofp i32 %k to float\nret float %f\n}\n"
    "declare void @use(i32)\n";

static void put_program(const char *path, const char *script) {
    put_file(path, script);
    cr_assert_eq(g_chmod(path, 0755), 0);
}

Test(audit, finds_the_bug_that_llvm_22_has) {
    g_auto(Output) output =
        FOLDRY("audit", "--passes", "instcombine", REFUTED("negative-zero-lost-in-widened-floor"));
    cr_assert_eq(output.status, 1, "%s", output.err);
    assert_contains(
        output.out,
        "src: refuted: the target gives a value that the source cannot\n  the result: source -0.0, "
        "target 0.0\n  inputs:\n    %level = -0.0\n  source:\n    %neg = false\n");
    assert_contains(output.out, "1 proved, 1 refuted");
}

Test(audit, finds_the_bug_that_llvm_19_has_and_22_has_not) {
    const char *file = REFUTED("ninf-spread-by-symmetric-range-check");
    g_auto(Output) old =
        FOLDRY("audit", "--json", "--opt", "opt-19", "--passes", "instcombine", file);
    g_autoptr(json_t) lines = json_lines(old.out);
    cr_assert_str_eq(json_field(lines, 0, "verdict"), "refuted", "%s", old.err);
    cr_assert_str_eq(json_field(lines, 0, "pass"), "InstCombinePass");
    g_auto(Output) new = FOLDRY("audit", "--passes", "instcombine", file);
    cr_assert_eq(new.status, 0, "%s", new.out);
}

Test(audit, blames_one_pass_of_a_pipeline_and_reduces_the_case) {
    put_file("a.ll", NOISY);
    g_auto(Output) output = FOLDRY("audit", "--json", "--timeout=300", "--passes", "default<O2>",
                                   "a.ll", "-o", "small.ll");
    cr_assert_eq(output.status, 1, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "verdict"), "proved");
    cr_assert_str_eq(json_field(lines, 1, "pass"), "InstCombinePass");
    g_autofree char *text = get_file("small.ll");
    g_autoptr(Module) small = parse_module(text, NULL);
    cr_assert_eq(function_instruction_count(module_function_named(small, "src")), 3, "%s", text);
    cr_assert_eq(verdict_of_pair(text, UNDEF_WHOLE), VERDICT_REFUTED);
}

Test(audit, blames_a_pass_in_a_function_that_uses_a_variable) {
    put_file("a.ll",
             "@level = global half 0.0\ndefine float @f() {\n%level = load half, ptr @level\n"
             "%neg = fcmp olt half %level, 0.0\n%wide = fpext half %level to float\n"
             "%out = select i1 %neg, float 0.0, float %wide\nret float %out\n}\n");
    g_auto(Output) output = FOLDRY("audit", "--json", "--timeout=300", "--passes", "default<O2>",
                                   "a.ll", "-o", "small.ll");
    g_autoptr(json_t) lines = json_lines(output.out);
    cr_assert_str_eq(json_field(lines, 0, "pass"), "InstCombinePass", "%s", output.out);
    g_autofree char *text = get_file("small.ll");
    assert_lacks(text, "@level.");
    cr_assert_eq(verdict_of_pair(text, UNDEF_WHOLE), VERDICT_REFUTED, "%s", text);
}

Test(audit, compares_two_modules_and_keeps_every_reproducer) {
    const char *form = "define i8 @f(i8 %%x) {\n%%r = add %s i8 %%x, 1\nret i8 %%r\n}\n"
                       "define i8 @src(i8 %%x) {\n%%r = sub %s i8 %%x, 1\nret i8 %%r\n}\n%s";
    g_autofree char *before = g_strdup_printf(form, "", "", "define void @gone() {\nret void\n}");
    g_autofree char *after = g_strdup_printf(form, "nsw", "nuw", "");
    put_file("a.ll", before);
    put_file("b.ll", after);
    g_auto(Output) output = FOLDRY("audit", "a.ll", "--after", "b.ll", "-o", "small.ll");
    assert_contains(output.out, "gone: unsupported: a function that has no body afterwards");
    g_auto(Output) again = FOLDRY("verify", "small.ll");
    assert_contains(again.out, "src_2: refuted");
    assert_contains(again.out, "0 proved, 2 refuted");
}

Test(audit, shows_the_one_lane_that_differs) {
    put_file("a.ll", "define <4 x i8> @f(<4 x i8> %x) {\n%r = add <4 x i8> %x, splat (i8 1)\nret "
                     "<4 x i8> %r\n}");
    put_file("b.ll", "define <4 x i8> @f(<4 x i8> %x) {\n%r = add <4 x i8> %x, <i8 1, i8 1, i8 2, "
                     "i8 1>\nret <4 x i8> %r\n}");
    g_auto(Output) output = FOLDRY("audit", "a.ll", "--after", "b.ll");
    assert_contains(output.out,
                    "  lane 2 of the result: source 1, target 2\n  inputs:\n    %x[2] = 0\n");
}

Test(audit, reports_the_wrong_and_the_missed_folds_of_a_family) {
    put_file(
        "a.family",
        "Format: foldry-family 1\nFamily: two\nTypes generic: i8\n"
        "Pattern: kept\n  %p = icmp ult %a, %b\n  %q = icmp eq %a, %b\n  %r = or %p, %q\n"
        "Pattern: broken\n  %p = icmp slt %a, %b\n  %q = icmp slt %c, %d\n  %r = and %p, %q\n");
    put_program("bad opt", "#!/bin/sh\nsed 's/= and /= xor /'\n");
    g_auto(Output) output =
        FOLDRY("audit", "--json", "--family", "a.family", "--opt", "./bad opt", "--passes", "any");
    cr_assert_eq(output.status, 1, "%s", output.err);
    g_autoptr(json_t) lines = json_lines(output.out);
    assert_contains(output.out, "\"missed\": {\"compiler_cost\": 3, \"cost\": 1,");
    cr_assert_str_eq(json_field(lines, 0, "verdict"), "proved");
    cr_assert_str_eq(json_field(lines, 1, "verdict"), "refuted");
    g_auto(Output) real = FOLDRY("audit", "--family", "a.family", "--passes", "instcombine");
    cr_assert_str_eq(real.out, "2 proved\n");
}

Test(audit, names_the_cause_of_bad_usage) {
    put_file("a.ll", NOISY);
    put_file("fatal.ll",
             "define <2 x i8> @f(ptr %p) {\n%r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, "
             "i32 3, <2 x i1> undef, <2 x i8> undef)\nret <2 x i8> %r\n}\ndeclare <2 x i8> "
             "@llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)");
    put_program("crashes", "#!/bin/sh\necho 'out of luck' >&2\nexit 1\n");
    put_program("hangs", "#!/bin/sh\nexec sleep 600\n");
    const struct {
        const char *const *arguments;
        const char *cause;
    } cases[] = {
        {ARGS(FOLDRY_PROGRAM, "audit", "a.ll"), "--passes PIPELINE or --after FILE"},
        {ARGS(FOLDRY_PROGRAM, "audit", "a.ll", "--passes=nonsense"),
         "unknown pass name 'nonsense'"},
        {ARGS(FOLDRY_PROGRAM, "audit", "a.ll", "--passes=dce", "--opt=./absent"), "./absent"},
        {ARGS(FOLDRY_PROGRAM, "audit", "a.ll", "--passes=dce", "--opt=./crashes"),
         "a.ll: ./crashes failed: out of luck"},
        {ARGS(FOLDRY_PROGRAM, "audit", "a.ll", "--passes=dce", "--opt=./hangs", "--timeout=0.1"),
         "ran out of time"},
        {ARGS(FOLDRY_PROGRAM, "audit", "a.ll", "--passes=trigger-crash-function"),
         "passes crashed"},
        {ARGS(FOLDRY_PROGRAM, "audit", "a.ll", "--after=absent.ll"), "absent.ll: cannot read"},
        {ARGS(FOLDRY_PROGRAM, "audit", "fatal.ll", "--passes=dce"),
         "fatal.ll: LLVM gave up: Invalid alignment"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Output) output = run_program(cases[i].arguments);
        cr_expect_eq(output.status, 2, "%s", cases[i].cause);
        assert_contains(output.err, cases[i].cause);
    }
}
