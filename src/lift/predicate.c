#include "lift/predicate.h"

static TermId every_other(Graph *graph, Op parity, TermId whole) {
    const Term term = graph_term(graph, whole);
    const Type half = type_vector(term.type.lanes / 2U, 1);
    return term.op == OP_INTERLEAVE ? term.operands[parity == OP_ODD]
           : term.op == OP_CONST    ? graph_const(graph, half, term.imm)
                                    : graph_unary(graph, parity, half, whole);
}

TermId predicate_lanes(Graph *graph, TermId whole, uint32_t lanes) {
    while (graph_type(graph, whole).lanes > lanes)
        whole = every_other(graph, OP_EVEN, whole);
    return whole;
}

TermId predicate_filled(Graph *graph, TermId condition, TermId rest) {
    const Type type = graph_type(graph, rest);
    if (graph_type(graph, condition).lanes == type.lanes)
        return condition;
    const TermId even = predicate_filled(graph, condition, every_other(graph, OP_EVEN, rest));
    return graph_add(graph, (Term){.op = OP_INTERLEAVE,
                                   .type = type,
                                   .arity = 2,
                                   .operands = {even, every_other(graph, OP_ODD, rest)}});
}
