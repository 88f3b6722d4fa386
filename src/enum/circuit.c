#include "enum/circuit.h"

#include "ir/copy.h"
#include "ir/scalarize.h"

typedef struct {
    const Graph *from;
    Graph *to;
    uint32_t slots;
} Reader;

static TermId read_input(void *context, TermId input, uint32_t lane) {
    const Reader *reader = context;
    const Term *term = &reader->from->terms[input];
    return graph_input(reader->to, type_int(term->type.bits),
                       (uint32_t)term->imm | lane % reader->slots << 16, term->flags);
}

static TermId all_conditions(Scalarizer *scalarizer, Graph *scalars, TermId defined) {
    g_autoptr(GArray) conditions = g_array_new(FALSE, FALSE, sizeof(TermId));
    scalarize_conditions(scalarizer, defined, conditions);
    Program all = program_total(scalars, NO_TERM);
    for (guint i = 0; i < conditions->len; i++)
        if (i == 0 || id_at(conditions, i) != id_at(conditions, i - 1))
            program_require(scalars, &all, id_at(conditions, i));
    return all.defined;
}

Circuit *circuit_new(const Graph *graph, Program program, uint32_t slots) {
    g_autoptr(Graph) scalars = graph_new();
    Reader reader = {graph, scalars, slots};
    g_autoptr(Scalarizer) scalarizer = scalarizer_new(
        graph, scalars, (ScalarizeOptions){.read_input = read_input, .context = &reader});
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(TermId));
    const uint32_t lanes = type_lane_count(graph_type(graph, program.result));
    for (uint32_t slot = 0; slot < slots; slot++)
        g_array_append_vals(
            roots, &(TermId){scalarize_first_use(scalarizer, program.result, slot % lanes)}, 1);
    g_array_append_vals(roots, &(TermId){all_conditions(scalarizer, scalars, program.defined)}, 1);

    Circuit *circuit = g_new(Circuit, 1);
    *circuit = (Circuit){.graph = graph_new(), .reads = g_array_new(FALSE, FALSE, sizeof(TermId))};
    g_autoptr(Copier) copier = copier_new(scalars, circuit->graph);
    for (guint i = 0; i < roots->len; i++)
        g_array_index(roots, TermId, i) = copier_copy(copier, id_at(roots, i));
    circuit->order = graph_order(circuit->graph, (const TermId *)(void *)roots->data, roots->len);
    circuit->defined = id_at(roots, slots);
    circuit->outputs = g_array_ref(g_array_set_size(roots, slots));
    for (TermId id = 0; id < circuit->graph->count; id++)
        if (circuit->graph->terms[id].op == OP_INPUT)
            g_array_append_val(circuit->reads, id);
    return circuit;
}

void circuit_free(Circuit *circuit) {
    graph_free(circuit->graph);
    g_array_unref(circuit->order);
    g_array_unref(circuit->reads);
    g_array_unref(circuit->outputs);
    g_free(circuit);
}
