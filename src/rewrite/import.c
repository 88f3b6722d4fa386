#include "import.h"

#include "canonical.h"
#include "lanes.h"
#include "sums.h"

/* How far a rule may see into earlier blocks, and the count of uses that stands for any more. */
enum { MAX_EARLIER_DEPTH = 4, MANY_USES = 33 };

static Import *import_value(Dag *dag, FoldryValue value, uint32_t position, uint32_t depth,
                            Import *implied);

static uint32_t shown_arity(const FoldryView *view) {
    if (view->traits & FOLDRY_TRAIT_INVARIANT && view->opcode != FOLDRY_OP_CONCAT)
        return 0;
    if (!SEES_VECTORS)
        return view->type.lanes ? 0 : lanewise_arity(view->opcode);
    return view->opcode == FOLDRY_OP_CONCAT || view->opcode == FOLDRY_OP_SHUFFLE ? 2
           : view->opcode == FOLDRY_OP_SLICE || view->opcode == FOLDRY_OP_PAIRSUM
               ? 1
               : lanewise_arity(view->opcode);
}

/* The host has no value for what is implied. With no type, that makes a leaf of its user too. */
static NodeId import_leaf(Dag *dag, FoldryValue value, const FoldryView *view) {
    Shape shape;
    shape_start(&shape, view->opcode == FOLDRY_OP_UNDEF ? FOLDRY_OP_UNDEF : FOLDRY_OP_OPAQUE,
                view->traits & FOLDRY_TRAIT_IMPLIED ? make_type(0, 0) : view->type);
    shape.detail = value;
    const NodeId id = dag_add(dag, &shape, 0);
    if (id == NO_ID)
        return id;
    dag->nodes[id].traits = (uint8_t)(view->traits & ~(uint32_t)TRAIT_JOINED);
    dag->nodes[id].origin = value;
    if (dag->host->know && shape.type.bits > 1 && shape.type.lanes > 0)
        dag->host->know(dag->host->context, value, &dag->nodes[id].range);
    return id;
}

/* A shuffle that the back end finds hard stays as it is, with its slices for an alternative. */
static NodeId import_shuffle(Dag *dag, FoldryValue value, Shape *shape) {
    FoldryView view;
    view_inspect(dag->host, value, &view);
    const NodeId regular =
        shuffle_node(dag, shape->operands[0], shape->operands[1], view.lanes, view.type.lanes);
    if (shape_of(dag, regular)->opcode == FOLDRY_OP_INTERLEAVE)
        dag->nodes[regular].traits |= view.traits & FOLDRY_TRAIT_STORED;
    if (regular != NO_ID && shuffle_is_simple(dag, regular))
        return regular;
    shape->detail = value;
    const NodeId id = dag_add(dag, shape, 2);
    dag->nodes[id].regular = id == NO_ID ? id : regular;
    dag->nodes[id].traits = 0;
    return id;
}

static NodeId import_node(Dag *dag, FoldryValue value, const FoldryView *view, uint32_t depth) {
    if (view->opcode == FOLDRY_OP_CONSTANT)
        return dag_constant(dag, view->type, view->constant);
    const uint32_t room = dag->import_capacity - dag->import_count;
    const uint32_t arity =
        depth == 0 || (depth <= MAX_EARLIER_DEPTH && 2 * room > dag->import_capacity)
            ? shown_arity(view)
            : 0;
    Import *operands[FOLDRY_MAX_OPERANDS];
    Import implied[FOLDRY_MAX_OPERANDS];
    Shape shape;
    shape_start(&shape, view->opcode, view->type);
    shape.flags = (uint16_t)view->flags;
    for (uint32_t i = 0; i < arity; i++) {
        operands[i] = import_value(dag, view->operands[i], 0, depth + 1, &implied[i]);
        if (!operands[i])
            return NO_ID;
        shape.operands[i] = operands[i]->node;
        const FoldryType type = shape_of(dag, shape.operands[i])->type;
        /* A select may have one condition for all its lanes. */
        if (type.bits == 0 || (type.lanes == 0) != (view->type.lanes == 0))
            return import_leaf(dag, value, view);
    }
    for (uint32_t i = 0; i < arity; i++)
        operands[i]->other_uses -=
            operands[i]->other_uses > 0 && operands[i]->other_uses < MANY_USES;
    if (arity == 0)
        return import_leaf(dag, value, view);
    if (keeps_to_registers(dag) && is_carried_step(dag, &shape))
        return carried_step(dag, &shape);
    if (SEES_VECTORS && view->opcode == FOLDRY_OP_SLICE)
        return slice_node(dag, shape.operands[0], (uint32_t)view->constant, 1, view->type.lanes);
    return SEES_VECTORS && view->opcode == FOLDRY_OP_SHUFFLE ? import_shuffle(dag, value, &shape)
                                                             : canonical_node(dag, &shape, arity);
}

