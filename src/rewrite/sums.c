#include "sums.h"

#include "lanes.h"
#include "simplify.h"

enum { MAX_ADDENDS = 32 };

typedef enum { RANK_PLAIN, RANK_PRODUCT, RANK_INVARIANT, RANK_CONSTANT } Rank;

typedef struct {
    NodeId node;
    uint32_t is_negative;
    uint64_t order;
} Addend;

typedef struct {
    Addend addends[MAX_ADDENDS];
    uint32_t count;
} Sum;

int is_sum(const Dag *dag, NodeId id) {
    const Shape *shape = shape_of(dag, id);
    const uint64_t clear =
        dag->nodes[shape->operands[0]].range.zeros | dag->nodes[shape->operands[1]].range.zeros;
    return shape->opcode == FOLDRY_OP_ADD || shape->opcode == FOLDRY_OP_SUB ||
           (shape->opcode == FOLDRY_OP_OR &&
            (shape->flags & FOLDRY_FLAG_DISJOINT || clear == low_ones(shape->type.bits)));
}

/* The vector that a term's lanes are taken from, so that neighbours stand together. */
static NodeId source_of(const Dag *dag, NodeId id) {
    while (is_cast(shape_of(dag, id)->opcode) || is_slice(shape_of(dag, id)->opcode))
        id = shape_of(dag, id)->operands[0];
    return id;
}

static uint64_t order_of(const Dag *dag, NodeId id, uint32_t is_negative) {
    const Node *node = &dag->nodes[id];
    const int64_t most =
        node->range.most > ~node->range.least ? node->range.most : ~node->range.least;
    const uint32_t bytes = (bit_length((uint64_t)most) + 7) / 8;
    const Rank rank = node->shape.opcode == FOLDRY_OP_CONSTANT ? RANK_CONSTANT
                      : node->traits & FOLDRY_TRAIT_INVARIANT  ? RANK_INVARIANT
                      : node->shape.opcode == FOLDRY_OP_MUL || node->shape.opcode == FOLDRY_OP_SHL
                          ? RANK_PRODUCT
                          : RANK_PLAIN;
    return (uint64_t)rank << 48 | (uint64_t)(rank == RANK_PLAIN ? bytes : 0) << 40 |
           (uint64_t)is_negative << 32 | source_of(dag, id);
}

/* Keeps the addends in order. `room` is how many more there may be than one. */
static void collect(Dag *dag, Sum *sum, NodeId id, uint32_t is_negative, int is_part,
                    uint32_t *room) {
    const Shape *shape = shape_of(dag, id);
    if (is_part && *room > 0) {
        --*room;
        for (uint32_t i = 0; i < 2; i++)
            collect(dag, sum, shape->operands[i],
                    is_negative ^ (i == 1 && shape->opcode == FOLDRY_OP_SUB),
                    dag->nodes[shape->operands[i]].feeds_one_sum && is_sum(dag, shape->operands[i]),
                    room);
        return;
    }
    const Shape *weight = shape_of(dag, shape->operands[1]);
    if (shape->opcode == FOLDRY_OP_MUL && weight->opcode == FOLDRY_OP_CONSTANT &&
        weight->detail & sign_bit(shape->type.bits)) {
        id = simplified_binary(dag, FOLDRY_OP_MUL, shape->operands[0],
                               dag_constant(dag, shape->type, 0 - weight->detail));
        is_negative ^= 1;
    }
    const Addend addend = {id, is_negative, order_of(dag, id, is_negative)};
    uint32_t at = sum->count++;
    for (; at > 0 && sum->addends[at - 1].order > addend.order; at--)
        sum->addends[at] = sum->addends[at - 1];
    sum->addends[at] = addend;
}

static void take_apart(Dag *dag, Sum *sum, NodeId id) {
    uint32_t room = MAX_ADDENDS - 1;
    sum->count = 0;
    collect(dag, sum, id, 0, 1, &room);
}

