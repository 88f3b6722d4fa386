/* Selection by cost. The block is imported, each node is explored for alternatives, a cover is
 * chosen, and the host builds what differs.
 *
 * Each alternative refines its node, by a proved rule or a law, and each operation preserves
 * refinement of its operands. So any choice of alternatives refines the block. The one exception is
 * an accumulator in fewer lanes, which keeps only their sum: the host has said that no more is
 * read. */
#include "cover.h"
#include "explore.h"
#include "import.h"
#include "lanes.h"
#include "order.h"
#include "pieces.h"

enum { RECENT_RULES = 32 };

typedef struct {
    Dag *dag;
    const Import *root; /* that is being replaced */
    uint32_t noticed[RECENT_RULES];
    uint32_t noticed_count;
    int is_trial;
} Export;

/* Whether the host's instruction can stay. One that it reads is replaced under it, if need be. */
static int stays(const Dag *dag, NodeId id) {
    const Node *node = &dag->nodes[id];
    if (order_built(dag, node, node) > 0 || order_changes_in(dag, node))
        return 0;
    for (uint32_t i = 0; i < node->arity && node->shape.opcode != FOLDRY_OP_SHUFFLE; i++) {
        const NodeId operand = node->shape.operands[i];
        if (!dag->nodes[operand].origin && !(dag->nodes[operand].traits & FOLDRY_TRAIT_INVARIANT) &&
            (dag->nodes[operand].choice != 0 || !stays(dag, operand)))
            return 0;
    }
    return 1;
}

/* Once for each root, as one rule may build several of its instructions. */
static void notice_rule(Export *work, uint32_t rule) {
    const Dag *dag = work->dag;
    for (uint32_t i = 0; i < work->noticed_count && i < RECENT_RULES; i++)
        if (work->noticed[i] == rule)
            return;
    if (rule == NO_RULE || !dag->block->notice || work->is_trial)
        return;
    work->noticed[work->noticed_count++ % RECENT_RULES] = rule;
    dag->block->notice(dag->host->context, rule, work->root->value);
}

static void notice_rules(Export *work, NodeId id) {
    const Dag *dag = work->dag;
    const NodeId chosen = chosen_for(dag, id);
    while (id != chosen) {
        const Alternative *step = alternative_at(dag, id, 0);
        while (step->node != chosen)
            step++;
        notice_rule(work, step->rule);
        id = step->via;
    }
}

static FoldryValue *own_value(const Dag *dag, Node *node) {
    return &node->built[order_built(dag, node, node)];
}

/* Of a node that is built. */
static FoldryValue in_order(const Dag *dag, Node *node, uint32_t order) {
    if (!has_feature(FEATURE_VECTORS) || node->built[order])
        return node->built[order];
    const uint32_t own = order_built(dag, node, node);
    int32_t lanes[MAX_ORDERED_LANES];
    FoldryInstruction shuffle;
    instruction_start(&shuffle, FOLDRY_OP_SHUFFLE, node->shape.type);
    shuffle.traits = node->traits & FOLDRY_TRAIT_INVARIANT;
    shuffle.operand_count = 1;
    if (dag->block->is_scalable) {
        shuffle.operands[0] = in_order(dag, node, own < order ? order - 1 : order + 1);
        shuffle.first_lane = order_register_lanes(dag, node);
        shuffle.lane_step = own < order ? (int32_t)order : -1 - (int32_t)order;
    } else {
        order_shuffle(dag, node, own, order, lanes);
        shuffle.operands[0] = *own_value(dag, node);
        shuffle.lanes = lanes;
    }
    return node->built[order] = dag->host->build(dag->host->context, &shuffle);
}

static FoldryValue build_node(const Dag *dag, const Node *node) {
    const Shape *shape = &node->shape;
    if (shape->opcode == FOLDRY_OP_CONSTANT)
        return dag->host->constant(dag->host->context, shape->type, shape->detail);
    FoldryInstruction instruction;
    instruction_start(&instruction,
                      is_slice(shape->opcode) ? (uint32_t)FOLDRY_OP_SLICE : shape->opcode,
                      shape->type);
    instruction.flags = shape->flags;
    instruction.traits = order_changes_in(dag, node) ? (uint32_t)FOLDRY_TRAIT_DEALT
                                                     : node->traits & FOLDRY_TRAIT_INVARIANT;
    if (shape->opcode >= FOLDRY_OP_MACHINE)
        instruction.rule_type = rule_type_of(shape);
    if (is_slice(shape->opcode)) {
        instruction.first_lane = slice_of(shape).first;
        instruction.lane_step = slice_of(shape).step;
    }
    for (uint32_t i = 0; i < node->arity; i++) {
        Node *operand = &dag->nodes[chosen_for(dag, shape->operands[i])];
        instruction.operands[instruction.operand_count++] =
            in_order(dag, operand, order_built(dag, node, operand));
    }
    return dag->host->build(dag->host->context, &instruction);
}

