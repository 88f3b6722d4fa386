#include "ir/typecheck.h"

#include "ir/zip.h"

static const char *cast_error(Op op, Type from, Type to) {
    const uint32_t from_lanes = type_lane_count(from);
    const uint32_t to_lanes = type_lane_count(to);
    if (op == OP_BITCAST)
        return from_lanes * from.bits == to_lanes * to.bits ? NULL : "a bitcast changes size";
    if (op == OP_SPREAD)
        return from.bits == to.bits && to_lanes % from_lanes == 0
                   ? NULL
                   : "a spread does not repeat whole lanes";
    if (from.lanes != to.lanes)
        return "a cast changes the number of lanes";
    if (op == OP_TRUNC)
        return to.bits < from.bits ? NULL : "a trunc does not narrow";
    return to.bits > from.bits ? NULL : "an extension does not widen";
}

const char *graph_type_error(const Graph *graph, Type t) {
    for (TermId id = 0; id < graph->count; id++) {
        const Term *term = &graph->terms[id];
        const Type type = type_instantiate(term->type, t);
        const Type first =
            term->arity ? type_instantiate(graph_type(graph, term->operands[0]), t) : type;
        if (term->op == OP_SELECT && first.lanes != type.lanes)
            return "a select's condition and arms differ in lanes";
        if (term->op == OP_CONST && term->imm > bits_mask(type.bits) &&
            -term->imm > bits_sign(type.bits))
            return "a literal does not fit";
        if (type_is_relative(term->type) && (type.bits < 1 || type.bits > MAX_BITS))
            return "H has no bits";
        if (op_has(term->op, TRAIT_READS_FLOATS) && first.bits != 16 && first.bits != 32 &&
            first.bits != 64)
            return "a float is 16, 32 or 64 bits wide";
        if (op_zips(term->op) &&
            (zip_register_count(graph) == 0 || t.lanes > MAX_LANES / MAX_OPERANDS))
            return "zips stand alone, with one count from 2 to 4, on vectors of a stated length";
        if (term->op == OP_MEMBER && first.bits != 8)
            return "only a byte can be a member of a set";
        if (OPS[term->op].shape == SHAPE_CAST && cast_error(term->op, first, type))
            return cast_error(term->op, first, type);
    }
    return NULL;
}
