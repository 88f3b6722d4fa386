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
    check_target("hexagon", "hvx.vand.not.mask");
}

Test(synth, infers_preconditions_and_drops_what_is_covered) {
    check_target("generic", "Pre: C1 u< C2\n  %1 = icmp ugt %a, C1\n  %2 = icmp ult %a, C2\n  %r = "
                            "or %1, %2\n=>\n  %r = true\n");
    g_autofree char *rules = get_file("out.rules");
    assert_contains(rules, "Name: or-sle.a.b-slt.a.b\n");
    assert_lacks(rules, "Name: sext-or-sle.a.b-slt.a.b\n");
}

Test(synth, names_what_is_wrong_with_a_family) {
    put_file("bad.family",
             "Format: foldry-family 1\nFamily: f\nTypes generic: i8\nPattern:\n%r = add %a, C1\n");
    g_auto(Output) output = FOLDRY("synth", "--family", "bad.family", "-o", "out.rules");
    cr_assert_eq(output.status, 2);
    assert_contains(output.err, "bad.family:4: a 'Samples:' line is missing");
    cr_assert_not(g_file_test("out.rules", G_FILE_TEST_EXISTS));
}
