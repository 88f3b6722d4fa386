// Each theory against the evaluator. The queries go to Z3 as they are, as a normal form of one
// whose operands are pinned would be a constant.
#include "support/support.h"

#include "ir/value.h"
#include "smt/theory.h"

enum { SAMPLES = 4 };

// A term, and the one point at which it is looked at.
typedef struct {
    Graph *graph;
    TermId id;
    Lane operands[MAX_OPERANDS];
} Sample;

// An operand may be a sum that wraps, which integers hold as a number that is out of range.
static Value pinned_operand(Random *random, Value input, Bits bits, Value *is_pinned) {
    const Bits offset =
        width_of(input) > 1 && random_below(random, 2) ? bits_random(random, width_of(input)) : 0;
    *is_pinned = bit_and(*is_pinned, equal(input, like(input, (SignedBits)(bits - offset))));
    return offset ? plus(input, like(input, (SignedBits)offset)) : input;
}

static Answer answer_to(Session *session, const Theory *theory, Value is_pinned, Value claim) {
    const Value holds = pick(is_pinned, or_if_poison(claim, like(claim, 0)), like(claim, 1));
    g_auto(Query) query = query_new(holds.graph, holds.id);
    return query_ask(session, &query, theory, (Budget){NO_DEADLINE, 0}, NULL);
}

// A theory that knows the term has to give its value. Any other has to allow that.
static void check_sample(Session *session, const Theory *theory, Random *random, Sample sample,
                         bool has_constant) {
    Graph *graph = sample.graph;
    Term term = graph_term(graph, sample.id);
    const uint32_t width = graph_type(graph, term.operands[0]).bits;
    const Lane result = eval_term(&term, width, sample.operands);
    Value is_pinned = {graph, graph_const(graph, TYPE_BOOL, 1)};
    for (uint8_t i = 0; i < term.arity; i++) {
        const Value input = {graph, term.operands[i]};
        term.operands[i] =
            has_constant && i == 1
                ? like(input, (SignedBits)sample.operands[i].bits).id
                : pinned_operand(random, input, sample.operands[i].bits, &is_pinned).id;
    }
    const Value value = {graph, graph_add(graph, term)};
    const Value agrees =
        result.poison ? is_poison(value) : equal(value, like(value, (SignedBits)result.bits));
    const bool is_known = theory->knows(graph, &term);
    if (!is_known && (term.flags || result.poison))
        return;
    cr_expect((!is_known || answer_to(session, theory, is_pinned, agrees) == ANSWER_HOLDS) &&
                  answer_to(session, theory, is_pinned, bit_not(agrees)) == ANSWER_FAILS,
              "%s, flags %u, i%u, on %#llx and %#llx", OPS[term.op].text, term.flags, width,
              (unsigned long long)sample.operands[0].bits,
              (unsigned long long)sample.operands[1].bits);
}

static void check_operations(const Theory *theory, Op first, Op last, uint32_t samples) {
    Session *session = session_new();
    Random random = {3};
    for (Op op = first; op <= last; op++) {
        for (const uint32_t *width = TEST_WIDTHS; *width && (theory != &INTEGERS || *width <= 64);
             width++) {
            for (uint32_t i = 0; i < (*width > 8 ? samples : 2 * samples); i++) {
                g_autoptr(Graph) graph = graph_new();
                Sample sample = {
                    graph, random_operation(&random, graph, op, *width, i % 3 == 0), {{0}}};
                if (sample.id == NO_TERM)
                    continue;
                random_evaluation(&random, graph, sample.id, sample.operands);
                if (i % 4 == 3 && (op == OP_AND || op == OP_XOR))
                    sample.operands[1].bits = op == OP_AND ? bits_mask(*width - 1)
                                              : i % 8 == 3 ? bits_sign(*width)
                                                           : bits_mask(*width);
                check_sample(session, theory, &random, sample, i % 2);
            }
        }
    }
    session_free(session);
}

Test(theory, integers_agree_with_the_evaluator) {
    check_operations(&INTEGERS, OP_ADD, OP_CTTZ, 2 * SAMPLES);
}

Test(theory, bit_vectors_agree_with_the_evaluator) {
    check_operations(&BIT_VECTORS, OP_ADD, OP_CTTZ, SAMPLES);
}

Test(theory, unknown_products_and_quotients_allow_the_real_ones) {
    check_operations(&EASY_BIT_VECTORS, OP_MUL, OP_SREM, SAMPLES);
}
