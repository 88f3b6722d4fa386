#include "smt/cut.h"

#include "ir/copy.h"

enum { LARGE_SIZE = 40 }; // as a tree

typedef struct {
    uint8_t sides; // a bit for each side that it is part of
    uint8_t size;  // up to LARGE_SIZE
    bool is_chosen;
} Mark;

static void mark_side(const Lowered *lowered, const Goal *goal, Side side, Mark *marks) {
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

TermId goal_cut(const Lowered *lowered, const Goal *goal, TermId holds, GArray *wishes) {
    Graph *graph = lowered->graph;
    g_autofree Mark *marks = g_new0(Mark, graph->count);
    for (Side side = 0; side < SIDE_COUNT; side++)
        mark_side(lowered, goal, side, marks);
    g_autoptr(GArray) order = graph_order(graph, &holds, 1);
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
            copier_bind(copier, id,
                        graph_leaf(graph, OP_INPUT, term.type, imm_with_instance(id, 1)));
    }
    for (guint i = 0; i < wishes->len; i++) {
        Wish *wish = &g_array_index(wishes, Wish, i);
        *wish = (Wish){copier_copy(copier, wish->term), copier_copy(copier, wish->value)};
    }
    return copier_copy(copier, holds);
}
