#include "simplify.h"

#include "casts.h"
#include "lanes.h"
#include "values.h"

static int is_neutral(const Dag *dag, uint32_t opcode, NodeId operand) {
    if (opcode == FOLDRY_OP_MUL || opcode == FOLDRY_OP_AND)
        return is_the_constant(dag, operand, opcode == FOLDRY_OP_MUL ? 1 : UINT64_MAX);
    return opcode <= FOLDRY_OP_XOR && !is_division(opcode) && is_the_constant(dag, operand, 0);
}

/* A constant stands on the right, as in the rules. */
static NodeId simplify_operation(Dag *dag, Shape *shape) {
    const NodeId a = shape->operands[0];
    const NodeId b = shape->operands[1];
    const Shape *left = shape_of(dag, a);
    const Shape *right = shape_of(dag, b);
    uint64_t value = 0;
    if (left->opcode == FOLDRY_OP_CONSTANT && right->opcode == FOLDRY_OP_CONSTANT &&
        constant_fold(shape->opcode, left->type.bits, left->detail, right->detail, &value))
        return dag_constant(dag, shape->type, value);
    if (left->opcode == FOLDRY_OP_CONSTANT && commutes(shape->opcode)) {
        shape->operands[0] = b;
        shape->operands[1] = a;
    }
    return is_neutral(dag, shape->opcode, shape->operands[1]) ? shape->operands[0]
                                                              : dag_add(dag, shape, 2);
}

NodeId simplified(Dag *dag, Shape *shape, uint32_t arity) {
    const NodeId first = shape->operands[0];
    const Shape *operand = shape_of(dag, first);
    if (is_cast(shape->opcode))
        return cast_node(dag, shape->opcode, first, shape->type.bits);
    if (has_feature(FEATURE_VECTORS) &&
        (shape->opcode == FOLDRY_OP_EVEN || shape->opcode == FOLDRY_OP_ODD))
        return slice_node(dag, first, shape->opcode == FOLDRY_OP_ODD, 2, shape->type.lanes);
    if (shape->opcode == FOLDRY_OP_PAIRSUM && operand->opcode == FOLDRY_OP_CONSTANT)
        return dag_constant(dag, shape->type, 2 * operand->detail);
    if (shape->opcode == FOLDRY_OP_FREEZE &&
        (operand->opcode == FOLDRY_OP_CONSTANT || operand->opcode == FOLDRY_OP_FREEZE))
        return first;
    return lanewise_arity(shape->opcode) == 2 ? simplify_operation(dag, shape)
                                              : dag_add(dag, shape, arity);
}

NodeId simplified_binary(Dag *dag, uint32_t opcode, NodeId a, NodeId b) {
    Shape shape;
    shape_start(&shape, opcode, shape_of(dag, a)->type);
    shape.operands[0] = a;
    shape.operands[1] = b;
    return a == NO_ID || b == NO_ID ? NO_ID : simplified(dag, &shape, 2);
}

NodeId simplified_pairsum(Dag *dag, NodeId vector) {
    const FoldryType type = shape_of(dag, vector)->type;
    Shape shape;
    shape_start(&shape, FOLDRY_OP_PAIRSUM, make_type(type.bits, type.lanes / 2U));
    shape.operands[0] = vector;
    return simplified(dag, &shape, 1);
}
