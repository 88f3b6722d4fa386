#include "support/support.h"

TestSuite(synth, .init = enter_scratch, .fini = leave_scratch);

static const char FAMILY[] =
    "Format: foldry-family 1\nFamily: small\nTypes generic: i8, i32, <N x i16>\nTypes aarch64: "
    "i32, <16 x i8>\n"
    "Types hexagon: i32, <32 x i32>\n"
    "For USE: %t | sext %t\nFor JOIN: or %p, %q | xor %p, %q | select %p, %q, false\n"
    "For P: ne | sle | ugt\nFor Q: eq | slt | ult\nFor OPERAND: %b | %c | 0\n"
    "Pattern:\n%p = icmp $P %a, %b\n%q = icmp $Q %a, $OPERAND\n%t = $JOIN\n%r = $USE\n"
    "Pattern:\nSamples: 23 77, 77 23\n%p = icmp $P %a, C1\n%q = icmp $Q %a, C2\n%t = $JOIN\n%r = "
    "$USE\n";

static char *synthesize(const char *target, const char *jobs) {
    put_file("small.family", FAMILY);
    g_auto(Output) output = FOLDRY("synth", "--target", target, "--family", "small.family", "-j",
                                   jobs, "-o", "out.rules");
    cr_assert_eq(output.status, 0, "%s", output.err);
    return get_file("out.rules");
}

static void check_target(const char *target, const char *instruction) {
    g_autofree char *rules = synthesize(target, "1");
    g_autofree char *again = synthesize(target, "3");
    cr_assert_str_eq(rules, again);
    assert_contains(rules, instruction);
    run_successfully(ARGS(FOLDRY_PROGRAM, "verify", "out.rules"));
}

Test(synth, writes_the_same_proved_aarch64_rules_with_any_number_of_threads) {
    check_target("aarch64", "neon.cmlt.zero");
}

Test(synth, writes_the_same_proved_hexagon_rules_with_any_number_of_threads) {
    check_target("hexagon", "hvx.vand.scalar.unless");
}

Test(synth, infers_preconditions_and_drops_what_is_covered) {
    check_target("generic", "Pre: C1 u< C2\n  %1 = icmp ugt %a, C1\n  %2 = icmp ult %a, C2\n  %r = "
                            "or %1, %2\n=>\n  %r = true\n");
    g_autofree char *rules = get_file("out.rules");
    assert_contains(rules, "Name: or-sle.a.b-slt.a.b\n");
    assert_lacks(rules, "Name: sext-or-sle.a.b-slt.a.b\n");
}

Test(synth, finds_rules_for_intrinsics_and_extends_them_to_the_other_mode) {
    put_file("min.family",
             "Format: foldry-family 1\nFamily: f\nTypes hexagon: <64 x i16>\nPattern:\n"
             "%p = hvx.vcmp.gt %a, %b\n%r = hvx.vmux %p, %b, %a\n");
    g_auto(Output) output =
        FOLDRY("synth", "--target", "hexagon", "--family", "min.family", "-o", "-");
    assert_contains(output.out, "Types: <64 x i16>, <32 x i16>\n");
    assert_contains(output.out, "=>\n  %r = hvx.vmin %");
}

Test(synth, finds_rules_on_memory_the_same_with_any_number_of_threads) {
    put_file("a.family", "Format: foldry-family 1\nFamily: f\nTypes aarch64: <4 x i16>\n"
                         "Pattern:\n%s = store %mem, %x, %m\n%r = store %s, %y, %k\n"
                         "Pattern:\n%m = span C1, C2\n%r = load %mem, %m, %y\n");
    g_auto(Output) one =
        FOLDRY("synth", "--target", "aarch64", "--family", "a.family", "-j1", "-o", "-");
    g_auto(Output) three =
        FOLDRY("synth", "--target", "aarch64", "--family", "a.family", "-j3", "-o", "-");
    cr_assert_str_eq(one.out, three.out);
    assert_contains(one.out, "  %3 = or %m, %k\n  %r = store %mem, %2, %3\n");
    assert_contains(one.out, "load.run %mem, %y, C1, 2");
}

Test(synth, names_what_is_wrong_with_a_family) {
    const char *const cases[][2] = {
        {"%r = add %a, C1", "bad.family:4: a 'Samples:' line is missing"},
        {"Types aarch64: i8\n%r = add %a, 1", "the family has no 'Pattern:' for hexagon"},
        {"%r = member %a, 1, 2, 3", "a set is written 'member %a, C1, C2, C3'"},
        {"%r = add %a, 1\nPattern:\n%r = hvx.vadd %a, %a",
         "bad.family:6: a family's patterns are all of machine instructions, or none is"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strconcat("Format: foldry-family 1\nFamily: f\nTypes hexagon: <128 x i8>\nPattern:\n",
                        cases[i][0], NULL);
        put_file("bad.family", text);
        g_auto(Output) output =
            FOLDRY("synth", "--target", "hexagon", "--family", "bad.family", "-o", "out.rules");
        cr_assert_eq(output.status, 2);
        assert_contains(output.err, cases[i][1]);
        cr_assert_not(g_file_test("out.rules", G_FILE_TEST_EXISTS));
    }
}
