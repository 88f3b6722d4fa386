#include "ir/bytes.h"

TermId bytes_of(Graph *graph, TermId value) {
    return graph_cast(graph, OP_BITCAST, type_vector(type_byte_count(graph_type(graph, value)), 8),
                      value);
}

TermId bytes_enabled(Graph *graph, TermId mask, uint32_t size) {
    const Term term = graph_term(graph, mask);
    return term.op == OP_CONST ? graph_const(graph, type_vector(size, 1), term.imm)
                               : graph_cast(graph, OP_SPREAD, type_vector(size, 1), mask);
}

TermId bytes_overlay(Graph *graph, TermId below, TermId above, TermId enabled, TermId distance) {
    const Type type = graph_type(graph, below);
    const uint32_t count = graph_type(graph, above).lanes;
    const Term gap = graph_term(graph, distance);
    const bool is_apart =
        gap.op == OP_CONST &&
        ((gap.imm + type.lanes - 1) & bits_mask(gap.type.bits)) >= count + type.lanes - 1U;
    if (is_apart || graph_is_const(graph, enabled, 0))
        return below;
    // A select lets a prover take the lanes apart.
    if (graph_is_const(graph, distance, 0) && count == type.lanes)
        return graph_is_const(graph, enabled, 1) ? above
                                                 : graph_select(graph, enabled, above, below);
    return graph_add(graph, (Term){.op = OP_OVERLAY,
                                   .type = type,
                                   .arity = 4,
                                   .operands = {below, above, enabled, distance}});
}
