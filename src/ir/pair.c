#include "ir/pair.h"

static void observation_clear(gpointer observation) {
    g_free(((Observation *)observation)->label);
}

static void named_value_clear(gpointer named) {
    g_free(((NamedValue *)named)->name);
}

GArray *named_values_new(void) {
    GArray *values = g_array_new(FALSE, FALSE, sizeof(NamedValue));
    g_array_set_clear_func(values, named_value_clear);
    return values;
}

Pair *pair_new(void) {
    Pair *pair = g_new(Pair, 1);
    *pair = (Pair){.graph = graph_new(),
                   .observations = g_array_new(FALSE, FALSE, sizeof(Observation)),
                   .named = {named_values_new(), named_values_new()},
                   .demands = named_values_new()};
    pair->usual = graph_const(pair->graph, TYPE_BOOL, 1);
    pair->passes_bound[SIDE_SOURCE] = pair->passes_bound[SIDE_TARGET] =
        graph_const(pair->graph, TYPE_BOOL, 0);
    g_array_set_clear_func(pair->observations, observation_clear);
    return pair;
}

void pair_free(Pair *pair) {
    graph_free(pair->graph);
    g_array_unref(pair->observations);
    g_array_unref(pair->named[SIDE_SOURCE]);
    g_array_unref(pair->named[SIDE_TARGET]);
    g_array_unref(pair->demands);
    g_free(pair->unsupported);
    g_free(pair->doubt);
    g_free(pair->within_bound);
    g_free(pair);
}

void pair_pass_bound(Pair *pair, Side side, TermId condition) {
    pair->passes_bound[side] =
        graph_binary(pair->graph, OP_OR, pair->passes_bound[side], condition);
    if (!pair->within_bound)
        pair->within_bound = g_strdup_printf("it holds as long as no loop goes round more than %u "
                                             "time%s, and is not proved beyond that",
                                             pair->bound, pair->bound == 1 ? "" : "s");
}
