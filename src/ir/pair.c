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
                   .named = {named_values_new(), named_values_new()}};
    pair->usual = graph_const(pair->graph, TYPE_BOOL, 1);
    g_array_set_clear_func(pair->observations, observation_clear);
    return pair;
}

void pair_free(Pair *pair) {
    graph_free(pair->graph);
    g_array_unref(pair->observations);
    g_array_unref(pair->named[SIDE_SOURCE]);
    g_array_unref(pair->named[SIDE_TARGET]);
    g_free(pair->unsupported);
    g_free(pair->doubt);
    g_free(pair);
}
