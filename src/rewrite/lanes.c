#include "lanes.h"

enum {
    MAX_FIELDS = 2 * FOLDRY_MAX_OPERANDS,
    MAX_PUSHED_DEPTH = 32,
    MAX_JOINED_DEPTH = 48,
    MAX_MERGES = 256,
    MAX_SHUFFLE_LANES = 1024
};

static uint32_t lane_count(const Dag *dag, NodeId id) {
    return shape_of(dag, id)->type.lanes;
}

static int32_t last_lane(uint32_t first, int32_t step, uint32_t count) {
    return (int32_t)first + step * (int32_t)(count - 1);
}

/* Only a run that begins at a multiple of its length, or a field of all lanes, is the same slice at
 * every vscale. */
static int scales(uint32_t lanes, uint32_t first, int32_t step, uint32_t count) {
    return count > 1 && (step == 1 ? divides(count, first) && first + count <= lanes
                                   : (int32_t)first < step && (uint32_t)step * count == lanes);
}

static NodeId plain_slice(Dag *dag, NodeId vector, uint32_t first, int32_t step, uint32_t count) {
    if (dag->block->is_scalable && !scales(lane_count(dag, vector), first, step, count))
        return NO_ID;
    const int is_half = step == 2 && first < 2 && 2 * count == lane_count(dag, vector);
    Shape shape;
    shape_start(&shape, is_half ? FOLDRY_OP_EVEN + first : (uint32_t)FOLDRY_OP_SLICE,
                make_type(shape_of(dag, vector)->type.bits, count));
    shape.detail = first | (uint64_t)(uint16_t)step << 16;
    shape.operands[0] = vector;
    return dag_add(dag, &shape, 1);
}

NodeId slice_node(Dag *dag, NodeId vector, uint32_t first, int32_t step, uint32_t count) {
    const Shape *shape = shape_of(dag, vector);
    const int32_t last = last_lane(first, step, count);
    const int32_t half = shape->type.lanes / 2;
    if (first == 0 && step == 1 && count == shape->type.lanes)
        return vector;
    if (last < 0 || last >= shape->type.lanes || first >= shape->type.lanes)
        return plain_slice(dag, vector, first, step, count);
    if (shape->opcode == FOLDRY_OP_CONSTANT)
        return dag_constant(dag, make_type(shape->type.bits, count), shape->detail);
    if (shape->opcode == FOLDRY_OP_CONCAT && ((int32_t)first < half) == (last < half))
        return slice_node(dag, shape->operands[last >= half],
                          last >= half ? first - (uint32_t)half : first, step, count);
    if (shape->opcode == FOLDRY_OP_INTERLEAVE && step == dag->nodes[vector].arity &&
        first < (uint32_t)step && count * (uint32_t)step == shape->type.lanes)
        return shape->operands[first];
    if (is_slice(shape->opcode) && step == 1) {
        const Slice inner = slice_of(shape);
        const int32_t start = last_lane(inner.first, inner.step, first + 1);
        if (start >= 0 && start < MAX_SHUFFLE_LANES)
            return slice_node(dag, shape->operands[0], (uint32_t)start, inner.step, count);
    }
    return plain_slice(dag, vector, first, step, count);
}

static NodeId interleave_nodes(Dag *dag, const NodeId *fields, uint32_t count) {
    if (count == 0)
        return NO_ID;
    const FoldryType type = shape_of(dag, fields[0])->type;
    Shape shape;
    shape_start(&shape, FOLDRY_OP_INTERLEAVE, make_type(type.bits, count * type.lanes));
    for (uint32_t i = 0; i < count; i++)
        shape.operands[i] = fields[i];
    return dag_add(dag, &shape, count);
}

/* ---- Reading a shuffle */

/* Every so many entries of a shuffle's mask. */
typedef struct {
    const int32_t *lanes;
    uint32_t stride;
    uint32_t count;
} Picks;

/* A lane may be poison only where the slice's is, past the end of `source`. */
static NodeId picks_as_slice(Dag *dag, NodeId source, const Picks *picks) {
    const int32_t first = picks->lanes[0];
    const int32_t step = picks->count > 1 ? picks->lanes[picks->stride] - first : 1;
    for (uint32_t i = 0; i < picks->count; i++) {
        const int32_t lane = first + step * (int32_t)i;
        if (lane < 0 || picks->lanes[(size_t)i * picks->stride] !=
                            (lane < (int32_t)lane_count(dag, source) ? lane : -1))
            return NO_ID;
    }
    return slice_node(dag, source, (uint32_t)first, step, picks->count);
}

