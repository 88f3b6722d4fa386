#include "support/support.h"

TestSuite(proofs, .init = enter_scratch, .fini = leave_scratch);

// It is over before any query starts, so only a proof that is remembered can pass.
#define NO_TIME "--timeout=1e-12"
#define RULE(name, body) RULES_HEADER("aarch64") "Name: " name "\n" body
#define SUM "%o = or %a, %b\n%n = and %a, %b\n%r = add %o, %n\n=>\n%r = add %a, %b\n"

static const char RIGHT[] = RULE("sum", "Types: i32\n" SUM);
static const char WRONG[] = RULE("drop", "Types: i32\n%r = add %a, %b\n=>\n%r = %a\n");

static void assert_status(int status, Output output) {
    cr_assert_eq(output.status, status, "%s%s", output.out, output.err);
    output_clear(&output);
}

static Output emit_from_memory(const char *rules) {
    return FOLDRY("emit", rules, NO_TIME, "-o", "-");
}

Test(proofs, no_command_uses_a_wrong_rule_unless_told_to) {
    put_file("a.rules", WRONG);
    put_file("a.ll", "target triple = \"aarch64\"\ndefine i32 @f(i32 %a, i32 %b) {\n"
                     "%r = add i32 %a, %b\nret i32 %r\n}\n");
    const char *const uses[][3] = {{"emit", "a.rules", "--format=c"},
                                   {"emit", "a.rules", "--format=lit"},
                                   {"rewrite", "a.ll", "--rules=a.rules"},
                                   {"compile", "a.ll", "--rules=a.rules"},
                                   {"synth", "--from=a.ll", "--rules=a.rules"}};
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++) {
        put_file("out", "precious");
        g_auto(Output) refused = FOLDRY(uses[i][0], uses[i][1], uses[i][2], "-o", "out");
        cr_assert_eq(refused.status, 1, "%s: %s", uses[i][0], refused.err);
        assert_contains(refused.err, "a.rules:3: drop: refuted");
        g_autofree char *kept = get_file("out");
        cr_assert_str_eq(kept, "precious");
        assert_status(0, FOLDRY(uses[i][0], uses[i][1], uses[i][2], "-o", "out", "--no-verify"));
        g_autofree char *written = get_file("out");
        assert_lacks(written, "precious");
    }
}

Test(proofs, a_wrong_rule_can_be_given_to_another_prover) {
    put_file("a.rules", WRONG);
    assert_status(0, FOLDRY("emit", "a.rules", "--format=alive2", "-o", "-"));
    assert_status(0, FOLDRY("emit", "a.rules", "--format=smtlib", "-o", "-"));
}

Test(proofs, an_undecided_rule_is_not_used) {
    put_file("a.rules", RIGHT);
    g_auto(Output) output = emit_from_memory("a.rules");
    cr_assert_eq(output.status, 3);
    cr_assert_str_empty(output.out);
    assert_contains(output.err, "sum: unknown: timed out");
    assert_contains(output.err, "--no-verify");
}

Test(proofs, the_shipped_rules_need_no_proof) {
    assert_status(0, emit_from_memory(SOURCE_DIR "/rules"));
    cr_assert_not(g_file_test("foldry/proofs", G_FILE_TEST_EXISTS));
}

Test(proofs, a_proof_is_remembered_under_any_name) {
    put_file("a.rules", RIGHT);
    put_file("b.rules", RULE("renamed", "Types: i32\n; a comment\n" SUM));
    assert_status(0, FOLDRY("emit", "a.rules", "-o", "-"));
    assert_status(0, emit_from_memory("a.rules"));
    assert_status(0, emit_from_memory("b.rules"));
}

Test(proofs, verify_and_synth_leave_their_proofs_but_verify_takes_none) {
    put_file("a.rules", RIGHT);
    assert_status(0, FOLDRY("verify", "--no-undef-input", "a.rules"));
    assert_status(3, emit_from_memory("a.rules"));
    assert_status(0, FOLDRY("verify", "a.rules"));
    assert_status(0, emit_from_memory("a.rules"));
    assert_status(3, FOLDRY("verify", NO_TIME, "a.rules"));

    put_file("a.ll", "define i8 @f(i8 %a, i8 %b) {\n%o = or i8 %a, %b\n%n = and i8 %a, %b\n"
                     "%r = add i8 %o, %n\nret i8 %r\n}\n");
    assert_status(0, FOLDRY("synth", "--from", "a.ll", "-o", "b.rules"));
    assert_status(0, emit_from_memory("b.rules"));
    run_successfully(ARGS("rm", "foldry/proofs"));
    assert_status(3, emit_from_memory("b.rules"));
}

Test(proofs, a_proof_does_not_cover_an_edited_rule) {
    static const char PROVED[] =
        RULE("mask", "Types: i32\nPre: C1 u> 254\nKnown: %a in [0, 127]\n%s = add nuw %a, 1\n"
                     "%r = umin %s, C1\n=>\n%r = add nuw %a, 1\n");
    const char *const edits[][2] = {
        {"i32", "i32, i16"}, {"u> 254", "u> 2"},           {"127", "1000"},
        {"umin", "umax"},    {"%r = add nuw", "%r = sub"}, {"%s = add nuw", "%s = add"}};
    put_file("a.rules", PROVED);
    assert_status(0, FOLDRY("emit", "a.rules", "-o", "-"));
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(GString) text = g_string_new(PROVED);
        cr_assert_eq(g_string_replace(text, edits[i][0], edits[i][1], 0), 1);
        put_file("a.rules", text->str);
        g_auto(Output) output = emit_from_memory("a.rules");
        cr_assert(output.status == 1 || output.status == 3, "%s: %s", edits[i][1], output.err);
    }
}

Test(proofs, a_damaged_or_unwritable_store_costs_only_proofs) {
    put_file("a.rules", RIGHT);
    put_file("foldry", "in the way of the folder");
    assert_status(0, FOLDRY("emit", "a.rules", "-o", "-"));
    run_successfully(ARGS("sh", "-c", "rm foldry; mkdir foldry; printf 'x\\n12ab' >foldry/proofs"));
    assert_status(3, emit_from_memory("a.rules"));
    assert_status(0, FOLDRY("emit", "a.rules", "-o", "-"));
    assert_status(0, emit_from_memory("a.rules"));
}
