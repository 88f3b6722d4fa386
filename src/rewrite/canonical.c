#include "canonical.h"

#include "casts.h"

/* Each predicate that allows equality follows the one that does not. */
static int has_strict_form(uint32_t opcode, uint32_t bits, uint64_t *bound) {
    const int is_above = opcode == FOLDRY_OP_UGE || opcode == FOLDRY_OP_SGE;
    const int is_below = opcode == FOLDRY_OP_ULE || opcode == FOLDRY_OP_SLE;
    const uint64_t least = opcode >= FOLDRY_OP_SGT ? sign_bit(bits) : 0;
    if ((!is_above && !is_below) || *bound == (is_above ? least : least ^ low_ones(bits)))
        return 0;
    *bound = is_above ? *bound - 1 : *bound + 1;
    return 1;
}

/* Of an operation whose second operand is `*constant`. Gives that operation if it has no other. */
static uint32_t canonical_opcode(uint32_t opcode, uint32_t bits, uint64_t *constant) {
    if (opcode == FOLDRY_OP_MUL && *constant > 1 && !(*constant & (*constant - 1))) {
        *constant = trailing_zeros(*constant);
        return FOLDRY_OP_SHL;
    }
    if (opcode == FOLDRY_OP_SUB) {
        *constant = 0 - *constant;
        return FOLDRY_OP_ADD;
    }
    return opcode - (uint32_t)has_strict_form(opcode, bits, constant);
}

static uint32_t extension_chosen_by(const Dag *dag, const Shape *select) {
    return select->type.bits == 1 || !is_the_constant(dag, select->operands[2], 0) ? select->opcode
           : is_the_constant(dag, select->operands[1], UINT64_MAX) ? (uint32_t)FOLDRY_OP_SEXT
           : is_the_constant(dag, select->operands[1], 1)          ? (uint32_t)FOLDRY_OP_ZEXT
                                                                   : select->opcode;
}

/* Where no operand is negative. */
static uint32_t unsigned_opcode(uint32_t opcode) {
    return opcode == FOLDRY_OP_ASHR   ? (uint32_t)FOLDRY_OP_LSHR
           : opcode == FOLDRY_OP_SEXT ? (uint32_t)FOLDRY_OP_ZEXT
                                      : opcode;
}

static int host_has(const Dag *dag, uint32_t opcode, FoldryType type) {
    FoldryInstruction instruction;
    instruction_start(&instruction, opcode, type);
    return dag->host->can_build(dag->host->context, &instruction);
}

NodeId canonical_node(Dag *dag, const Shape *shape, uint32_t arity) {
    const NodeId first = shape->operands[0];
    const Shape *second = shape_of(dag, shape->operands[1]);
    uint64_t constant = second->detail;
    /* No instruction has such an immediate. */
    if ((shape->opcode == FOLDRY_OP_LSHR || shape->opcode == FOLDRY_OP_ASHR) &&
        is_the_constant(dag, shape->operands[1], 0))
        return first;
    if (shape->type.lanes == 0 || shape->flags || !law_is_on(dag, LAW_CASTS))
        return dag_add(dag, shape, arity);
    if (is_cast(shape->opcode) && shape_of(dag, first)->opcode == FOLDRY_OP_CONSTANT)
        return cast_node(dag, shape->opcode, first, shape->type.bits);
    if (dag->nodes[first].range.least >= 0 && unsigned_opcode(shape->opcode) != shape->opcode &&
        host_has(dag, unsigned_opcode(shape->opcode), shape->type))
        return dag_operation(dag, unsigned_opcode(shape->opcode), shape->type, first,
                             shape->operands[1]);
    const uint32_t opcode = shape->opcode == FOLDRY_OP_SELECT ? extension_chosen_by(dag, shape)
                            : second->opcode == FOLDRY_OP_CONSTANT
                                ? canonical_opcode(shape->opcode, second->type.bits, &constant)
                                : shape->opcode;
    if (opcode == shape->opcode || !host_has(dag, opcode, shape->type))
        return dag_add(dag, shape, arity);
    return dag_operation(dag, opcode, shape->type, first,
                         is_cast(opcode) ? NO_ID : dag_constant(dag, second->type, constant));
}
