// The log of accesses: what a load finds, and what callers and callees see.
#include "llvm/import/contents.h"

static Type plane_type(const Importer *importer, Plane plane, uint32_t size) {
    return type_vector(size, plane == PLANE_DATA      ? 8
                             : plane == PLANE_WRITTEN ? 1
                                                      : address_type(importer).bits);
}

TermId all_of(const Importer *importer, uint32_t size, bool value) {
    return graph_const(importer->graph, type_vector(size, 1), value);
}

TermId lay_over(Importer *importer, TermId below, const Entry *read, const Entry *above,
                TermId bytes) {
    return bytes_overlay(importer->graph, below, bytes, above->enabled,
                         distance_from(importer, above->at, read->at));
}

// The place in `list` of the entry for these bytes and this call, or the length.
static guint find_stretch(const GArray *list, const Entry *access, uint32_t number) {
    for (guint i = 0; i < list->len; i++) {
        const Entry *known = &g_array_index(list, Entry, i);
        if (known->at.base == access->at.base && known->at.offset == access->at.offset &&
            known->size == access->size && known->number == number)
            return i;
    }
    return list->len;
}

// The same, but it is added if need be.
static guint place_in(Importer *importer, GArray *list, const Entry *access, uint32_t number) {
    if (find_stretch(list, access, number) < list->len)
        return find_stretch(list, access, number);
    const Entry stretch = {.at = {NO_TERM, access->at.base, access->at.offset, 0},
                           .size = access->size,
                           .enabled = all_of(importer, access->size, true),
                           .number = number,
                           .name = g_string_chunk_insert(importer->interface->names, access->name)};
    return g_array_append_val(list, stretch)->len - 1;
}

// What the caller left there or, with a number, that call.
static TermId found_bytes(Importer *importer, const Entry *access, Plane plane, uint32_t number) {
    if (plane == PLANE_WRITTEN)
        return all_of(importer, access->size, false);
    GArray *stretches = importer->interface->stretches_read;
    TermId bytes = NO_TERM;
    for (guint i = place_in(importer, stretches, access, number) + 1; i-- > 0;) {
        const Entry stretch = g_array_index(stretches, Entry, i);
        if (stretch.number != number)
            continue;
        g_autofree char *key = g_strdup_printf("bytes %u %u", i, plane);
        g_autofree char *name =
            number ? g_strdup_printf("the bytes at %s after call %u", stretch.name, number)
                   : g_strdup_printf("the bytes at %s", stretch.name);
        const TermId own = shared_input(importer, key, plane == PLANE_DATA ? name : NULL,
                                        plane_type(importer, plane, stretch.size),
                                        plane == PLANE_DATA ? 0 : FLAG_NOUNDEF);
        bytes = bytes == NO_TERM ? own : lay_over(importer, bytes, access, &stretch, own);
    }
    return bytes;
}

TermId stretch_on_entry(Importer *importer, const Entry *stretch) {
    return found_bytes(importer, stretch, PLANE_DATA, 0);
}

static TermId first_bytes(Importer *importer, const Entry *access, Plane plane) {
    Graph *graph = importer->graph;
    const Region *region = region_at(importer, access->at);
    if (!region)
        return found_bytes(importer, access, plane, 0);
    return region->constant ? constant_bytes(importer, region->constant, access, plane)
                            : graph_leaf(graph, plane == PLANE_DATA ? OP_UNDEF : OP_POISON,
                                         plane_type(importer, plane, access->size), 0);
}

static TermId read_before(Importer *importer, const Entry *access, Plane plane, guint end) {
    const Region *region = region_at(importer, access->at);
    const TermId first = first_bytes(importer, access, plane);
    TermId bytes = first;
    for (guint i = 0; i < end; i++) {
        const Entry *entry = &g_array_index(importer->log, Entry, i);
        if (entry->number && !region)
            bytes = when(importer, entry->enabled,
                         found_bytes(importer, access, plane, entry->number), bytes);
        else if (entry->number || region_at(importer, entry->at) != region)
            continue;
        else if (entry->size == 0)
            bytes = when(importer, entry->enabled, first, bytes);
        else if (entry->writes && !entries_are_apart(entry, access))
            bytes = lay_over(importer, bytes, access, entry, entry->planes[plane]);
    }
    return bytes;
}

