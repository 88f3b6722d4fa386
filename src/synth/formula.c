#include "synth/formula.h"

#include "ir/scalarize.h"

struct Formula {
    const Graph *vectors; // only while it is made
    Graph *graph;
    GArray *roots; // the result's lanes, and then the condition's
    uint32_t result_count;
    GArray *order;
    GArray *inputs;
    Lane *values;
};

static TermId read_input(void *context, TermId input, uint32_t lane) {
    const Formula *formula = context;
    const Term *term = &formula->vectors->terms[input];
    const TermId id = graph_input(formula->graph, type_lane(term->type),
                                  (uint32_t)term->imm * MAX_GROUP + lane, 0);
    g_array_append_val(formula->inputs, id);
    return id;
}

Formula *formula_new(const Target *target, const Graph *graph, TermId root, TermId condition,
                     uint32_t bits) {
    g_autoptr(Graph) vectors = graph_new();
    TermId roots[] = {root, condition};
    target_expand(target, EXPAND_MEANING, graph, vectors, type_vector(1, bits), roots,
                  condition == NO_TERM ? 1 : 2);
    Formula *formula = g_new(Formula, 1);
    *formula = (Formula){.vectors = vectors,
                         .graph = graph_new(),
                         .roots = g_array_new(FALSE, FALSE, sizeof(TermId)),
                         .inputs = g_array_new(FALSE, FALSE, sizeof(TermId))};
    g_autoptr(Scalarizer) scalarizer = scalarizer_new(
        vectors, formula->graph, (ScalarizeOptions){.read_input = read_input, .context = formula});
    scalarize_use(scalarizer, roots[0], formula->roots);
    formula->result_count = formula->roots->len;
    if (condition != NO_TERM)
        scalarize_use(scalarizer, roots[1], formula->roots);
    formula->order = graph_order(formula->graph, (const TermId *)(void *)formula->roots->data,
                                 formula->roots->len);
    formula->values = g_new0(Lane, formula->graph->count);
    return formula;
}

void formula_free(Formula *formula) {
    if (!formula)
        return;
    graph_free(formula->graph);
    g_array_unref(formula->roots);
    g_array_unref(formula->order);
    g_array_unref(formula->inputs);
    g_free(formula->values);
    g_free(formula);
}

bool formula_evaluate(Formula *formula, const Group *const *inputs, Group *result) {
    for (guint i = 0; i < formula->inputs->len; i++) {
        const TermId id = id_at(formula->inputs, i);
        const uint32_t slot = (uint32_t)formula->graph->terms[id].imm;
        formula->values[id].bits = inputs[slot / MAX_GROUP]->lanes[slot % MAX_GROUP];
    }
    eval_terms(formula->graph, formula->order, formula->values);
    *result = (Group){0};
    for (guint i = 0; i < formula->roots->len; i++) {
        const Lane lane = formula->values[id_at(formula->roots, i)];
        if (i < formula->result_count ? lane.poison : !lane_is_true(lane))
            return false;
        if (i < formula->result_count)
            result->lanes[i] = (uint64_t)lane.bits;
    }
    return true;
}