static NodeId picks_as_halves(Dag *dag, NodeId source, const Picks *picks) {
    Picks half = *picks;
    half.count /= 2;
    const NodeId low = picks_as_slice(dag, source, &half);
    half.lanes += (size_t)half.count * half.stride;
    return low == NO_ID ? low
                        : dag_operation(dag, FOLDRY_OP_CONCAT,
                                        make_type(shape_of(dag, source)->type.bits, picks->count),
                                        low, picks_as_slice(dag, source, &half));
}

/* More fields than a store takes are first interleaved in pairs. */
static NodeId picks_as_fields(Dag *dag, NodeId source, const Picks *picks, uint32_t count) {
    NodeId fields[MAX_FIELDS];
    for (uint32_t i = 0; i < count; i++) {
        const Picks field = {picks->lanes + i, count, quotient(picks->count, count)};
        fields[i] = picks_as_slice(dag, source, &field);
        if (fields[i] == NO_ID)
            return NO_ID;
    }
    for (uint32_t i = 0; count > FOLDRY_MAX_OPERANDS && i < count / 2; i++) {
        const NodeId pair[2] = {fields[i], fields[i + count / 2]};
        fields[i] = interleave_nodes(dag, pair, 2);
    }
    return interleave_nodes(dag, fields, count > FOLDRY_MAX_OPERANDS ? count / 2 : count);
}

NodeId shuffle_node(Dag *dag, NodeId a, NodeId b, const int32_t *lanes, uint32_t count) {
    const FoldryType type = shape_of(dag, a)->type;
    if (count > MAX_SHUFFLE_LANES || 2 * type.lanes > MAX_SHUFFLE_LANES)
        return NO_ID;
    NodeId source = a;
    for (uint32_t i = 0; i < count && source == a; i++)
        if (lanes[i] >= type.lanes)
            source =
                dag_operation(dag, FOLDRY_OP_CONCAT, make_type(type.bits, 2U * type.lanes), a, b);
    const Picks picks = {lanes, 1, count};
    NodeId node = source == NO_ID ? source : picks_as_slice(dag, source, &picks);
    if (source != NO_ID && node == NO_ID && count % 2 == 0 && count >= 8)
        node = picks_as_halves(dag, source, &picks);
    for (uint32_t fields = 2; source != NO_ID && node == NO_ID && fields <= MAX_FIELDS; fields++)
        if ((fields <= FOLDRY_MAX_OPERANDS || fields % 2 == 0) && divides(fields, count) &&
            count >= 4 * fields)
            node = picks_as_fields(dag, source, &picks, fields);
    return node;
}

int shuffle_is_simple(const Dag *dag, NodeId id) {
    const Node *node = &dag->nodes[id];
    if (node->shape.opcode != FOLDRY_OP_INTERLEAVE)
        return 1;
    for (uint32_t i = 0; i < node->arity; i++) {
        const Node *field = &dag->nodes[node->shape.operands[i]];
        if (is_too_short(dag, field->shape.type.lanes, field->shape.type.bits))
            return 0;
        if (!field->origin && field->shape.opcode != FOLDRY_OP_CONSTANT &&
            (!is_slice(field->shape.opcode) || slice_of(&field->shape).step != 1))
            return 0;
    }
    return 1;
}

/* ---- Alternatives */

/* The same operation on other lanes, which is read and regrouped as the original is. */
static NodeId add_like(Dag *dag, const Shape *shape, const Node *original) {
    const NodeId first_new = dag->node_count;
    const NodeId id = dag_add(dag, shape, original->arity);
    if (id == first_new) {
        dag->nodes[id].is_imported = original->is_imported;
        dag->nodes[id].feeds_one_sum = original->feeds_one_sum;
        dag->nodes[id].fanout = original->fanout;
    }
    return id;
}

