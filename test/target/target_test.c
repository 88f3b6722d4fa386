#include "rules/prove.h"
#include "support/support.h"

// Only casts part an intrinsic from its meaning. Around a lookup in a whole HVX register they take
// minutes to prove, and no rule can call such a record.
static bool is_worth_proving(const Record *record) {
    return record->spelling != record->meaning &&
           !(record->spelling == NO_TERM && record->has_words &&
             graph_has_op(record->graph, record->meaning, OP_LOOKUP));
}

Test(target, every_spelling_refines_its_meaning) {
    g_autoptr(Solver) solver = solver_new();
    int spellings = 0;
    for (const Target *const *each = TARGETS; *each; each++) {
        const Target *target = *each;
        for (const Record *record = target->records;
             record < target->records + target->callees.count; record++) {
            for (uint32_t i = 0; is_worth_proving(record) && i < record->types.count;
                 i++, spellings++) {
                g_auto(RuleProof) result = record_prove_spelling(
                    target, record, record->types.types[i], solver, NO_DEADLINE);
                cr_expect_eq(result.proof.verdict, VERDICT_PROVED, "%s", record->signature.name);
            }
        }
    }
    cr_assert_gt(spellings, 0);
}

static Graph *spelled(const char *name, Expansion expansion, TermId *root) {
    const Target *target = target_named("hexagon", NULL);
    const Record *record = target_record_named(target, name);
    g_autoptr(Graph) over_t = graph_new();
    Term call = callees_call(target->callees, (uint32_t)(record - target->records), TYPE_T);
    for (uint8_t i = 0; i < call.arity; i++)
        call.operands[i] = graph_input(over_t, record->signature.operands[i], i, 0);
    *root = graph_add(over_t, call);
    Graph *graph = graph_new();
    target_expand(target, expansion, over_t, graph, record->types.types[0], root, 1);
    return graph;
}

Test(target, a_dealt_spelling_shuffles_no_lanes) {
    for (const char *const *name =
             ARGS("hvx.vzxt", "hvx.vmpabus.acc", "hvx.vasr.rnd.satu", "hvx.vpacke");
         *name; name++) {
        TermId root = NO_TERM;
        g_autoptr(Graph) natural = spelled(*name, EXPAND_SPELLING, &root);
        cr_expect_eq(graph_has_op(natural, root, OP_LOOKUP), !g_str_equal(*name, "hvx.vpacke"));
        g_autoptr(Graph) dealt = spelled(*name, EXPAND_DEALT_SPELLING, &root);
        cr_expect_not(graph_has_op(dealt, root, OP_LOOKUP), "%s", *name);
    }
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
    cr_assert_eq(g_array_index(costs, FunctionCost, 0).whole.packets, 2);
    cr_assert_eq(g_array_index(costs, FunctionCost, 0).whole.instructions, 3);
}

// The latch of the outer loop comes before its header, as llc lays out a rotated loop.
static GArray *nest_costs(const char *comment, int outside, int outer, int inner) {
    g_autoptr(GString) text =
        g_string_new("\t.globl f // -- Begin function f\nf:\n// %bb.0:\n<outside>\tb .LBB0_2\n"
                     ".LBB0_1: // %latch\n   //   in Loop: Header=BB0_2 Depth=1\n<outer>"
                     ".LBB0_2: // =>This Loop Header: Depth=1\n   //     Child Loop BB0_3 Depth "
                     "2\n\tcbz x0, .LBB0_5\n"
                     ".LBB0_3: //   Parent Loop BB0_2 Depth=1\n   // =>  This Inner Loop Header: "
                     "Depth=2\n<inner>"
                     "// %bb.4: //   in Loop: Header=BB0_3 Depth=2\n\tb.ne .LBB0_3\n"
                     ".LBB0_5:\n\tmov w0, #1 // =0x1\n\tret\n// -- End function\n");
    const char *const places[] = {"<outside>", "<outer>", "<inner>"};
    const int counts[] = {outside, outer, inner};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autoptr(GString) code = g_string_new(NULL);
        for (int k = 0; k < counts[i]; k++)
            g_string_append(code, "\tadd x0, x0, #1\n");
        g_string_replace(text, places[i], code->str, 0);
    }
    g_string_replace(text, "//", comment, 0);
    return assembly_costs(target_named("aarch64", NULL), text->str);
}

Test(target, a_loop_includes_those_within_it) {
    for (const char *const *comment = ARGS("//", ";"); *comment; comment++) {
        g_autoptr(GArray) costs = nest_costs(*comment, 10, 20, 40);
        const FunctionCost *cost = &g_array_index(costs, FunctionCost, 0);
        cr_assert_eq(cost->whole.instructions, 74);
        cr_assert_eq(cost->loops->len, 2);
        cr_assert_eq(g_array_index(cost->loops, LoopCost, 0).cost.instructions, 62);
        cr_assert_eq(g_array_index(cost->loops, LoopCost, 1).cost.instructions, 41);
    }
}

Test(target, a_shorter_function_with_a_longer_loop_is_worse) {
    const int cases[][4] = {{5, 5, 5, false}, {4, 5, 5, false}, {9, 9, 4, false},
                            {6, 5, 5, true},  {0, 6, 5, true},  {0, 0, 6, true}};
    g_autoptr(GArray) before = nest_costs("//", 5, 5, 5);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) after = nest_costs("//", cases[i][0], cases[i][1], cases[i][2]);
        cr_expect_eq(function_got_worse(&g_array_index(before, FunctionCost, 0),
                                        &g_array_index(after, FunctionCost, 0)),
                     cases[i][3], "case %zu", i);
    }
}

Test(target, the_cycles_of_a_loop_count_for_more_than_its_length) {
    const int cases[][3] = {{9, 900, false}, {4, 1100, true}, {4, 1010, false}, {6, 1000, true}};
    g_autoptr(GArray) before = nest_costs("//", 5, 5, 5);
    const FunctionCost *old = &g_array_index(before, FunctionCost, 0);
    g_array_index(old->loops, LoopCost, 1).cycles = 1000;
    cr_assert_null(g_array_index(old->loops, LoopCost, 0).code);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) after = nest_costs("//", 5, 5, cases[i][0]);
        const FunctionCost *new = &g_array_index(after, FunctionCost, 0);
        g_array_index(new->loops, LoopCost, 1).cycles = cases[i][1];
        cr_expect_eq(function_got_worse(old, new), cases[i][2], "case %zu", i);
    }
}

static GArray *two_loops(const char *first, const char *second) {
    g_autofree char *text = g_strdup_printf(
        "// -- Begin function f\n.LBB0_1: // %%%s\n// =>This Inner Loop Header: Depth=1\nb "
        ".LBB0_1\n"
        ".LBB0_2: // %%%s\n// =>This Inner Loop Header: Depth=1\nadd x0, x0, #1\nb .LBB0_2\n"
        "// -- End function\n",
        first, second);
    return assembly_costs(target_named("aarch64", NULL), text);
}

Test(target, loops_are_known_by_their_names) {
    g_autoptr(GArray) before = two_loops("short", "long");
    g_autoptr(GArray) swapped = two_loops("long", "short");
    g_autoptr(GArray) renamed = two_loops("short", "long.split");
    const FunctionCost *old = &g_array_index(before, FunctionCost, 0);
    cr_assert(function_got_worse(old, &g_array_index(swapped, FunctionCost, 0)));
    cr_assert_not(function_got_worse(old, &g_array_index(renamed, FunctionCost, 0)));
}
