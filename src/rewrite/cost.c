#include "cost.h"

#include "lanes.h"

/* A new instruction loses to one that is there, and a value at hand takes up a register. */
enum { NOVELTY = 1, PRESSURE = 1, MAX_FLOW = 1 << 24 };

static uint32_t listed_cost(const Dag *dag, uint32_t opcode, FoldryType type) {
    return byte_at(row_of(dag, opcode) + (type.lanes > 0 ? ROW_VECTORS : ROW_SCALARS),
                   width_class(type.bits));
}

static uint32_t resizing_cost(const Dag *dag, uint32_t lanes, uint32_t from, uint32_t to) {
    uint32_t cost = 0;
    for (; dag->register_bits > 0 && 2 * from <= to; from *= 2)
        cost += TURN * register_count(dag, lanes, 2 * from);
    for (; dag->register_bits > 0 && from >= 2 * to; from /= 2)
        cost += TURN * register_count(dag, lanes, from / 2);
    return cost;
}

/* ---- Masks */

/* A predicate goes into vector registers to be narrowed, and comes back by a compare. */
uint32_t mask_resizing_cost(const Dag *dag, uint32_t lanes, uint32_t from, uint32_t to) {
    return resizing_cost(dag, lanes, from, to) +
           (dag->block->splits_vectors && from > to
                ? TURN * (register_count(dag, lanes, from) + register_count(dag, lanes, to))
                : 0);
}

uint32_t mask_bits_wanted(const Dag *dag, const Node *user, FoldryType mask) {
    if (user && user->shape.opcode >= FOLDRY_OP_MACHINE)
        return rule_type_of(&user->shape).bits;
    if (user && !is_compare(user->shape.opcode))
        return is_mask(user->shape.type) ? user->mask_bits : user->shape.type.bits;
    uint32_t bits = 8;
    const uint32_t least = dag->block->keeps_to_registers ? dag->register_bits : least_bits(dag);
    while (bits < 64 && mask.lanes * bits < least)
        bits *= 2;
    return bits;
}

/* The back end keeps logic on masks in the lanes of its operands only while they fill one register.
 */
void node_place_mask(const Dag *dag, Node *node) {
    const Shape *shape = &node->shape;
    uint32_t bits = 0;
    int stays = lanewise_arity(shape->opcode) > 0 || shape->opcode == FOLDRY_OP_FREEZE;
    for (uint32_t i = 0; i < node->arity; i++) {
        const Node *operand = &dag->nodes[chosen_for(dag, shape->operands[i])];
        const uint32_t own =
            is_mask(operand->shape.type) ? operand->mask_bits : operand->shape.type.bits;
        if (operand->shape.opcode == FOLDRY_OP_CONSTANT && is_mask(operand->shape.type))
            continue;
        stays &=
            (bits == 0 || bits == own) &&
            (!is_mask(operand->shape.type) || dag->block->splits_vectors ||
             dag->block->keeps_to_registers || register_count(dag, shape->type.lanes, own) == 1);
        bits = own;
    }
    node->mask_bits = (uint8_t)(shape->opcode >= FOLDRY_OP_MACHINE ? rule_type_of(shape).bits
                                : stays && bits >= 8 ? bits
                                                     : mask_bits_wanted(dag, NULL, shape->type));
}

/* ---- Moving lanes */

/* That a load or a store can interleave. */
static uint32_t most_fields(const Dag *dag) {
    return byte_at(dag->costs + COSTS_REGISTERS, REGISTERS_MOST_FIELDS);
}

static uint32_t slice_cost(const Dag *dag, const Node *node) {
    const Slice slice = slice_of(&node->shape);
    const Node *source = &dag->nodes[node->shape.operands[0]];
    const uint32_t bits = is_mask(node->shape.type) ? node->mask_bits : node->shape.type.bits;
    const uint32_t lanes = source->shape.type.lanes;
    const uint32_t registers = register_count(dag, slice.count, bits);
    const int is_loaded = source->traits & FOLDRY_TRAIT_LOADED;
    const int joins_loads = lanewise_arity(source->shape.opcode) == 2 &&
                            dag->nodes[source->shape.operands[0]].traits &
                                dag->nodes[source->shape.operands[1]].traits & FOLDRY_TRAIT_LOADED;
    const int is_ragged = least_bits(dag) > 0 && !divides(least_bits(dag), lanes * bits);
    if (slice.step == 1 && slice.count > lanes)
        return !is_ragged                                       ? 0
               : is_loaded && lanes * bits > dag->register_bits ? TURN
                                                                : UNBUILDABLE / 256;
    if (slice.step == 1)
        return least_bits(dag) == 0 || divides(least_bits(dag), slice.first * bits)
                   ? 0
                   : TURN * registers;
    const int is_field = slice.step > 1 && (uint32_t)slice.step * slice.count == lanes &&
                         !is_too_short(dag, slice.count, bits);
    if (is_field && (is_loaded || joins_loads) && slice.step <= (int32_t)most_fields(dag))
        return TURN / 4 * registers;
    if (is_field && slice.step == 2)
        return TURN * registers;
    return TURN *
           (slice.step < 0 ? 2 * registers : 2 * register_count(dag, lanes, bits) + registers);
}

