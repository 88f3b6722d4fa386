#include "lift/lifter.h"

void violate(Lifter *lifter, Path path, const char *format, ...) {
    GArray *violations = lifter->lifted->violations;
    if (path == lifter->paths.never)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (guint i = 0; i < violations->len; i++) {
        Violation *known = &g_array_index(violations, Violation, i);
        if (g_str_equal(known->reason, reason)) {
            known->condition = path_or(&lifter->paths, known->condition, path);
            return;
        }
    }
    const Violation violation = {path, g_steal_pointer(&reason)};
    g_array_append_val(violations, violation);
}

TermId packet_address(Lifter *lifter, const Packet *packet) {
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(lifter->packet_addresses, packet, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const TermId address = lifted_add_unknown(lifter->lifted, isa_word(lifter->lifted->isa),
                                              "the address of an instruction");
    g_hash_table_insert(lifter->packet_addresses, (gpointer)packet, GUINT_TO_POINTER(address));
    return address;
}

TermId restated(const Lifter *lifter, TermId value) {
    const World *world = &lifter->world;
    return world->restate ? world->restate(world->context, lifter->path, value) : value;
}

Path restated_path(const Lifter *lifter, TermId condition) {
    const World *world = &lifter->world;
    return world->restate_branch ? world->restate_branch(world->context, lifter->path, condition)
                                 : path_where(&lifter->paths, condition);
}
