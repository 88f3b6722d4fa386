#include "rules/format.h"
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
    check_target("aarch64", "neon.cmtst.self");
}

Test(synth, writes_the_same_proved_hexagon_rules_with_any_number_of_threads) {
    check_target("hexagon", "hvx.vand.scalar.unless");
}

// The rules of a file, each on its own.
static char *expanded(const char *text) {
    g_autoptr(GPtrArray) rules = parse_rules(text);
    return g_string_free(rules_print(((const Rule *)rules->pdata[0])->target, rules, ""), FALSE);
}

Test(synth, infers_preconditions_and_drops_what_is_covered) {
    check_target("generic", "Schema: ");
    g_autofree char *text = get_file("out.rules");
    g_autofree char *rules = expanded(text);
    assert_contains(rules, "Name: or-ugt.a.C1-ult.a.C2-to-true-if-ult.C1.C2\n");
    assert_contains(rules, "Name: or-sle.a.b-slt.a.b-to-sle\n");
    assert_lacks(rules, "Name: sext-or-sle.a.b-slt.a.b");
}

Test(synth, states_the_law_of_two_compares_once_for_all_consumers) {
    put_file(
        "a.family",
        "Format: foldry-family 2\nFamily: f\nTypes generic: i32\n"
        "For P: oeq | ogt | oge | olt | ole | one | ord | ueq | ugt | uge | ult | ule | une | uno\n"
        "For R: oeq | ogt | oge | olt | ole | one | ord | ueq | ugt | uge | ult | ule | une | uno\n"
        "For JOIN: and | or | xor\nFor USE: %t | sext %t\n"
        "Pattern:\n%p = fcmp $P %a, %b\n%q = fcmp $R %a, %b\n%t = $JOIN %p, %q\n%r = $USE\n");
    g_auto(Output) output = FOLDRY("synth", "--family", "a.family", "-o", "-");
    assert_contains(output.out, "=>\n  %r = fcmp ($P $JOIN $Q) %a, %b\n");
    assert_contains(output.err, "written as 1,");
    assert_lacks(output.err, "not improved");
}

Test(synth, searches_only_the_instructions_that_the_family_lists) {
    const char *const cases[][2] = {{"neon.umin", "neon.umin"},
                                    {"neon.cm*,\n  neon.m?sk neon.neg", "neon.neg"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(
            "Format: foldry-family 3\nFamily: f\nTypes aarch64: <4 x i32>\nInstructions aarch64: ",
            cases[i][0], "\nPattern:\n%p = icmp ne %a, 0\n%r = zext %p\n", NULL);
        put_file("a.family", text);
        g_auto(Output) output =
            FOLDRY("synth", "--target", "aarch64", "--family", "a.family", "-o", "-");
        assert_contains(output.out, cases[i][1]);
        assert_lacks(output.out, cases[1 - i][1]);
    }
    put_file("a.family", "Format: foldry-family 3\nFamily: f\nTypes aarch64: i32\n"
                         "Instructions aarch64: a64.*\n  neon.frob\nPattern:\n%r = add %a, %b\n");
    g_auto(Output) output =
        FOLDRY("synth", "--target", "aarch64", "--family", "a.family", "-o", "-");
    assert_contains(output.err, "a.family:5: aarch64 has no instruction 'neon.frob'");
}

Test(synth, patterns_of_one_function_share_a_search) {
    json_int_t candidates[2];
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        g_autofree char *text = g_strconcat(
            "Format: foldry-family 3\nFamily: f\nTypes generic: i8\n"
            "Pattern:\n%p = icmp slt %a, 0\n%e = sext %p\n%r = add %x, %e\n",
            i ? "Pattern:\n%p = icmp slt %x, 0\n%e = zext %p\n%r = sub %a, %e\n" : "", NULL);
        put_file("a.family", text);
        g_auto(Output) output = FOLDRY("synth", "--family", "a.family", "-o", "a.rules", "--json");
        g_autoptr(json_t) lines = json_lines(output.out);
        const json_t *summary = json_array_get(lines, 0);
        cr_assert_eq(json_integer_value(json_object_get(summary, "improved")), (json_int_t)i + 1);
        candidates[i] = json_integer_value(json_object_get(summary, "candidates"));
    }
    cr_assert(candidates[0] > 0 && candidates[1] == candidates[0]);
}

Test(synth, lists_what_it_could_not_improve_with_the_cause) {
    put_file("a.family", "Format: foldry-family 2\nFamily: f\nTypes aarch64: <4 x i32>\n"
                         "Pattern: a sum\n%r = add %a, %b\n"
                         "Pattern: for bytes\nTypes aarch64: <8 x i8>\n%r = sub %a, %b\n"
                         "Pattern: done by llc\n%s = add %a, %b\n%r = sub %s, %b\n"
                         "Pattern: a flag\n%p = icmp ne %a, 0\n%r = zext %p\n");
    g_auto(Output) text = FOLDRY("synth", "--target", "aarch64", "--family", "a.family", "-o", "a");
    cr_assert_str_eq(text.out,
                     "add.a.b at <4 x i32>: not improved: the search found no cheaper program\n"
                     "sub.a.b: not improved: it exists at none of the types\n"
                     "sub-add.a.b.b at <4 x i32>: not improved: it costs nothing as it is\n");
    g_auto(Output) json =
        FOLDRY("synth", "--target", "aarch64", "--family", "a.family", "-o", "a", "--json");
    g_autoptr(json_t) lines = json_lines(json.out);
    const json_t *misses = json_object_get(json_array_get(lines, 0), "not_improved");
    cr_assert_eq(json_array_size(misses), 3);
    cr_assert_str_eq(json_field(misses, 0, "pattern"), "a sum");
    cr_assert_str_eq(json_field(misses, 0, "cause"), "not-found");
    cr_assert_str_eq(json_field(misses, 1, "cause"), "no-type");
}

Test(synth, finds_rules_for_intrinsics_and_extends_them_to_the_other_mode) {
    put_file("min.family",
             "Format: foldry-family 1\nFamily: f\nTypes hexagon: <64 x i16>\nPattern:\n"
             "%p = hvx.vcmp.gt %a, %b\n%r = hvx.vmux %p, %b, %a\n");
    g_auto(Output) output =
        FOLDRY("synth", "--target", "hexagon", "--family", "min.family", "-o", "-");
    g_autofree char *rules = expanded(output.out);
    assert_contains(rules, "Types: <64 x i16>, <32 x i16>\n");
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
    g_autofree char *rules = expanded(one.out);
    assert_contains(rules, "  %3 = or %m, %k\n  %r = store %mem, %2, %3\n");
    assert_contains(rules, "load.run %mem, %y, C1, 2");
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
