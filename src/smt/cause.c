#include "smt/cause.h"

static bool depends_on(const Term *term, uint8_t position, const Lane *values) {
    const Lane first = values[term->operands[0]];
    if (term->op == OP_SELECT)
        return position == 0 || (!first.poison && position == (first.bits ? 1 : 2));
    if (term->op == OP_THAW)
        return position == 0 || first.poison;
    bool has_poison = false;
    for (uint8_t i = 0; i < term->arity; i++)
        has_poison |= values[term->operands[i]].poison;
    return !has_poison || values[term->operands[position]].poison;
}

// It does not look under the scalars that `ends` marks, if that is given.
static bool *scalars_under(const Graph *graph, TermId root, const Lane *values, const bool *ends) {
    bool *marks = g_new0(bool, graph->count);
    if (root == NO_TERM)
        return marks;
    marks[root] = true;
    for (TermId id = root + 1; id-- > 0;) {
        const Term *term = &graph->terms[id];
        for (uint8_t i = 0; marks[id] && !(ends && ends[id]) && i < term->arity; i++)
            marks[term->operands[i]] |= depends_on(term, i, values);
    }
    return marks;
}

static bool *terms_read_as(const Lowered *lowered, Side side, const bool *scalars) {
    bool *marks = g_new0(bool, lowered->claim->graph->count);
    scalarizer_mark_terms(lowered->scalarizers[side], scalars, marks);
    scalarizer_mark_terms(lowered->anchors, scalars, marks);
    return marks;
}

Causes causes_find(const Lowered *lowered, const TermId roots[SIDE_COUNT], const Lane *values) {
    const Graph *graph = lowered->graph;
    Causes causes;
    g_autofree bool *is_shared = g_new(bool, graph->count);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_autofree bool *scalars = scalars_under(graph, roots[side], values, NULL);
        causes.bears[side] = terms_read_as(lowered, side, scalars);
        for (TermId id = 0; id < graph->count; id++)
            is_shared[id] = scalars[id] && (side == 0 || is_shared[id]);
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_autofree bool *scalars = scalars_under(graph, roots[side], values, is_shared);
        causes.is_own[side] = terms_read_as(lowered, side, scalars);
    }
    return causes;
}

void causes_clear(Causes *causes) {
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_free(causes->bears[side]);
        g_free(causes->is_own[side]);
    }
}