static uint32_t moving_cost(const Dag *dag, const Node *node) {
    const Shape *shape = &node->shape;
    const uint32_t registers = register_count(dag, shape->type.lanes, shape->type.bits);
    const FoldryType part = shape_of(dag, shape->operands[0])->type;
    if (is_slice(shape->opcode))
        return slice_cost(dag, node);
    if (shape->opcode != FOLDRY_OP_SHUFFLE && is_too_short(dag, part.lanes, part.bits))
        return 2U * TURN * shape->type.lanes;
    if (shape->opcode == FOLDRY_OP_CONCAT)
        return part.lanes * part.bits < dag->register_bits ? TURN / 2 : 0;
    if (shape->opcode == FOLDRY_OP_SHUFFLE)
        return node->regular && dag->nodes[node->regular].traits & FOLDRY_TRAIT_STORED &&
                       !is_too_short(dag, part.lanes / 2U, part.bits)
                   ? TURN / 2 * registers
                   : TURN * registers * (register_count(dag, part.lanes, part.bits) > 1 ? 3 : 1);
    /* No instruction sums the pairs of a scalable vector in order. */
    if (shape->opcode == FOLDRY_OP_PAIRSUM && dag->block->is_scalable)
        return TURN * (is_too_short(dag, shape->type.lanes, shape->type.bits) ? 5 : 3 * registers);
    if (node->traits & FOLDRY_TRAIT_STORED && node->arity <= most_fields(dag))
        return TURN / 2 * registers;
    return TURN * registers * (node->arity > 2 ? 4 : 1);
}

/* ---- Any node */

static int extends_load(const Dag *dag, const Node *node) {
    while (node->shape.opcode == FOLDRY_OP_ZEXT || node->shape.opcode == FOLDRY_OP_SEXT)
        node = &dag->nodes[node->shape.operands[0]];
    return node->traits & FOLDRY_TRAIT_LOADED && node->fanout == 1;
}

/* A scalable vector of less than a register is held in wider lanes, so it is cut for nothing. A
 * load can extend, and then only the further loads cost anything. */
static uint32_t scalable_cast_cost(const Dag *dag, const Node *node, FoldryType from) {
    const FoldryType to = node->shape.type;
    const uint32_t before = register_count(dag, to.lanes, from.bits);
    if (to.bits > from.bits && extends_load(dag, node))
        return TURN / 4 * (register_count(dag, to.lanes, to.bits) - before);
    return (to.bits < from.bits ? before == 1 : is_too_short(dag, to.lanes, to.bits))
               ? 0
               : resizing_cost(dag, to.lanes, from.bits, to.bits);
}

static uint32_t cast_cost(const Dag *dag, const Node *node) {
    const FoldryType to = node->shape.type;
    const FoldryType from = shape_of(dag, node->shape.operands[0])->type;
    if (!SEES_VECTORS || to.lanes == 0 || dag->register_bits == 0)
        return node->shape.opcode == FOLDRY_OP_TRUNC && dag->register_bits > 0 ? 0 : TURN;
    if (from.bits == 1)
        return node->shape.opcode == FOLDRY_OP_SEXT && !dag->block->is_scalable
                   ? 0
                   : TURN * register_count(dag, to.lanes, to.bits);
    if (to.bits == 1)
        return 2 * TURN * register_count(dag, to.lanes, from.bits);
    /* Only a cast by a factor of two can deal. */
    const int leaps = (to.bits > 2 * from.bits || 2 * to.bits < from.bits) &&
                      instruction_traits(dag, node->shape.opcode) & INSTRUCTION_DEALS;
    return (dag->block->is_scalable ? scalable_cast_cost(dag, node, from)
                                    : resizing_cost(dag, to.lanes, from.bits, to.bits)) +
           (leaps ? TURN / 4 : 0);
}

/* An instruction that takes two turns for a register takes one for half of it. */
static uint32_t turns_at(const Dag *dag, uint32_t listed, FoldryType type) {
    const uint32_t turns = listed & COST_TURNS_MASK;
    return turns == 2 && listed >> COST_UNIT_SHIFT &&
                   2U * type.lanes * type.bits <= dag->register_bits
               ? 1
               : turns;
}

