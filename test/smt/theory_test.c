// Both Z3 encodings against the evaluator.
#include "support/support.h"

enum { SAMPLES = 4 };

static bool is_proved(Solver *solver, const Graph *graph, TermId assumed, TermId source,
                      TermId target) {
    g_auto(Proof) proof = refine_prove(
        solver, &(Claim){graph, {source, assumed}, {target, assumed}, UNDEF_NEVER, NO_DEADLINE});
    return proof.verdict == VERDICT_PROVED;
}

// `and` of wide values is not linear, so it sends the query to bit-vectors.
static void check_term(Solver *solver, Graph *graph, TermId id, const Lane *operands, Lane result,
                       bool uses_bits) {
    const Term term = graph_term(graph, id);
    Program pinned = program_total(graph, id);
    for (uint8_t i = 0; i < term.arity; i++) {
        const TermId operand = term.operands[i];
        const TermId value = uses_bits ? graph_binary(graph, OP_AND, operand, operand) : operand;
        program_require(
            graph, &pinned,
            graph_binary(graph, OP_EQ, value,
                         graph_const(graph, graph_type(graph, operand), operands[i].bits)));
    }
    const TermId expected =
        graph_leaf(graph, result.poison ? OP_POISON : OP_CONST, term.type, result.bits);
    cr_expect(is_proved(solver, graph, pinned.defined, expected, id) &&
                  is_proved(solver, graph, pinned.defined, id, expected),
              "%s, flags %u, i%u, on %#llx and %#llx", OPS[term.op].text, term.flags,
              graph_type(graph, term.operands[0]).bits, (unsigned long long)operands[0].bits,
              (unsigned long long)operands[1].bits);
}

static void check_operations(bool uses_bits, uint64_t seed) {
    g_autoptr(Solver) solver = solver_new();
    Random random = {seed};
    for (Op op = OP_ADD; op <= OP_FREEZE; op++) {
        for (const uint32_t *width = TEST_WIDTHS; *width; width++) {
            for (int sample = 0; sample < (*width > 8 ? SAMPLES : 3 * SAMPLES); sample++) {
                g_autoptr(Graph) graph = graph_new();
                const TermId id = random_operation(&random, graph, op, *width, true);
                Lane operands[MAX_OPERANDS] = {0};
                if (id != NO_TERM)
                    check_term(solver, graph, id, operands,
                               random_evaluation(&random, graph, id, operands), uses_bits);
            }
        }
    }
}

Test(theory, integers_agree_with_the_evaluator) {
    check_operations(false, 3);
}

Test(theory, bit_vectors_agree_with_the_evaluator) {
    check_operations(true, 4);
}

// These are linear only for one constant.
Test(theory, integers_agree_on_not_and_sign_shifts) {
    g_autoptr(Solver) solver = solver_new();
    Random random = {5};
    for (const uint32_t *width = TEST_WIDTHS; *width; width++) {
        for (int sample = 0; sample < 12; sample++) {
            g_autoptr(Graph) graph = graph_new();
            const Op op = (Op[]){OP_XOR, OP_LSHR, OP_ASHR}[sample % 3];
            const Lane operands[] = {{bits_random(&random, *width)},
                                     {op == OP_XOR ? bits_mask(*width) : *width - 1}};
            const TermId id =
                graph_binary(graph, op, graph_input(graph, type_int(*width), 0, FLAG_NOUNDEF),
                             graph_const(graph, type_int(*width), operands[1].bits));
            check_term(solver, graph, id, operands, eval_term(&graph->terms[id], *width, operands),
                       false);
        }
    }
}
