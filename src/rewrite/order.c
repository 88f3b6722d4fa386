/* Costs go up from the leaves, each shared among its users. Modes are then chosen from the roots
 * down, so that a node knows all the orders in which it is wanted. */
#include "order.h"

#include "cost.h"
#include "lanes.h"

enum { NO_MODE = 1 << 28, MASK_STEPS = 3, CARRIED_SHARE = 8 };

typedef enum {
    TAKES_NATURAL, /* it needs its lanes in their places */
    TAKES_ANY,
    TAKES_DEALT, /* it widens or narrows */
    /* It only moves lanes. It is built in natural order, and the host joins that with the changes
     * of order around it. */
    MOVES_LANES
} Manner;

static uint32_t lane_bits(const Node *node) {
    return is_mask(node->shape.type) ? node->mask_bits : node->shape.type.bits;
}

static const Node *operand_of(const Dag *dag, const Node *node, uint32_t index) {
    return &dag->nodes[chosen_for(dag, node->shape.operands[index])];
}

/* The operands, and then the node itself. */
static const Node *operand_or_self(const Dag *dag, const Node *node, uint32_t index) {
    return index < node->arity ? operand_of(dag, node, index) : node;
}

static int has_no_order(const Node *value) {
    return value->traits & FOLDRY_TRAIT_SPLAT;
}

static uint32_t widest_bits(const Dag *dag, const Node *node) {
    const uint32_t opcode = node->shape.opcode;
    if (opcode >= FOLDRY_OP_MACHINE)
        return (uint32_t)rule_type_of(&node->shape).bits
               << (instruction_traits(dag, opcode) & INSTRUCTION_DEALS ? 1 : 0);
    return lane_bits(opcode == FOLDRY_OP_TRUNC ? operand_of(dag, node, 0) : node);
}

static int moves_lanes_simply(const Node *node) {
    const uint32_t opcode = node->shape.opcode;
    return opcode == FOLDRY_OP_EVEN || opcode == FOLDRY_OP_ODD || opcode == FOLDRY_OP_PAIRSUM ||
           opcode == FOLDRY_OP_CONCAT || (opcode == FOLDRY_OP_INTERLEAVE && node->arity == 2) ||
           (opcode == FOLDRY_OP_SLICE && slice_of(&node->shape).step == 1);
}

static Manner manner_of(const Dag *dag, const Node *node) {
    if (node->arity == 0 || node->shape.type.lanes == 0 || node->traits & FOLDRY_TRAIT_INVARIANT)
        return TAKES_NATURAL;
    if (moves_lanes_simply(node))
        return is_mask(node->shape.type) || dag->block->is_scalable ? TAKES_NATURAL : MOVES_LANES;
    const uint32_t traits = instruction_traits(dag, node->shape.opcode);
    const uint32_t widest = widest_bits(dag, node);
    int has_masks = 0;
    int has_narrow = 0;
    for (uint32_t i = 0; i <= node->arity; i++) {
        const Node *value = operand_or_self(dag, node, i);
        if (i < node->arity && has_no_order(value))
            continue;
        if (lane_bits(value) < 8 || (lane_bits(value) != widest && 2 * lane_bits(value) != widest))
            return TAKES_NATURAL;
        has_masks |= is_mask(value->shape.type);
        has_narrow |= lane_bits(value) != widest;
    }
    if (!(traits & INSTRUCTION_IS_LANEWISE) || widest > (dag->block->is_scalable ? 64U : 32U) ||
        widest & (widest - 1))
        return TAKES_NATURAL;
    if (traits & INSTRUCTION_DEALS && (node->shape.opcode >= FOLDRY_OP_MACHINE || has_narrow))
        return has_masks ? TAKES_NATURAL : TAKES_DEALT;
    return has_narrow ? TAKES_NATURAL : TAKES_ANY;
}

/* Whether the value has been dealt once less than the mode says. */
static uint32_t is_narrow(const Dag *dag, const Node *node, Manner manner, const Node *value) {
    if (manner != MOVES_LANES)
        return manner == TAKES_DEALT && lane_bits(value) < widest_bits(dag, node);
    const uint32_t opcode = node->shape.opcode;
    return opcode != FOLDRY_OP_CONCAT && opcode != FOLDRY_OP_SLICE &&
           (value == node) != (opcode == FOLDRY_OP_INTERLEAVE);
}