/* Scalable halves of registers have to be packed, and a pair of instructions adds to a copy of what
 * is invariant. */
static uint32_t scalable_moves_cost(const Dag *dag, const Node *node) {
    const Shape *shape = &node->shape;
    const uint32_t parts = part_count_of(shape);
    const int packs =
        parts > 1 && is_too_short(dag, quotient(shape->type.lanes, parts), shape->type.bits);
    const int copies = node->arity == 3 &&
                       instruction_traits(dag, shape->opcode) & INSTRUCTION_DEALS &&
                       dag->nodes[shape->operands[0]].traits & FOLDRY_TRAIT_INVARIANT;
    return packs || copies ? TURN * register_count(dag, shape->type.lanes, shape->type.bits) : 0;
}

static void ask_host(const Dag *dag, Node *node) {
    const Shape *shape = &node->shape;
    const int is_machine = shape->opcode >= FOLDRY_OP_MACHINE;
    if (!dag->block->cost || node->traits & FOLDRY_TRAIT_INVARIANT || node->cost == UNBUILDABLE ||
        !(is_machine || is_cast(shape->opcode) || lanewise_arity(shape->opcode)))
        return;
    FoldryInstruction instruction;
    instruction_start(&instruction, shape->opcode, shape->type);
    instruction.rule_type =
        is_machine ? rule_type_of(shape) : shape_of(dag, shape->operands[0])->type;
    const int cost = dag->block->cost(dag->host->context, &instruction);
    if (cost < 0)
        return;
    node->cost = cost < UNBUILDABLE ? (uint32_t)cost : (uint32_t)UNBUILDABLE;
    node->unit = 0;
}

void node_price(const Dag *dag, Node *node) {
    const Shape *shape = &node->shape;
    if (is_mask(shape->type))
        node_place_mask(dag, node);
    FoldryType type = shape->type;
    if (is_mask(type))
        type.bits = node->mask_bits;
    else if (is_compare(shape->opcode) || is_cast(shape->opcode))
        type = shape_of(dag, shape->operands[0])->type;
    const int is_machine = shape->opcode >= FOLDRY_OP_MACHINE;
    const uint32_t listed =
        listed_cost(dag, shape->opcode, is_machine ? rule_type_of(shape) : type);
    const uint32_t registers = register_count(dag, type.lanes, type.bits);
    node->unit = (uint8_t)(listed >> COST_UNIT_SHIFT);
    if (shape->opcode == FOLDRY_OP_MEMBER)
        node->cost = UNBUILDABLE;
    else if (node->traits & FOLDRY_TRAIT_INVARIANT)
        node->cost = PRESSURE;
    else if (node->arity == 0 || shape->opcode == FOLDRY_OP_FREEZE ||
             shape->opcode == FOLDRY_OP_CARRIED)
        node->cost = 0;
    else if (is_cast(shape->opcode))
        node->cost = cast_cost(dag, node);
    else if (SEES_VECTORS && !is_machine && !lanewise_arity(shape->opcode))
        node->cost = moving_cost(dag, node);
    else
        node->cost = TURN * turns_at(dag, listed, is_machine ? rule_type_of(shape) : type) *
                     (is_machine ? part_count_of(shape)
                                 : registers + (uint32_t)is_too_short(dag, type.lanes, type.bits));
    ask_host(dag, node);
    node->side_cost = (uint16_t)(has_feature(FEATURE_VECTORS) && is_machine &&
                                         dag->block->is_scalable && node->cost > PRESSURE
                                     ? scalable_moves_cost(dag, node)
                                     : 0);
    node->cost += node->origin || node->arity == 0 ? 0 : NOVELTY;
}

uint32_t flow_through(const Dag *dag, NodeId id) {
    const Node *node = &dag->nodes[id];
    uint32_t flow = node->is_beaten
                        ? (uint32_t)UNBUILDABLE
                        : node->cost + node->side_cost + (node->unit ? node->cost / 8 : 0);
    for (uint32_t i = 0; i < node->arity && !(node->traits & FOLDRY_TRAIT_INVARIANT); i++) {
        const NodeId operand = node->shape.operands[i];
        const Node *chosen = &dag->nodes[chosen_for(dag, operand)];
        flow += dag->nodes[operand].flow;
        if (is_mask(chosen->shape.type) && !(chosen->traits & FOLDRY_TRAIT_INVARIANT))
            flow += mask_resizing_cost(dag, chosen->shape.type.lanes, chosen->mask_bits,
                                       mask_bits_wanted(dag, node, chosen->shape.type));
    }
    return flow < MAX_FLOW ? flow : (uint32_t)MAX_FLOW;
}