static int is_at_hand(const Export *work, NodeId id) {
    Node *node = &work->dag->nodes[id];
    FoldryValue *value = own_value(work->dag, node);
    if (!*value && node->origin && node->position < work->root->position && stays(work->dag, id)) {
        *value = node->origin;
        node->is_kept = 1;
    }
    return *value != 0;
}

/* Operands first. The stack holds a path, which is no longer than there are nodes. A host that
 * keeps to registers gets pieces afterwards, so its nodes are only ticked off. */
static void build_choice(Export *work, NodeId root) {
    Dag *dag = work->dag;
    uint32_t depth = 0;
    if (!is_at_hand(work, chosen_for(dag, root)))
        dag->stack[depth++] = chosen_for(dag, root);
    while (depth > 0) {
        Node *node = &dag->nodes[dag->stack[depth - 1]];
        uint32_t next = 0;
        while (next < node->arity && is_at_hand(work, chosen_for(dag, node->shape.operands[next])))
            next++;
        if (next < node->arity) {
            dag->stack[depth++] = chosen_for(dag, node->shape.operands[next]);
            continue;
        }
        for (uint32_t i = 0; i < node->arity; i++)
            if (!dag->nodes[node->shape.operands[i]].origin)
                notice_rules(work, node->shape.operands[i]);
        notice_rule(work, node->made_by);
        if (order_changes_in(dag, node))
            notice_rule(work, dag->tables[HEADER_LAWS] + LAW_ORDERS);
        *own_value(dag, node) = keeps_to_registers(dag) ? 1 : build_node(dag, node);
        depth--;
    }
}

/* Returns 0 if it cannot be cut into pieces. */
static int export_root(Dag *dag, const Import *root, int is_trial) {
    const FoldryBlock *block = dag->block;
    Export work;
    work.dag = dag;
    work.root = root;
    work.noticed_count = 0;
    work.is_trial = is_trial;
    notice_rules(&work, root->node);
    if (!is_trial)
        block->place(dag->host->context, root->value);
    build_choice(&work, root->node);
    const NodeId piece = keeps_to_registers(dag) ? piece_for(dag, root->node) : NO_ID;
    if (is_trial)
        return piece != NO_ID;
    block->replace(dag->host->context, root->value,
                   keeps_to_registers(dag)
                       ? piece_build(dag, piece)
                       : in_order(dag, &dag->nodes[chosen_for(dag, root->node)], 0));
    return 1;
}

/* A trial builds nothing, and only tells whether all can be cut into pieces. */
static size_t export_block(Dag *dag, int is_trial) {
    const FoldryHost *host = dag->host;
    size_t replaced = 0;
    for (const Import *root = dag->imports; root < dag->imports + dag->import_count; root++) {
        const Node *node = &dag->nodes[root->node];
        const Alternative *chosen = alternative_at(dag, root->node, node->choice);
        if (root->position == 0 || node->users == 0 ||
            (node->choice == 0 && stays(dag, root->node)))
            continue;
        if (node->choice > 0 && chosen->rule != NO_RULE && host->allows &&
            !host->allows(host->context, chosen->rule))
            break;
        if (!export_root(dag, root, is_trial))
            return 0;
        replaced++;
    }
    return replaced;
}

size_t foldry_scratch_size(size_t count) {
    return dag_scratch_size(count);
}

/* Exploring takes all the nodes that it gets, and pieces need some too. */
static int find_choices(Dag *dag, const uint32_t *tables, const FoldryHost *host,
                        const FoldryBlock *block) {
    if (!foldry_tables_are_readable(tables) || !dag_start(dag, tables, host, block))
        return 0;
    const uint32_t spare = keeps_to_registers(dag) ? dag->node_capacity / 4 : 0;
    dag->node_capacity -= spare;
    const int has_choices = import_block(dag) && explore_block(dag);
    dag->node_capacity += spare;
    return has_choices;
}

static int can_be_cut(Dag *dag) {
    const size_t count = export_block(dag, 1);
    for (uint32_t i = 0; i < dag->closed_count; i++)
        dag->nodes[dag->order[i]].built[0] = 0;
    return count > 0;
}

size_t foldry_select(const uint32_t *tables, const FoldryHost *host, const FoldryBlock *block) {
    Dag dag;
    int64_t cost = 0;
    return find_choices(&dag, tables, host, block) && cover_block(&dag, &cost) &&
                   (!keeps_to_registers(&dag) || can_be_cut(&dag))
               ? export_block(&dag, 0)
               : 0;
}

uint32_t foldry_estimate(const uint32_t *tables, const FoldryHost *host, const FoldryBlock *block) {
    Dag dag;
    int64_t cost = UINT32_MAX;
    if (find_choices(&dag, tables, host, block))
        cover_block(&dag, &cost);
    return cost < UINT32_MAX ? (uint32_t)cost : UINT32_MAX;
}
