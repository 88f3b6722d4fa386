#include "enum/view.h"

#include "base/random.h"
#include "ir/copy.h"

enum { SEED = 5, TRIALS = 12 };

// The same bits in so many lanes. A scalar stays as it is.
static bool regroup(Type *type, uint32_t lanes) {
    const uint32_t size = (uint32_t)type->lanes * type->bits;
    type->kind = TYPE_INT;
    if (lanes == 0 || type->lanes == 0 || type->lanes == lanes)
        return true;
    if (type->bits == 1 || size % lanes || size / lanes > MAX_SEARCH_BITS || size == lanes)
        return false;
    *type = type_vector(lanes, size / lanes);
    return true;
}

typedef struct {
    uint32_t lanes;
    bool fits;
} Regrouping;

static TermId copy_regrouped(Copier *copier, TermId original, Term term) {
    (void)original;
    Regrouping *regrouping = copier->context;
    term.type.kind = TYPE_INT;
    if (term.op == OP_BITCAST)
        return graph_cast(copier->to, OP_BITCAST, term.type, term.operands[0]);
    if (term.op != OP_INPUT)
        return term.op == OP_FREEZE ? NO_TERM : graph_add(copier->to, term);
    const Type type = term.type;
    regrouping->fits &= regroup(&term.type, regrouping->lanes);
    return graph_cast(copier->to, OP_BITCAST, type, graph_add(copier->to, term));
}

// A predicate of HVX has a bit for each byte of a lane. NO_TERM if the value has no such lanes.
static TermId in_lanes(Graph *graph, TermId value, uint32_t lanes) {
    Type type = graph_type(graph, value);
    if (regroup(&type, lanes))
        return graph_cast(graph, OP_BITCAST, type, value);
    if (type.bits > 1 || type.lanes % lanes)
        return NO_TERM;
    const Type places = type_vector(lanes, 32);
    return graph_lookup(graph, value,
                        graph_binary(graph, OP_MUL, graph_leaf(graph, OP_LANE, places, 0),
                                     graph_const(graph, places, type.lanes / lanes)));
}

static TermId without_calls(const Target *target, Graph *graph, TermId root) {
    if (graph_has_op(graph, root, OP_CALL))
        target_expand(target, EXPAND_SOURCE, graph, graph, TYPE_T, &root, 1);
    return root;
}

// ---- Whether lanes are alike

// With `slot`, each lane has the values of that one.
static void run(const Circuit *circuit, uint64_t inputs[][MAX_SLOTS], const uint32_t *slot,
                Lane *values) {
    for (guint i = 0; i < circuit->reads->len; i++) {
        const TermId id = id_at(circuit->reads, i);
        const Read read = circuit_read(circuit, id);
        values[id].bits = inputs[read.position][slot ? *slot : read.slot];
    }
    eval_terms(circuit->graph, circuit->order, values);
}

static void draw_inputs(const Graph *graph, Random *random, uint64_t inputs[][MAX_SLOTS]) {
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        for (uint32_t slot = 0; term->op == OP_INPUT && slot < MAX_SLOTS; slot++)
            inputs[(size_t)term->imm][slot] =
                slot == 0 || term->type.lanes > 0
                    ? (uint64_t)bits_random(random, MIN(term->type.bits, MAX_SEARCH_BITS))
                    : inputs[(size_t)term->imm][0];
}

static bool treats_lanes_alike(Graph *graph, TermId result, uint32_t position_count) {
    const uint32_t slots = MIN(type_lane_count(graph_type(graph, result)), MAX_SLOTS);
    g_autoptr(Circuit) all = circuit_new(graph, program_total(graph, result), slots);
    g_autoptr(Circuit) one = circuit_new(graph, program_total(graph, result), 1);
    g_autofree Lane *together = g_new0(Lane, all->graph->count);
    g_autofree Lane *alone = g_new0(Lane, one->graph->count);
    uint64_t (*inputs)[MAX_SLOTS] = g_malloc0_n(position_count + 1UL, sizeof *inputs);
    Random random = {SEED};
    bool are_alike = true;
    for (uint32_t trial = 0; trial < TRIALS && are_alike; trial++) {
        draw_inputs(graph, &random, inputs);
        run(all, inputs, NULL, together);
        for (uint32_t slot = 0; slot < slots && are_alike; slot++) {
            run(one, inputs, &slot, alone);
            const Lane a = circuit_output(all, together, slot);
            const Lane b = circuit_output(one, alone, 0);
            are_alike = a.poison == b.poison && (a.poison || a.bits == b.bits);
        }
    }
    g_free(inputs);
    return are_alike;
}

// ---- Leaves

static void add_constant_leaf(View *view, TermId term, uint32_t position_count) {
    for (guint i = 0; i < view->leaves->len; i++)
        if (g_array_index(view->leaves, Leaf, i).term == term)
            return;
    g_array_append_vals(view->leaves,
                        &(Leaf){term, (uint16_t)(position_count + view->leaves->len), 0}, 1);
}