static uint32_t order_in(const Dag *dag, const Node *node, Manner manner, uint32_t mode,
                         const Node *value) {
    return mode == 0 || (value != node && has_no_order(value))
               ? 0
               : mode - is_narrow(dag, node, manner, value);
}

static int can_have(const Dag *dag, const Node *value, uint32_t order) {
    return order == 0 ||
           (value->shape.type.lanes <= MAX_ORDERED_LANES &&
            divides(dag->register_bits << order, value->shape.type.lanes * lane_bits(value)));
}

static uint32_t step_cost(const Dag *dag, const Node *value) {
    if (value->traits & (FOLDRY_TRAIT_INVARIANT | FOLDRY_TRAIT_SPLAT))
        return 0;
    return TURN * register_count(dag, value->shape.type.lanes, lane_bits(value)) *
           (is_mask(value->shape.type) ? MASK_STEPS : 1);
}

/* Around a loop, a change of order meets the one that undoes it. */
static uint32_t change_cost(const Dag *dag, const Node *value, uint32_t from, uint32_t to,
                            uint32_t traits) {
    const uint32_t cost = step_cost(dag, value) * (from < to ? to - from : from - to);
    return traits & FOLDRY_TRAIT_CARRIED ? cost / CARRIED_SHARE : cost;
}

/* In natural order the lanes of each wide value are moved. A core operation does that in passing.
 * On scalable vectors it has instructions of its own, and a narrow result is moved instead. */
static uint32_t natural_cost(const Dag *dag, const Node *node, Manner manner) {
    uint32_t cost = 0;
    int has_narrow = manner == TAKES_DEALT;
    for (uint32_t i = 0; i <= node->arity && manner >= TAKES_DEALT; i++) {
        const Node *value = operand_or_self(dag, node, i);
        if (is_narrow(dag, node, manner, value))
            has_narrow = 1;
        else
            cost += step_cost(dag, value);
    }
    if (!has_narrow)
        return 0;
    if (node->shape.opcode < FOLDRY_OP_MACHINE)
        return dag->block->is_scalable ? 0 : cost / 4 * 3;
    return dag->block->is_scalable && is_narrow(dag, node, manner, node) ? step_cost(dag, node)
                                                                         : cost;
}

uint32_t order_keeping_cost(const Dag *dag, const Node *node) {
    if (!has_feature(FEATURE_VECTORS) || node->shape.opcode < FOLDRY_OP_MACHINE ||
        !(instruction_traits(dag, node->shape.opcode) & INSTRUCTION_DEALS))
        return 0;
    return node->traits & FOLDRY_TRAIT_INVARIANT ? 0 : step_cost(dag, node);
}

/* Only in natural order can a load do a scalable extension's work. */
static uint32_t dealt_cost(const Dag *dag, const Node *node, Manner manner) {
    const uint32_t whole = step_cost(dag, node);
    return dag->block->is_scalable && manner == TAKES_DEALT && is_cast(node->shape.opcode) &&
                   whole > node->cost
               ? whole - node->cost
               : 0;
}

static uint32_t own_cost(const Dag *dag, const Node *node, Manner manner, uint32_t mode) {
    return mode == 0 ? natural_cost(dag, node, manner) : dealt_cost(dag, node, manner);
}

/* With its shares of the costs of its operands. */
static uint32_t mode_cost(const Dag *dag, const Node *node, Manner manner, uint32_t mode) {
    if (mode > (manner == TAKES_NATURAL ? 0 : node->shape.opcode == FOLDRY_OP_PAIRSUM ? 1 : ORDERS))
        return NO_MODE;
    uint32_t cost = own_cost(dag, node, manner, mode);
    for (uint32_t i = 0; i <= node->arity; i++) {
        const Node *value = operand_or_self(dag, node, i);
        const uint32_t order = order_in(dag, node, manner, mode, value);
        if (!can_have(dag, value, order))
            return NO_MODE;
        if (i < node->arity && !(node->traits & FOLDRY_TRAIT_INVARIANT))
            cost += quotient(value->order_costs[order], dag->nodes[node->shape.operands[i]].users);
    }
    return cost < NO_MODE / 2 ? cost : NO_MODE / 2;
}

/* `demands` has a bit for each order, and one more for a user that is not seen. */
static uint32_t demands_cost(const Dag *dag, const Node *node, uint32_t order, uint32_t demands) {
    uint32_t cost = demands >> ORDERS && !(demands & 1)
                        ? change_cost(dag, node, order, 0, FOLDRY_TRAIT_CARRIED)
                        : 0;
    for (uint32_t wanted = 0; wanted < ORDERS; wanted++)
        if (demands >> wanted & 1)
            cost += change_cost(dag, node, order, wanted,
                                node->arity == 0                          ? node->traits
                                : node->shape.opcode == FOLDRY_OP_CARRIED ? FOLDRY_TRAIT_CARRIED
                                                                          : 0);
    return cost;
}