/* Of a run of addends, onto `total` or, if that is NO_ID, from the first that is positive. */
static NodeId chain(Dag *dag, NodeId total, const Addend *addends, uint32_t count) {
    uint32_t first = total == NO_ID ? 0 : count;
    while (first < count && addends[first].is_negative)
        first++;
    if (total == NO_ID)
        total = first < count ? addends[first].node
                              : dag_constant(dag, shape_of(dag, addends->node)->type, 0);
    for (uint32_t i = 0; i < count; i++)
        if (i != first)
            total = simplified_binary(dag, addends[i].is_negative ? FOLDRY_OP_SUB : FOLDRY_OP_ADD,
                                      total, addends[i].node);
    return total;
}

/* What is invariant is summed apart, before the loop. */
NodeId sum_regrouped(Dag *dag, NodeId id) {
    Sum sum;
    take_apart(dag, &sum, id);
    uint32_t varying = 0;
    int has_start = 0;
    for (; varying < sum.count && sum.addends[varying].order >> 48 < RANK_INVARIANT; varying++)
        has_start |= !sum.addends[varying].is_negative;
    if (!has_start || varying == sum.count)
        return chain(dag, NO_ID, sum.addends, sum.count);
    const NodeId total = chain(dag, NO_ID, sum.addends, varying);
    return simplified_binary(dag, FOLDRY_OP_ADD, total,
                             chain(dag, NO_ID, sum.addends + varying, sum.count - varying));
}

NodeId sum_in_fewer_lanes(Dag *dag, NodeId id, NodeId accumulator, uint32_t halvings) {
    const FoldryType type = shape_of(dag, id)->type;
    Sum sum;
    take_apart(dag, &sum, id);
    uint32_t count = 0;
    for (uint32_t i = 0; i < sum.count; i++)
        if (sum.addends[i].node != accumulator || sum.addends[i].is_negative)
            sum.addends[count++] = sum.addends[i];
    if (count + 1 != sum.count)
        return NO_ID;
    /* Terms that are narrow together are summed first, and their pairs only once. */
    NodeId terms = chain(dag, NO_ID, sum.addends, count);
    const Shape *whole = shape_of(dag, terms);
    const int subtracts =
        whole->opcode == FOLDRY_OP_SUB && is_the_constant(dag, whole->operands[0], 0);
    terms = subtracts ? whole->operands[1] : terms;
    for (uint32_t i = 0; i < halvings; i++)
        terms = simplified_pairsum(dag, terms);
    const NodeId carried =
        dag_operation(dag, FOLDRY_OP_CARRIED,
                      make_type(type.bits, (uint32_t)type.lanes >> halvings), accumulator, NO_ID);
    return simplified_binary(dag, subtracts ? FOLDRY_OP_SUB : FOLDRY_OP_ADD, carried, terms);
}

static int is_carried(const Dag *dag, NodeId id) {
    return dag->nodes[id].traits & FOLDRY_TRAIT_CARRIED;
}

int is_carried_step(const Dag *dag, const Shape *shape) {
    return (shape->opcode == FOLDRY_OP_ADD || shape->opcode == FOLDRY_OP_SUB) && !shape->flags &&
           (is_carried(dag, shape->operands[0]) || is_carried(dag, shape->operands[1]));
}

NodeId carried_step(Dag *dag, const Shape *shape) {
    const int is_turned = shape->opcode == FOLDRY_OP_ADD && !is_carried(dag, shape->operands[0]);
    NodeId sum = shape->operands[is_turned];
    NodeId term = shape->operands[!is_turned];
    const Node *before = &dag->nodes[sum];
    if (before->shape.opcode == shape->opcode && is_carried(dag, sum) && before->fanout == 1) {
        sum = before->shape.operands[0];
        term = dag_operation(dag, FOLDRY_OP_ADD, shape->type, before->shape.operands[1], term);
    }
    const NodeId id = dag_operation(dag, shape->opcode, shape->type, sum, term);
    if (id != NO_ID)
        dag->nodes[id].traits |= FOLDRY_TRAIT_CARRIED;
    return id;
}
