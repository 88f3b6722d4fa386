#include "support/support.h"

TestSuite(export, .init = enter_scratch, .fini = leave_scratch);

#define MASK_RULE(name, precondition)                                                              \
    RULES_HEADER("generic")                                                                        \
    "\nName: " name "\nTypes: i8, <N x i32>\nPre: " precondition                                   \
    "\n  %p = icmp eq %a, C1\n  %q = icmp eq %a, C2\n  %r = or %p, %q\n=>\n  %m = or %a, C1 ^ "    \
    "C2\n  %r = icmp eq %m, C1 | C2\n"

static const char RIGHT[] = MASK_RULE("right", "ctpop(C1 ^ C2) == 1");
static const char WRONG[] = MASK_RULE("wrong", "ctpop(C1 ^ C2) == 2");

static void emit(const char *rules, const char *format, const char *path) {
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", rules, "--format", format, "-o", path));
}

// How many of the queries cvc5 finds sat. It is given one in `stride`, but none with a quantifier,
// which comes from a source with undef, or with a product: it does not finish them all. It may give
// up on one in a hundred of the rest.
static guint cvc5_objections(const char *rules, const char *target, guint stride) {
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", rules, "--target", target, "--format", "smtlib",
                          "-o", "a.smt2"));
    g_autofree char *text = get_file("a.smt2");
    g_auto(GStrv) queries = g_strsplit(text, "(reset)", -1);
    g_autoptr(GString) sample = g_string_new(NULL);
    guint count = 0;
    for (guint i = 0; queries[i + 1]; i++) {
        if (i % stride || strstr(queries[i], "(forall") || strstr(queries[i], "(exists") ||
            strstr(queries[i], "(bvmul"))
            continue;
        g_string_append_printf(sample, "%s(reset)", queries[i]);
        count++;
    }
    put_file("a.smt2", sample->str);
    g_auto(Output) cvc5 = run_program(ARGS("cvc5", "--tlimit-per=3000", "a.smt2"));
    cr_assert(cvc5.status == 0 && count > 0, "%s", cvc5.err);
    const guint unknown = count_of(cvc5.out, "unknown");
    cr_assert_leq(unknown, count / 100);
    return count - unknown - count_of(cvc5.out, "unsat\n");
}

Test(export, cvc5_proves_the_shipped_generic_rules) {
    cr_assert_eq(cvc5_objections(SOURCE_DIR "/rules", "generic", shipped_stride(13)), 0);
}

Test(export, cvc5_proves_the_shipped_aarch64_rules) {
    cr_assert_eq(cvc5_objections(SOURCE_DIR "/rules", "aarch64", shipped_stride(13)), 0);
}

Test(export, cvc5_proves_the_shipped_hexagon_rules) {
    cr_assert_eq(cvc5_objections(SOURCE_DIR "/rules", "hexagon", shipped_stride(13)), 0);
}

Test(export, a_wrong_rule_stays_wrong) {
    put_file("right.rules", RIGHT);
    put_file("wrong.rules", WRONG);
    cr_assert_eq(cvc5_objections("right.rules", "generic", 1), 0);
    cr_assert_gt(cvc5_objections("wrong.rules", "generic", 1), 0);
    emit("right.rules", "alive2", "right.ll");
    emit("wrong.rules", "alive2", "wrong.ll");
    g_auto(Output) right = FOLDRY("verify", "right.ll");
    g_auto(Output) wrong = FOLDRY("verify", "wrong.ll");
    assert_contains(right.out, ": src_1.right.i8: proved"); // The form of name that alive-tv pairs.
    assert_contains(right.out, "\n6 proved\n");
    assert_contains(wrong.out, "\n0 proved, 6 refuted\n");
}

static bool passes_file_check(const char *const *compiler) {
    g_auto(Output) compiled = run_program(compiler);
    cr_assert_eq(compiled.status, 0, "%s", compiled.err);
    g_auto(Output) checked = run_with_input(ARGS("FileCheck-22", "test.ll"), compiled.out);
    cr_assert_lt(checked.status, 2, "%s", checked.err);
    return checked.status == 0;
}

Test(export, a_lit_test_passes_just_when_the_fold_is_made) {
    put_file("a.rules", RIGHT);
    emit("a.rules", "lit", "test.ll");
    cr_assert(passes_file_check(
        ARGS(FOLDRY_PROGRAM, "rewrite", "test.ll", "--rules", "a.rules", "-o", "-")));
    cr_assert_not(passes_file_check(ARGS("opt-22", "-S", "test.ll")));
}

