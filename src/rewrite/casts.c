#include "casts.h"

enum { LEAST_LANE_BITS = 8, MAX_MERGED_CASTS = 16 };

static int fits_in(const FoldryKnown *range, uint32_t bits, uint32_t extension) {
    const int64_t most = (int64_t)low_ones(bits - (extension == FOLDRY_OP_SEXT));
    return range->most <= most && range->least >= (extension == FOLDRY_OP_SEXT ? ~most : 0);
}

static int goes_in_steps(FoldryType type, uint32_t bits) {
    return type.lanes && type.bits >= LEAST_LANE_BITS && bits >= LEAST_LANE_BITS &&
           !(type.bits & (type.bits - 1)) && !(bits & (bits - 1));
}

static int ends_soon(const Dag *dag, NodeId casts) {
    for (uint32_t i = 0; i < MAX_MERGED_CASTS && is_cast(shape_of(dag, casts)->opcode); i++)
        casts = shape_of(dag, casts)->operands[0];
    return !is_cast(shape_of(dag, casts)->opcode);
}

/* The cast of an operand that is a cast itself, or NO_ID. */
static NodeId merge_casts(Dag *dag, uint32_t opcode, const Shape *inner, uint32_t bits) {
    const NodeId source = inner->operands[0];
    const uint32_t source_bits = shape_of(dag, source)->type.bits;
    if (opcode == FOLDRY_OP_TRUNC && inner->opcode != FOLDRY_OP_TRUNC)
        return cast_node(dag, bits < source_bits ? opcode : inner->opcode, source, bits);
    if (opcode != FOLDRY_OP_TRUNC && inner->opcode == FOLDRY_OP_TRUNC &&
        fits_in(&dag->nodes[source].range, inner->type.bits, opcode))
        return cast_node(dag, bits < source_bits ? inner->opcode : opcode, source, bits);
    return NO_ID;
}

static NodeId make_cast(Dag *dag, uint32_t opcode, NodeId operand, uint32_t bits) {
    const Shape *shape = shape_of(dag, operand);
    const uint32_t from = shape->type.bits;
    const FoldryType type = make_type(bits, shape->type.lanes);
    if (shape->opcode == FOLDRY_OP_CONSTANT)
        return dag_constant(dag, type,
                            opcode == FOLDRY_OP_SEXT ? (uint64_t)as_signed(shape->detail, from)
                                                     : shape->detail);
    const NodeId merged = is_cast(shape->opcode) && ends_soon(dag, operand)
                              ? merge_casts(dag, opcode, shape, bits)
                              : NO_ID;
    if (merged != NO_ID)
        return merged;
    if (goes_in_steps(shape->type, bits) && (bits > 2 * from || 2 * bits < from))
        return cast_node(dag, opcode,
                         cast_node(dag, opcode, operand, bits > from ? 2 * from : from / 2), bits);
    return dag_operation(dag, opcode, type, operand, NO_ID);
}

/* Those who read a value are likely to read its cast instead. */
NodeId cast_node(Dag *dag, uint32_t opcode, NodeId operand, uint32_t bits) {
    const Node *node = &dag->nodes[operand];
    if (operand == NO_ID || node->shape.type.bits == bits)
        return operand;
    if (opcode == FOLDRY_OP_SEXT && node->range.least >= 0)
        opcode = FOLDRY_OP_ZEXT;
    const NodeId result = make_cast(dag, opcode, operand, bits);
    if (!dag->nodes[result].origin && dag->nodes[result].fanout < node->fanout)
        dag->nodes[result].fanout = node->fanout;
    return result;
}
