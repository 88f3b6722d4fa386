#include "lift/lift.h"

#include <string.h>

static void unknown_clear(gpointer unknown) {
    g_free(((Unknown *)unknown)->name);
}

Lifted lifted_new(const Target *target, const char *features, Graph *graph) {
    const Isa *isa = isa_of(target);
    Lifted lifted = {
        .isa = isa,
        .graph = graph,
        .has_vectors =
            !isa->vector_feature ||
            class_is_enabled(&(RegisterClass){.features = isa->vector_feature}, features),
        .stack_arguments = NO_TERM,
        .aligned = NO_TERM,
        .tests = g_array_new(FALSE, FALSE, sizeof(TermId)),
        .defined = graph_const(graph, TYPE_BOOL, 1),
        .unknowns = g_array_new(FALSE, FALSE, sizeof(Unknown))};
    g_array_set_clear_func(lifted.unknowns, unknown_clear);
    if (strstr(features, "-fp-armv8"))
        lifted_refuse(&lifted, "the calling convention without fp-armv8");
    for (Register index = 0; index < isa_register_count(isa); index++) {
        g_autofree char *name = isa_register_name(isa, index);
        lifted.entry[index] = lifted.exit[index] =
            lifted_add_unknown(&lifted, isa_file_of(isa, index)->type, "%s on entry", name);
    }
    return lifted;
}

void lifted_clear(Lifted *lifted) {
    g_clear_pointer(&lifted->tests, g_array_unref);
    g_clear_pointer(&lifted->unknowns, g_array_unref);
    g_clear_pointer(&lifted->unsupported, g_free);
}

// Positions count down, and so meet none of the graph's other inputs.
TermId lifted_add_unknown(Lifted *lifted, Type type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Unknown unknown = {
        graph_input(lifted->graph, type, UINT32_MAX - lifted->unknowns->len, FLAG_NOUNDEF),
        g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(lifted->unknowns, unknown);
    return unknown.value;
}

bool lifted_refuse(Lifted *lifted, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!lifted->unsupported)
        lifted->unsupported = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}