Test(export, a_lit_test_for_a_machine_checks_its_code) {
    put_file("a.rules",
             RULES_HEADER("hexagon") "\nName: neither\nTypes: <32 x i32>\n  %p = icmp sle %a, %b\n "
                                     " %q = icmp sle %a, %c\n  %both = and %p, %q\n  %r = sext "
                                     "%both\n=>\n  %s = hvx.vcmp.gt %a, %b\n  %t = hvx.vcmp.gt.or "
                                     "%s, %a, %c\n  %r = hvx.vand.scalar.unless %t, -1\n");
    emit("a.rules", "lit", "test.ll");
    g_autofree char *test = get_file("test.ll");
    cr_expect_not(g_regex_match_simple("CHECK.*\\b[vqr]\\d", test, 0, 0), "%s", test);
    cr_assert(passes_file_check(
        ARGS(FOLDRY_PROGRAM, "compile", "--no-guard", "test.ll", "--rules", "a.rules", "-o", "-")));
    cr_assert_not(passes_file_check(ARGS("llc-22", "-O3", "-mcpu=hexagonv66",
                                         "-mattr=+hvxv66,+hvx-length128b", "test.ll", "-o", "-")));
}

Test(export, tablegen_patterns_have_the_operands_in_the_order_of_the_instruction) {
    put_file(
        "a.rules",
        RULES_HEADER("aarch64") "Name: choice\nTypes: <8 x i16>\n%p = icmp ule %a, %b\n%r = select "
                                "%p, %c, %d\n=>\n%q = neon.cmhi %a, %b\n%r = neon.bsl %q, %d, %c\n"
                                "Name: sign\nTypes: <2 x i32>\n%p = icmp slt %a, 0\n%r = sext "
                                "%p\n=>\n%r = neon.sshr %a, width - 1\n"
                                "Name: scalar\nTypes: i32\n%p = icmp slt %a, 0\n%r = sext "
                                "%p\n=>\n%r = a64.asr %a, width - 1\n");
    emit("a.rules", "tablegen", "a.td");
    g_autofree char *neon = get_file("a.td");
    assert_contains(neon, "(v8i16 (vselect (v8i16 (setule (v8i16 V128:$a), (v8i16 V128:$b))), "
                          "(v8i16 V128:$c), (v8i16 V128:$d)))");
    assert_contains(neon, "(BSLv16i8 (v8i16 (CMHIv8i16 (v8i16 V128:$a), (v8i16 V128:$b))), (v8i16 "
                          "V128:$d), (v8i16 V128:$c))");
    assert_contains(neon, "(SSHRv2i32_shift (v2i32 V64:$a), 31)");
    assert_contains(neon, "left out.\n// scalar: it is not for NEON");
    put_file("b.rules",
             RULES_HEADER(
                 "hexagon") "Name: flag\nTypes: <64 x i16>\n%p = icmp sle %a, %b\n%r = zext "
                            "%p\n=>\n%q = hvx.vcmp.gt %a, %b\n%r = hvx.vand.scalar.unless %q, 1\n");
    emit("b.rules", "tablegen", "b.td");
    g_autofree char *hvx = get_file("b.td");
    assert_contains(
        hvx,
        "(V6_vandnqrt (VecQ16 (V6_vgth (VecI16 HvxVR:$a), (VecI16 HvxVR:$b))), (A2_tfrsi 65537))");
    assert_contains(hvx, "Requires<[UseHVX128B, UseHVXV62]>");
}

Test(export, takes_the_shipped_rules_whatever_features_they_need) {
    emit(SOURCE_DIR "/rules/fixed-point.aarch64.rules", "alive2", "pairs.ll");
    run_successfully(ARGS("opt-22", "-disable-output", "pairs.ll"));
    run_successfully(ARGS(FOLDRY_PROGRAM, "emit", "--no-verify", "--format", "lit",
                          SOURCE_DIR "/rules/fixed-point.aarch64.rules", "-o", "test.ll"));
    g_autofree char *test = get_file("test.ll");
    cr_assert(g_regex_match_simple("RUN: .*\\+sve2", test, 0, 0) &&
              g_regex_match_simple("RUN: .*\\+dotprod", test, 0, 0));
}

Test(export, rules_for_intrinsics_and_sets_are_exported_too) {
    put_file("a.rules",
             RULES_HEADER("hexagon") "Name: least\nTypes: <64 x i16>\n%p = hvx.vcmp.gt %a, %b\n"
                                     "%r = hvx.vmux %p, %b, %a\n=>\n%r = hvx.vmin %a, %b\n"
                                     "Name: both\nTypes: <32 x i32>\n%p = hvx.vcmp.gt %a, %b\n%q = "
                                     "hvx.vcmp.eq %a, %c\n"
                                     "%r = hvx.and %p, %q\n=>\n%r = hvx.vcmp.eq.and %p, %a, %c\n"
                                     "Name: set\nTypes: <128 x i8>\nPre: C3 u>= 6\n%p = member %a, "
                                     "C1, C2, C3\n%r = sext %p\n=>\n"
                                     "%r = hvx.member.mask %a, C1, C2\n");
    emit("a.rules", "alive2", "pairs.ll");
    g_auto(Output) pairs = FOLDRY("verify", "--no-undef-input", "pairs.ll");
    assert_contains(pairs.out, "\n3 proved\n");
    emit("a.rules", "lit", "test.ll");
    cr_assert(passes_file_check(
        ARGS(FOLDRY_PROGRAM, "compile", "--no-guard", "test.ll", "--rules", "a.rules", "-o", "-")));
}
