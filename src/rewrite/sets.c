#include "sets.h"

#include "values.h"

enum { BYTE_VALUES = 256, SET_LIMIT = 128, MAX_LINKS = 64 };

typedef struct {
    NodeId root;
    NodeId byte;
    uint32_t links;
    uint32_t tests; /* the operations on the byte, each of which has a constant */
} Chain;

static int is_link(const Dag *dag, const Chain *chain, NodeId id) {
    const Node *node = &dag->nodes[id];
    const uint32_t opcode = node->shape.opcode;
    const int is_logic = opcode >= FOLDRY_OP_AND && opcode <= FOLDRY_OP_SELECT;
    return id != chain->byte && (id == chain->root || node->fanout == 1) &&
           (is_logic || opcode == FOLDRY_OP_ADD || opcode == FOLDRY_OP_SUB) &&
           (node->shape.type.bits == 1 ||
            (node->arity == 2 &&
             shape_of(dag, node->shape.operands[1])->opcode == FOLDRY_OP_CONSTANT));
}

/* The first operand is never a constant, so the whole is poison when the byte is. */
static int follow_chain(const Dag *dag, Chain *chain, NodeId id) {
    const Shape *shape = shape_of(dag, id);
    if (shape->type.lanes != shape_of(dag, chain->root)->type.lanes ||
        (shape->type.bits != 1 && shape->type.bits != 8))
        return 0;
    if (shape->opcode == FOLDRY_OP_CONSTANT)
        return 1;
    if (!is_link(dag, chain, id)) {
        chain->byte = chain->byte != NO_ID ? chain->byte : id;
        return shape->type.bits == 8 && chain->byte == id;
    }
    const Shape *first = shape_of(dag, shape->operands[0]);
    if (++chain->links > MAX_LINKS || first->opcode == FOLDRY_OP_CONSTANT)
        return 0;
    chain->tests += first->type.bits == 8;
    for (uint32_t i = 0; i < dag->nodes[id].arity; i++)
        if (!follow_chain(dag, chain, shape->operands[i]))
            return 0;
    return 1;
}

/* Flags only add poison, and are left out. */
static uint64_t value_at(const Dag *dag, const Chain *chain, NodeId id, uint64_t byte) {
    const Shape *shape = shape_of(dag, id);
    if (id == chain->byte || shape->opcode == FOLDRY_OP_CONSTANT)
        return id == chain->byte ? byte : shape->detail;
    const uint64_t first = value_at(dag, chain, shape->operands[0], byte);
    uint64_t value = value_at(
        dag, chain, shape->operands[shape->opcode == FOLDRY_OP_SELECT && !first ? 2 : 1], byte);
    if (shape->opcode != FOLDRY_OP_SELECT)
        constant_fold(shape->opcode, shape_of(dag, shape->operands[0])->type.bits, first, value,
                      &value);
    return value & low_ones(shape->type.bits);
}

NodeId set_tested_by(Dag *dag, NodeId id) {
    const FoldryType type = shape_of(dag, id)->type;
    Chain chain = {id, NO_ID, 0, 0};
    if (type.bits != 1 || !follow_chain(dag, &chain, id) || chain.tests < 2)
        return NO_ID;
    uint64_t members[2] = {0, 0};
    for (uint32_t byte = BYTE_VALUES; byte-- > 0;) {
        if (!value_at(dag, &chain, id, byte))
            continue;
        if (byte >= SET_LIMIT)
            return NO_ID;
        members[byte / 64] |= UINT64_C(1) << byte % 64;
    }
    Shape shape;
    shape_start(&shape, FOLDRY_OP_MEMBER, type);
    shape.operands[0] = chain.byte;
    shape.operands[1] = dag_constant(dag, make_type(64, type.lanes), members[0]);
    shape.operands[2] = dag_constant(dag, make_type(64, type.lanes), members[1]);
    shape.operands[3] = dag_constant(dag, make_type(8, type.lanes), chain.tests);
    return dag_add(dag, &shape, 4);
}