/* Takes a run of lanes from the operands instead, down to the concatenations. */
static NodeId push_slice(Dag *dag, NodeId vector, uint32_t first, uint32_t count, uint32_t depth) {
    const NodeId slice = slice_node(dag, vector, first, 1, count);
    const Shape *own = shape_of(dag, slice);
    const Node *source = &dag->nodes[own->operands[0]];
    if (!is_slice(own->opcode) || slice_of(own).step != 1 || depth == MAX_PUSHED_DEPTH ||
        slice_of(own).first + count > source->shape.type.lanes ||
        !(source->traits & TRAIT_JOINED) || !lanewise_arity(source->shape.opcode))
        return slice;
    if (dag->nodes[slice].regular == NO_ID) {
        Shape shape = source->shape;
        shape.type.lanes = (uint16_t)count;
        for (uint32_t i = 0; i < source->arity; i++)
            shape.operands[i] =
                push_slice(dag, shape.operands[i], slice_of(own).first, count, depth + 1);
        dag->nodes[slice].regular = add_like(dag, &shape, source);
    }
    return dag->nodes[slice].regular;
}

static int are_alike(const Dag *dag, const NodeId *fields, uint32_t count) {
    const Shape *first = shape_of(dag, fields[0]);
    int are = !(dag->nodes[fields[0]].traits & FOLDRY_TRAIT_INVARIANT) ||
              first->opcode == FOLDRY_OP_CONSTANT;
    for (uint32_t i = 1; i < count; i++) {
        const Shape *other = shape_of(dag, fields[i]);
        if (is_slice(first->opcode))
            are &= is_slice(other->opcode) && other->operands[0] == first->operands[0] &&
                   slice_of(other).step == slice_of(first).step &&
                   (int32_t)((slice_of(other).first - slice_of(first).first) * count) ==
                       slice_of(first).step * (int32_t)i;
        else if (lanewise_arity(first->opcode))
            are &=
                other->opcode == first->opcode && shape_of(dag, other->operands[0])->type.bits ==
                                                      shape_of(dag, first->operands[0])->type.bits;
        else
            are &= first->opcode == FOLDRY_OP_CONSTANT && fields[i] == fields[0];
    }
    return are;
}

/* Fields that are worked out alike are worked out as one, from their operands interleaved. */
static NodeId merge_fields(Dag *dag, NodeId *fields, uint32_t count, uint32_t *budget) {
    for (uint32_t i = 0; i < count; i++) {
        const Shape *field = shape_of(dag, fields[i]);
        if (is_slice(field->opcode) && slice_of(field).step == 1)
            fields[i] =
                push_slice(dag, field->operands[0], slice_of(field).first, field->type.lanes, 0);
    }
    if (*budget == 0 || !are_alike(dag, fields, count))
        return interleave_nodes(dag, fields, count);
    --*budget;
    const Node *first = &dag->nodes[fields[0]];
    Shape shape = first->shape;
    shape.type.lanes = (uint16_t)(shape.type.lanes * count);
    if (shape.opcode == FOLDRY_OP_CONSTANT)
        return dag_constant(dag, shape.type, shape.detail);
    if (is_slice(shape.opcode))
        return slice_node(
            dag, shape.operands[0], slice_of(&shape).first,
            (int32_t)(slice_of(shape_of(dag, fields[1])).first - slice_of(&shape).first),
            shape.type.lanes);
    for (uint32_t k = 0; k < first->arity; k++) {
        NodeId operands[FOLDRY_MAX_OPERANDS];
        for (uint32_t i = 0; i < count; i++) {
            operands[i] = shape_of(dag, fields[i])->operands[k];
            shape.flags &= shape_of(dag, fields[i])->flags;
        }
        shape.operands[k] = merge_fields(dag, operands, count, budget);
    }
    return add_like(dag, &shape, first);
}

/* ---- Joining halves */

static NodeId joined_at(Dag *dag, NodeId id, uint32_t depth);

static int are_halves_alike(const Dag *dag, NodeId low, NodeId high) {
    const Shape *lower = shape_of(dag, low);
    const Shape *upper = shape_of(dag, high);
    return lower->opcode == upper->opcode && shape_of(dag, lower->operands[0])->type.bits ==
                                                 shape_of(dag, upper->operands[0])->type.bits;
}