TermId access_read(Importer *importer, const Entry *access, Plane plane) {
    const TermId bytes = read_before(importer, access, plane, importer->log->len);
    const Region *region = region_at(importer, access->at);
    return region && !region->constant
               ? when(importer, region->is_dead,
                      graph_leaf(importer->graph, OP_POISON, graph_type(importer->graph, bytes), 0),
                      bytes)
               : bytes;
}

void access_write(Importer *importer, Entry access, TermId bytes, TermId provenance) {
    Graph *graph = importer->graph;
    access.planes[PLANE_DATA] = bytes;
    access.planes[PLANE_WRITTEN] = all_of(importer, access.size, true);
    access.planes[PLANE_PROVENANCE] =
        provenance != NO_TERM
            ? provenance
            : graph_leaf(graph, OP_POISON, plane_type(importer, PLANE_PROVENANCE, access.size), 0);
    g_array_append_val(importer->log, access);
    if (region_at(importer, access.at))
        return;
    importer->interface->writes_pointers |= provenance != NO_TERM;
    place_in(importer, importer->interface->stretches_written, &access, 0);
}

void log_call(Importer *importer, uint32_t number, TermId is_made, bool may_free) {
    g_array_append_vals(importer->log,
                        &(Entry){.number = number, .enabled = is_made, .may_free = may_free}, 1);
}

// ---- What is seen

static char *observation_key(guint index, Plane plane, uint32_t call) {
    return g_strdup_printf("memory %u %u %u", index, plane, call);
}

guint stretch_observation(const Interface *interface, guint index) {
    g_autofree char *key = observation_key(index, PLANE_DATA, 0);
    return GPOINTER_TO_UINT(g_hash_table_lookup(interface->observations, key));
}

// With no call, on return.
static void observe_stretch(Importer *importer, guint index, Plane plane, const Entry *call,
                            guint end) {
    static const char *const SUBJECTS[] = {"the memory", "whether a byte is written",
                                           "the provenance of the memory"};
    Graph *graph = importer->graph;
    const Entry stretch = g_array_index(importer->interface->stretches_written, Entry, index);
    TermId bytes = read_before(importer, &stretch, plane, end);
    if (plane == PLANE_PROVENANCE)
        bytes = graph_unary(
            graph, OP_BITCAST,
            (Type){TYPE_POINTER, address_type(importer).bits, (uint16_t)stretch.size}, bytes);
    g_autofree char *key = observation_key(index, plane, call ? call->number : 0);
    g_autofree char *label = call ? g_strdup_printf("%s at %s before call %u", SUBJECTS[plane],
                                                    stretch.name, call->number)
                                  : g_strdup_printf("%s at %s", SUBJECTS[plane], stretch.name);
    observe(importer, key, label, call ? call->enabled : importer->place.is_reached, bytes);
}

static void observe_plane(Importer *importer, Plane plane) {
    for (guint end = 0; end <= importer->log->len; end++) {
        const Entry *call =
            end < importer->log->len ? &g_array_index(importer->log, Entry, end) : NULL;
        for (guint i = 0;
             (!call || call->number) && i < importer->interface->stretches_written->len; i++)
            observe_stretch(importer, i, plane, call, end);
    }
}

// The target may leave out a write, but not add one. It may lose a provenance, which is then a
// difference of pointers and no poison.
static void loosen(Importer *importer, Plane plane, TermId values[SIDE_COUNT]) {
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, values[SIDE_SOURCE]);
    if (values[SIDE_SOURCE] == values[SIDE_TARGET])
        return;
    if (plane == PLANE_WRITTEN)
        values[SIDE_SOURCE] =
            graph_select(graph, values[SIDE_SOURCE], graph_leaf(graph, OP_POISON, type, 0),
                         graph_const(graph, type, 0));
    if (plane == PLANE_PROVENANCE)
        values[SIDE_TARGET] = or_zero(importer, values[SIDE_TARGET]);
}

void observe_memory(Importer *source, Importer *target) {
    GArray *observations = source->interface->pair->observations;
    for (Plane plane = 0;
         plane < (source->interface->writes_pointers ? PLANE_COUNT : PLANE_PROVENANCE); plane++) {
        const guint first = observations->len;
        observe_plane(source, plane);
        observe_plane(target, plane);
        for (guint i = first; i < observations->len; i++)
            loosen(source, plane, g_array_index(observations, Observation, i).values);
    }
}