static uint32_t choose_mode(const Dag *dag, Node *node, uint32_t most, uint32_t demands) {
    const Manner manner = manner_of(dag, node);
    uint32_t least = UINT32_MAX;
    for (uint32_t mode = 0; mode <= most; mode++) {
        const uint32_t cost =
            mode_cost(dag, node, manner, mode) +
            demands_cost(dag, node, order_in(dag, node, manner, mode, node), demands);
        node->mode = cost < least ? (uint8_t)mode : node->mode;
        least = cost < least ? cost : least;
    }
    return least;
}

static int is_in_cover(const Dag *dag, const Node *node) {
    return dag->nodes[node->body].choosers > 0;
}

static int can_deal(const Dag *dag) {
    FoldryInstruction cast;
    instruction_start(&cast, FOLDRY_OP_ZEXT, make_type(16, dag->register_bits / 8));
    cast.traits = FOLDRY_TRAIT_DEALT;
    return dag->host->can_build(dag->host->context, &cast);
}

uint32_t order_block(Dag *dag, uint32_t most) {
    if (!SEES_VECTORS || !(instruction_traits(dag, FOLDRY_OP_ZEXT) & INSTRUCTION_DEALS) ||
        dag->register_bits == 0)
        return 0;
    most = most > 0 && can_deal(dag) ? most : 0;
    for (uint32_t i = 0; i < dag->closed_count; i++) {
        Node *node = &dag->nodes[dag->order[i]];
        for (uint32_t order = 0; order <= most && is_in_cover(dag, node); order++)
            node->order_costs[order] = choose_mode(dag, node, most, 1U << order);
        node->mode = node->demands = 0;
    }
    for (const Import *import = dag->imports; import < dag->imports + dag->import_count; import++)
        if (import->other_uses > 0)
            dag->nodes[chosen_for(dag, import->node)].demands |=
                import->is_carried ? 1 << ORDERS : 1;
    uint32_t total = 0;
    for (uint32_t i = dag->closed_count; i-- > 0;) {
        Node *node = &dag->nodes[dag->order[i]];
        if (!node->demands)
            continue;
        const Manner manner = manner_of(dag, node);
        choose_mode(dag, node, most, node->demands);
        total +=
            demands_cost(dag, node, order_in(dag, node, manner, node->mode, node), node->demands) +
            own_cost(dag, node, manner, node->mode);
        for (uint32_t k = 0; k < node->arity; k++)
            dag->nodes[chosen_for(dag, node->shape.operands[k])].demands |=
                (uint8_t)(1U << order_in(dag, node, manner, node->mode, operand_of(dag, node, k)));
    }
    return total;
}

/* ---- Building */

static int has_mode(const Node *node) {
    return has_feature(FEATURE_VECTORS) && node->mode > 0;
}

uint32_t order_built(const Dag *dag, const Node *node, const Node *value) {
    const Manner manner = has_mode(node) ? manner_of(dag, node) : TAKES_NATURAL;
    return !has_mode(node) || manner == MOVES_LANES
               ? 0
               : order_in(dag, node, manner, node->mode, value);
}

int order_changes_in(const Dag *dag, const Node *node) {
    return has_mode(node) && manner_of(dag, node) == TAKES_DEALT;
}

/* The low bits of a lane's number, backwards, tell its register. */
static uint32_t place_in(uint32_t order, uint32_t register_lanes, uint32_t lane) {
    const uint32_t within = lane & ((register_lanes << order) - 1);
    uint32_t which = 0;
    for (uint32_t bit = 0; bit < order; bit++)
        which = 2 * which + (lane >> bit & 1);
    return lane - within + which * register_lanes + (within >> order);
}

uint32_t order_register_lanes(const Dag *dag, const Node *node) {
    return quotient(dag->register_bits, lane_bits(node));
}

void order_shuffle(const Dag *dag, const Node *node, uint32_t from, uint32_t to, int32_t *lanes) {
    const uint32_t each = order_register_lanes(dag, node);
    for (uint32_t lane = 0; lane < node->shape.type.lanes; lane++)
        lanes[place_in(to, each, lane)] = (int32_t)place_in(from, each, lane);
}