/* Halves that others read too stay as they are, and exploring them finds the joined alternative. */
static NodeId joined_operand(Dag *dag, NodeId low, NodeId high, uint32_t depth) {
    const Node *lower = &dag->nodes[low];
    const NodeId first_new = dag->node_count;
    const NodeId id =
        dag_operation(dag, FOLDRY_OP_CONCAT,
                      make_type(lower->shape.type.bits, 2U * lower->shape.type.lanes), low, high);
    if (id == first_new)
        dag->nodes[id].fanout = lower->fanout;
    const int is_shared = lower->fanout > 1 || dag->nodes[high].fanout > 1;
    return is_shared && lanewise_arity(lower->shape.opcode) > 0 && !is_cast(lower->shape.opcode)
               ? id
               : joined_at(dag, id, depth + 1);
}

static NodeId join_halves(Dag *dag, NodeId low, NodeId high, uint32_t depth) {
    const Node *lower = &dag->nodes[low];
    Shape upper = *shape_of(dag, high);
    Shape shape = lower->shape;
    shape.type.lanes = (uint16_t)(2 * shape.type.lanes);
    if (!are_halves_alike(dag, low, high) || shape.type.lanes > MAX_SHUFFLE_LANES)
        return NO_ID;
    if (shape.opcode == FOLDRY_OP_CONSTANT)
        return low == high ? dag_constant(dag, shape.type, shape.detail) : NO_ID;
    if (shape.opcode == FOLDRY_OP_SLICE) {
        const Slice run = slice_of(&lower->shape);
        return shape.operands[0] == upper.operands[0] && run.step == 1 &&
                       slice_of(&upper).step == 1 && slice_of(&upper).first == run.first + run.count
                   ? slice_node(dag, shape.operands[0], run.first, 1, shape.type.lanes)
                   : NO_ID;
    }
    if (!lanewise_arity(shape.opcode))
        return NO_ID;
    if (commutes(shape.opcode) && !are_halves_alike(dag, shape.operands[0], upper.operands[0])) {
        upper.operands[0] = upper.operands[1];
        upper.operands[1] = shape_of(dag, high)->operands[0];
    }
    shape.flags &= upper.flags;
    for (uint32_t i = 0; i < lower->arity; i++)
        shape.operands[i] = joined_operand(dag, shape.operands[i], upper.operands[i], depth);
    return add_like(dag, &shape, lower);
}

static NodeId joined_at(Dag *dag, NodeId id, uint32_t depth) {
    Node *node = &dag->nodes[id];
    if (node->shape.opcode != FOLDRY_OP_CONCAT || depth >= MAX_JOINED_DEPTH)
        return id;
    if (node->regular == NO_ID) {
        const NodeId low = joined_at(dag, node->shape.operands[0], depth + 1);
        const NodeId high = joined_at(dag, node->shape.operands[1], depth + 1);
        const NodeId whole = join_halves(dag, low, high, depth);
        node->regular = whole != NO_ID ? whole : id;
    }
    return node->regular;
}

NodeId concat_joined(Dag *dag, NodeId id) {
    return joined_at(dag, id, 0);
}

NodeId lanes_alternative(Dag *dag, NodeId id) {
    const Shape *shape = shape_of(dag, id);
    if (shape->opcode == FOLDRY_OP_INTERLEAVE) {
        Shape fields = *shape;
        uint32_t budget = MAX_MERGES;
        return merge_fields(dag, fields.operands, dag->nodes[id].arity, &budget);
    }
    if (!is_slice(shape->opcode))
        return dag->nodes[id].regular;
    const Slice slice = slice_of(shape);
    const NodeId vector = shape->operands[0];
    const uint32_t step = (uint32_t)slice.step;
    if (slice.step == 1)
        return push_slice(dag, vector, slice.first, slice.count, 0);
    if (slice.step < 2 || slice.first >= step || step * slice.count > MAX_SHUFFLE_LANES)
        return NO_ID;
    /* A load that ends in the middle of a group is padded to whole registers. */
    const uint32_t missing = step * slice.count - lane_count(dag, vector);
    if (missing > 0)
        return missing < step && dag->nodes[vector].traits & FOLDRY_TRAIT_LOADED
                   ? plain_slice(dag, plain_slice(dag, vector, 0, 1, step * slice.count),
                                 slice.first, slice.step, slice.count)
                   : NO_ID;
    if (step == 2 || step % 2)
        return NO_ID;
    const uint32_t is_odd = slice.first >= step / 2;
    return plain_slice(
        dag,
        plain_slice(dag, vector, slice.first - is_odd * step / 2, slice.step / 2, 2 * slice.count),
        is_odd, 2, slice.count);
}
