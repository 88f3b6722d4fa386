#include "rules/prove.h"
#include "support/support.h"

Test(target, every_spelling_refines_its_meaning) {
    g_autoptr(Solver) solver = solver_new();
    int spellings = 0;
    for (const Target *const *each = TARGETS; *each; each++) {
        const Target *target = *each;
        for (const Record *record = target->records;
             record < target->records + target->callees.count; record++) {
            for (uint32_t i = 0; record->spelling != record->meaning && i < record->types.count;
                 i++, spellings++) {
                g_auto(RuleProof) result = record_prove_spelling(
                    target, record, record->types.types[i], solver, NO_DEADLINE);
                cr_expect_eq(result.proof.verdict, VERDICT_PROVED, "%s", record->signature.name);
            }
        }
    }
    cr_assert_gt(spellings, 0);
}

Test(target, a_spelling_without_its_freeze_is_refuted) {
    g_autoptr(GString) text = file_read(SOURCE_DIR "/src/target/aarch64.target", NULL);
    cr_assert_eq(g_string_replace(text, "freeze %a", "%a", 1), 1);
    g_autoptr(Target) target = target_parse("aarch64", text->str, NULL);
    g_autoptr(Solver) solver = solver_new();
    g_auto(RuleProof) result = record_prove_spelling(
        target, target_record_named(target, "neon.member"), type_vector(8, 8), solver, NO_DEADLINE);
    cr_assert_eq(result.proof.verdict, VERDICT_REFUTED);
}

Test(target, counts_packets_and_instructions_but_not_returns_or_constants) {
    g_autoptr(GArray) costs = assembly_costs(
        target_named("hexagon", NULL),
        "\t.p2align 7 // -- Begin function f\n.LCPI0_0:\n\t.word 5\nf:\n// "
        "%bb.0:\n\t.cfi_startproc\n\t{\n\t\tp0 = cmp.eq(r0,r1)\n"
        "\t\tr2 = #0; r3 = #1\n\t}\n.LBB0_1: // loop\n\t{\n\t\tnop\n\t\tjumpr r31\n\t} :endloop0\n"
        ".Lfunc_end0:\n// -- End function\n");
    cr_assert_eq(costs->len, 1);
    cr_assert_eq(g_array_index(costs, Cost, 0).packets, 2);
    cr_assert_eq(g_array_index(costs, Cost, 0).instructions, 3);
}