// The source's vectors of different constants, and for the result each lane's number and its bit.
static void add_constant_leaves(View *view, uint32_t position_count) {
    Graph *graph = view->graph;
    g_autoptr(GArray) order = graph_order(graph, &view->body, 1);
    g_autofree bool *varies = g_new0(bool, graph->count);
    for (guint i = 0; i < order->len; i++) {
        const Term term = graph_term(graph, id_at(order, i));
        bool *own = &varies[id_at(order, i)];
        *own = term.op == OP_INPUT || term.op == OP_CALL;
        for (uint8_t k = 0; k < term.arity; k++)
            *own |= varies[term.operands[k]];
        for (uint8_t k = 0; k < term.arity && *own; k++)
            if (!varies[term.operands[k]] && graph->terms[term.operands[k]].op == OP_INSERT)
                add_constant_leaf(view, term.operands[k], position_count);
    }
    const Type type = graph_type(graph, view->body);
    if (type.lanes < 2 || type.bits < CHAR_BIT || !bits_is_power(type.bits))
        return;
    const TermId lane = graph_leaf(graph, OP_LANE, type, 0);
    add_constant_leaf(view, lane, position_count);
    add_constant_leaf(
        view,
        graph_binary(graph, OP_SHL, graph_const(graph, type, 1),
                     graph_binary(graph, OP_AND, lane, graph_const(graph, type, type.bits - 1U))),
        position_count);
}

// ---- Views

static bool open_at(View *view, const Scene *scene) {
    const Target *target = scene->target;
    Regrouping regrouping = {view->lanes, true};
    view->graph = graph_new();
    view->leaves = g_array_new(FALSE, FALSE, sizeof(Leaf));
    g_autoptr(Copier) copier = copier_new(scene->graph, view->graph);
    copier->hook = copy_regrouped;
    copier->context = &regrouping;
    view->body = in_lanes(view->graph, copier_copy(copier, scene->body), view->lanes);
    const TermId result =
        in_lanes(view->graph, copier_copy(copier, scene->program.result), view->lanes);
    if (!regrouping.fits || result == NO_TERM)
        return false;
    view->source =
        (Program){without_calls(target, view->graph, result),
                  without_calls(target, view->graph, copier_copy(copier, scene->program.defined))};
    for (guint i = 0; i < scene->leaves->len; i++) {
        Leaf leaf = g_array_index(scene->leaves, Leaf, i);
        leaf.term = copier_copy(copier, leaf.term);
        Type type = graph_type(view->graph, leaf.term);
        if (!regrouping.fits)
            return false;
        if (!regroup(&type, view->lanes))
            continue;
        leaf.term =
            without_calls(target, view->graph, in_lanes(view->graph, leaf.term, view->lanes));
        g_array_append_val(view->leaves, leaf);
    }
    return true;
}

static uint32_t most_lanes(const Graph *graph, TermId body) {
    g_autoptr(GArray) order = graph_order(graph, &body, 1);
    uint32_t most = 0;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        most = MAX(most, term->type.lanes);
        most = MAX(most, term->op == OP_CALL ? term_call(term).intrinsic_at.lanes : 0);
    }
    return most;
}

// A splat does not count, nor the casts around the intrinsics of HVX.
static bool moves_lanes(const Target *target, const Graph *graph, TermId body) {
    g_autoptr(GArray) order = graph_order(graph, &body, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (term->op == OP_PICK ? term_pick(term).from > 0
                                : term->op == OP_CALL && !target_callee(target, term)->is_lanewise)
            return true;
    }
    return false;
}

static uint32_t float_bits_of(const Graph *graph, TermId body) {
    g_autoptr(GArray) order = graph_order(graph, &body, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (op_has(term->op, TRAIT_READS_FLOATS))
            return graph_type(graph, term->operands[0]).bits;
    }
    const Type result = graph_type(graph, body);
    return result.kind == TYPE_FLOAT ? result.bits : 0;
}

uint32_t views_open(View views[MAX_VIEWS], const Scene *scene) {
    const View blank = {.slots = 1,
                        .float_bits = float_bits_of(scene->graph, scene->body),
                        .result = graph_type(scene->graph, scene->body)};
    const uint32_t most = most_lanes(scene->graph, scene->body);
    uint32_t count = 0;
    for (uint32_t lanes = most; lanes > 0 && blank.result.lanes > 0 && count == 0;
         lanes = lanes % 2 ? 0 : lanes / 2) {
        *views = blank;
        views->lanes = lanes;
        count = open_at(views, scene) &&
                treats_lanes_alike(views->graph,
                                   without_calls(scene->target, views->graph, views->body),
                                   scene->position_count);
        if (count == 0)
            view_clear(views);
    }
    if (most > MAX_SLOTS || (count > 0 && !moves_lanes(scene->target, scene->graph, scene->body)))
        return count;
    views[count] = blank;
    views[count].slots = most > 1 ? 1U << g_bit_storage(most - 1) : 1;
    open_at(&views[count], scene);
    add_constant_leaves(&views[count], scene->position_count);
    return count + 1;
}

void view_clear(View *view) {
    g_clear_pointer(&view->graph, graph_free);
    g_clear_pointer(&view->leaves, g_array_unref);
}

TermId view_answer(const View *view, TermId found, uint32_t position_count) {
    Graph *graph = view->graph;
    g_autoptr(Copier) copier = copier_new(graph, graph);
    for (TermId id = 0; id < graph->count; id++)
        for (guint i = 0; graph->terms[id].op == OP_INPUT && i < view->leaves->len; i++) {
            const Leaf *leaf = &g_array_index(view->leaves, Leaf, i);
            if (leaf->position >= position_count && leaf->position == graph->terms[id].imm)
                copier_bind(copier, id, leaf->term);
        }
    const TermId answer = copier_copy(copier, found);
    const Type type = graph_type(graph, answer);
    return type.bits == 1 && type.lanes != view->result.lanes
               ? graph_unary(graph, OP_SPREAD, view->result, answer)
               : answer;
}