/* It is read again for each of its users, as each of them uses its operands. */
static Import *import_implied(Dag *dag, FoldryValue value, const FoldryView *view, uint32_t depth,
                              Import *import) {
    const NodeId first_new = dag->node_count;
    import->node = import_node(dag, value, view, depth - 1);
    import->other_uses = 0;
    if (import->node < first_new && is_cast(shape_of(dag, import->node)->opcode))
        dag->nodes[import->node].fanout++;
    return import->node == NO_ID ? NULL : import;
}

/* `implied` is where to put an operand that the host has no value for. */
static Import *import_value(Dag *dag, FoldryValue value, uint32_t position, uint32_t depth,
                            Import *implied) {
    uint32_t *bucket = &dag->import_buckets[bucket_of(dag, value)];
    for (uint32_t at = *bucket; at > 0; at = dag->imports[at - 1].next)
        if (dag->imports[at - 1].value == value)
            return &dag->imports[at - 1];
    FoldryView view;
    view_inspect(dag->host, value, &view);
    if (implied && view.traits & FOLDRY_TRAIT_IMPLIED)
        return import_implied(dag, value, &view, depth, implied);
    const NodeId id = import_node(dag, value, &view, depth);
    const Import *accumulator =
        view.accumulator && position > 0 ? import_value(dag, view.accumulator, 0, 1, NULL) : NULL;
    if (id == NO_ID || dag->import_count == dag->import_capacity)
        return NULL;
    Import *import = &dag->imports[dag->import_count];
    import->value = value;
    import->node = id;
    import->accumulator = accumulator ? accumulator->node : NO_ID;
    import->position = position;
    import->other_uses = view.use_count;
    import->is_carried = view.traits & FOLDRY_TRAIT_CARRIED;
    import->next = *bucket;
    *bucket = ++dag->import_count;
    /* What is invariant may be needed before the loop, where this value is not at hand. */
    Node *node = &dag->nodes[id];
    if (node->arity > 0 && node->traits & FOLDRY_TRAIT_INVARIANT)
        return import;
    if (node->origin && node->origin != value) {
        /* The users of a copy take its place among those of the original. */
        node->fanout += view.use_count - (view.opcode == FOLDRY_OP_SLICE && view.use_count > 0);
    } else if (node->shape.opcode != FOLDRY_OP_CONSTANT) {
        node->origin = value;
        node->position = position;
        node->fanout = view.use_count > 1 ? view.use_count : 1;
    }
    return import;
}

int import_block(Dag *dag) {
    for (uint32_t i = 0; i < dag->block->count; i++)
        if (!import_value(dag, dag->block->instructions[i], i + 1, 0, NULL))
            return 0;
    for (NodeId id = 1; id < dag->node_count; id++) {
        dag->nodes[id].is_imported = 1;
        for (uint32_t i = 0; i < 2 && is_sum(dag, id); i++) {
            const NodeId part = shape_of(dag, id)->operands[i];
            dag->nodes[part].feeds_one_sum = dag->nodes[part].fanout == 1;
        }
    }
    return 1;
}
