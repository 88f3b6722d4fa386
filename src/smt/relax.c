#include "smt/relax.h"

#include "ir/copy.h"

enum { CUT_INSTANCE = 1, SLICE_INSTANCE = 1 << 30 }; // keep new variables apart from all others
enum { LARGE_SIZE = 40 };                            // as a tree

typedef struct {
    uint8_t sides; // a bit for each side that it is part of
    uint8_t size;  // up to LARGE_SIZE
    bool is_chosen;
} Mark;

static void mark_side(const Lowered *lowered, const Conjunct *goal, Side side, Mark *marks) {
    g_autoptr(GArray) roots = g_array_copy(lowered->conditions[side]);
    if (side == SIDE_TARGET && goal->lanes->len > 0)
        g_array_set_size(roots, 0);
    for (guint i = 0; i < goal->lanes->len; i++)
        g_array_append_vals(
            roots,
            &g_array_index(lowered->lanes, LanePair, g_array_index(goal->lanes, guint, i))
                 .values[side],
            1);
    g_autoptr(GArray) order =
        graph_order(lowered->graph, (const TermId *)(const void *)roots->data, roots->len);
    for (guint i = 0; i < order->len; i++)
        marks[id_at(order, i)].sides |= (uint8_t)(1U << side);
}

static TermId copy_with_wishes(Copier *copier, TermId holds, GArray *wishes) {
    for (guint i = 0; i < wishes->len; i++) {
        Wish *wish = &g_array_index(wishes, Wish, i);
        *wish = (Wish){copier_copy(copier, wish->term), copier_copy(copier, wish->value)};
    }
    return copier_copy(copier, holds);
}

static void cut_at(Copier *copier, TermId id) {
    copier_bind(copier, id,
                graph_leaf(copier->to, OP_INPUT, graph_type(copier->from, id),
                           imm_with_instance(id, CUT_INSTANCE)));
}

TermId goal_forget(const Lowered *lowered, const Conjunct *goal, TermId holds, GArray *wishes) {
    (void)goal;
    Graph *graph = lowered->graph;
    if (g_hash_table_size(lowered->facts) == 0)
        return holds;
    g_autoptr(GArray) order = graph_order(graph, &holds, 1);
    g_autofree bool *is_chosen = g_new0(bool, graph->count);
    g_autoptr(Copier) copier = copier_new(graph, graph);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        is_chosen[id] = term_is_our_choice(&graph->terms[id]);
        for (uint8_t k = 0; k < graph->terms[id].arity; k++)
            is_chosen[id] |= is_chosen[graph->terms[id].operands[k]];
        if (!is_chosen[id] && g_hash_table_contains(lowered->facts, GUINT_TO_POINTER(id)))
            cut_at(copier, id);
    }
    return copy_with_wishes(copier, holds, wishes);
}

TermId goal_cut(const Lowered *lowered, const Conjunct *goal, TermId holds, GArray *wishes) {
    Graph *graph = lowered->graph;
    g_autoptr(GArray) order = graph_order(graph, &holds, 1);
    if (order->len < LARGE_SIZE)
        return holds;
    g_autofree Mark *marks = g_new0(Mark, graph->count);
    for (Side side = 0; side < SIDE_COUNT; side++)
        mark_side(lowered, goal, side, marks);
    g_autoptr(Copier) copier = copier_new(graph, graph);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term term = graph_term(graph, id);
        uint32_t size = term.arity > 0;
        marks[id].is_chosen = term_is_our_choice(&term);
        for (uint8_t k = 0; k < term.arity; k++) {
            size += marks[term.operands[k]].size;
            marks[id].is_chosen |= marks[term.operands[k]].is_chosen;
        }
        marks[id].size = (uint8_t)MIN(size, LARGE_SIZE);
        if (size >= LARGE_SIZE && marks[id].sides == (1U << SIDE_COUNT) - 1 &&
            !marks[id].is_chosen && !type_is_wide(term.type))
            cut_at(copier, id);
    }
    return copy_with_wishes(copier, holds, wishes);
}

static bool is_bitwise(const Term *term, const bool *is_chosen) {
    if (term->op == OP_SELECT)
        return !is_chosen[term->operands[0]];
    return term->op == OP_THAW || (term->op >= OP_AND && term->op <= OP_XOR && !term->flags);
}

static TermId slice_term(Graph *graph, TermId id, const TermId *slices, const bool *is_chosen) {
    Term term = graph_term(graph, id);
    if (is_bitwise(&term, is_chosen)) {
        for (uint8_t k = term.op == OP_SELECT; k < term.arity; k++)
            term.operands[k] = slices[term.operands[k]];
    } else if (term.op != OP_POISON && !graph_is_const(graph, id, 0) &&
               !graph_is_const(graph, id, ~(Bits)0)) {
        term = (Term){.op = term.op == OP_CHOICE ? OP_CHOICE : OP_INPUT,
                      .imm = imm_with_instance(id, SLICE_INSTANCE),
                      .flags = term.arity == 0 ? term.flags : 0};
    }
    term.type = TYPE_BOOL;
    return graph_add(graph, term);
}

TermId goal_slice(const Lowered *lowered, const Conjunct *goal, TermId holds, GArray *wishes) {
    Graph *graph = lowered->graph;
    if (goal->lanes->len != 1)
        return holds;
    LanePair pair = g_array_index(lowered->lanes, LanePair, g_array_index(goal->lanes, guint, 0));
    const uint32_t width = graph_type(graph, pair.values[SIDE_SOURCE]).bits;
    g_autoptr(GArray) order = graph_order(graph, pair.values, SIDE_COUNT);
    g_autofree bool *is_chosen = g_new0(bool, graph->count);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        for (uint8_t k = 0; k < term->arity; k++)
            is_chosen[id] |= is_chosen[term->operands[k]];
        if (is_chosen[id] && !is_bitwise(term, is_chosen))
            return holds;
        is_chosen[id] |= term_is_our_choice(term);
    }
    if (width == 1 || !is_chosen[pair.values[SIDE_SOURCE]])
        return holds;
    g_autofree TermId *slices = g_new(TermId, graph->count);
    for (guint i = 0; i < order->len; i++)
        if (graph_type(graph, id_at(order, i)).bits == width)
            slices[id_at(order, i)] = slice_term(graph, id_at(order, i), slices, is_chosen);
    for (Side side = 0; side < SIDE_COUNT; side++)
        pair.values[side] = slices[pair.values[side]];
    g_array_index(wishes, Wish, 0) = (Wish){pair.values[SIDE_SOURCE], pair.values[SIDE_TARGET]};
    return lane_refines(graph, &pair);
}
