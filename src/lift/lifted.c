#include "lift/lift.h"

static void unknown_clear(gpointer unknown) {
    g_free(((Unknown *)unknown)->name);
}

static void violation_clear(gpointer violation) {
    g_free(((Violation *)violation)->reason);
}

static bool has_feature(const Subtarget *subtarget, const char *name) {
    return name && features_have(subtarget->features, name);
}

// The general registers for which there is a feature of this name and their number.
static uint32_t registers_named(const Subtarget *subtarget, const char *prefix) {
    uint32_t registers = 0;
    for (uint32_t i = 0; prefix && i < isa_of(subtarget->target)->files[FILE_GENERAL].count; i++) {
        g_autofree char *name = g_strdup_printf("%s%u", prefix, i);
        registers |= (uint32_t)has_feature(subtarget, name) << i;
    }
    return registers;
}

static bool is_among_systems(const Subtarget *subtarget, const char *pattern) {
    return pattern && g_regex_match_simple(pattern, subtarget->triple, G_REGEX_RAW, 0);
}

static uint32_t reserved_registers(const Subtarget *subtarget) {
    const Isa *isa = isa_of(subtarget->target);
    const bool is_platforms = is_among_systems(subtarget, isa->reserving_systems);
    return registers_named(subtarget, isa->reserving_feature) | (uint32_t)is_platforms
                                                                    << isa->platform_register;
}

Lifted lifted_new(const Subtarget *subtarget, Graph *graph) {
    const Isa *isa = isa_at_vscale(isa_of(subtarget->target), subtarget->vscale);
    Lifted lifted = {.subtarget = *subtarget,
                     .isa = isa,
                     .graph = graph,
                     .has_vectors = has_feature(subtarget, isa->vector_feature) &&
                                    !has_feature(subtarget, isa->other_vectors),
                     .has_floats =
                         !isa->float_feature || has_feature(subtarget, isa->float_feature),
                     .has_strict_alignment = has_feature(subtarget, "strict-align"),
                     .reserved = reserved_registers(subtarget),
                     .preserved = registers_named(subtarget, isa->preserving_feature),
                     .stacks_variadics = is_among_systems(subtarget, isa->stacking_systems),
                     .entry.memory = NO_TERM,
                     .aligned = NO_TERM,
                     .tests = g_array_new(FALSE, FALSE, sizeof(TermId)),
                     .ending = {.is_undefined = graph_const(graph, TYPE_BOOL, 0),
                                .passes_bound = graph_const(graph, TYPE_BOOL, 0)},
                     .unknowns = g_array_new(FALSE, FALSE, sizeof(Unknown)),
                     .violations = g_array_new(FALSE, FALSE, sizeof(Violation))};
    g_array_set_clear_func(lifted.unknowns, unknown_clear);
    g_array_set_clear_func(lifted.violations, violation_clear);
    for (Register index = 0; index < isa_register_count(isa); index++) {
        g_autofree char *name = isa_register_name(isa, index);
        lifted.entry.registers[index] =
            lifted_add_unknown(&lifted, isa_file_of(isa, index)->type, "%s on entry", name);
    }
    lifted.exit = lifted.entry;
    return lifted;
}

void lifted_clear(Lifted *lifted) {
    g_clear_pointer(&lifted->tests, g_array_unref);
    g_clear_pointer(&lifted->unknowns, g_array_unref);
    g_clear_pointer(&lifted->violations, g_array_unref);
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

bool lifted_reserves(const Lifted *lifted, Register index) {
    return index < lifted->isa->files[FILE_GENERAL].count && lifted->reserved >> index & 1;
}

uint32_t lifted_preserved_size(const Lifted *lifted, Register index) {
    const RegisterFile *file = isa_file_of(lifted->isa, index);
    const uint32_t preserved =
        file->preserved | (file == &lifted->isa->files[FILE_GENERAL] ? lifted->preserved : 0);
    return preserved >> (index - file->first) & 1 ? file->preserved_size : 0;
}

bool lifted_refuse(Lifted *lifted, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!lifted->unsupported)
        lifted->unsupported = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return false;
}
