// What callees and the caller see of memory: each stretch that either side has written since the
// last of them looked.
#include "llvm/import/locals.h"
#include "llvm/import/reach.h"

static char *observation_key(guint index, Plane plane, uint32_t number) {
    return g_strdup_printf("memory %u %u %u", index, plane, number);
}

guint stretch_observation(const Interface *interface, guint index) {
    g_autofree char *key = observation_key(index, PLANE_DATA, 0);
    return GPOINTER_TO_UINT(g_hash_table_lookup(interface->observations, key));
}

// The entry at that place if it is an event, and past the last the return, which has no number.
static bool onlooker_at(const Importer *importer, guint end, Entry *onlooker) {
    *onlooker = end < importer->log->len
                    ? g_array_index(importer->log, Entry, end)
                    : (Entry){.enabled = importer->place.is_reached, .path = here(importer)};
    return end == importer->log->len || onlooker->number;
}

static gpointer sight_key(uint32_t number, guint stretch) {
    return GSIZE_TO_POINTER((size_t)number << 16 | stretch);
}

// A region is compared only from trip to trip of a loop, and only if both sides have it.
static bool is_seen_by(Importer *importer, const Entry *write, const Entry *onlooker, Path path) {
    const Local *local = local_of(importer, write->origin);
    const Paths *paths = &importer->interface->paths;
    if (local && local->is_region &&
        !(onlooker->is_loop && local->allocas[SIDE_SOURCE] && local->allocas[SIDE_TARGET]))
        return false;
    return !local || !path_implies(paths, path, local_is_hidden(importer, local, onlooker->number));
}

static void find_sights(Importer *importer, guint end, const Entry *onlooker, GHashTable *sights) {
    const Interface *interface = importer->interface;
    // Machine code is replayed with all of its memory.
    const bool sees_all = interface->is_concrete && !onlooker->number;
    const Entry *last = NULL; // that has surely looked
    for (guint i = end; i-- > 0;) {
        const Entry *entry = &g_array_index(importer->log, Entry, i);
        if (entry->number && !last && !sees_all && (!entry->reach || entry->reach->sees_all) &&
            path_implies(&interface->paths, onlooker->path, entry->path))
            last = entry;
        if (last && interface->locals->len == 0)
            return;
        const Path both = path_and(&interface->paths, entry->path, onlooker->path);
        if (!entry->stretch || (both == interface->paths.never && !sees_all) ||
            !is_seen_by(importer, entry, onlooker, both))
            continue;
        const Entry *stretch =
            &g_array_index(interface->stretches_written, Entry, entry->stretch - 1);
        if (!last || (region_at(importer, entry->at) && !last->is_loop) ||
            !graph_is_const(importer->graph,
                            bytes_hidden(importer,
                                         entry->origin && !entry->resets ? entry : stretch,
                                         last->number, both),
                            0))
            g_hash_table_add(sights, sight_key(onlooker->number, entry->stretch - 1));
    }
}

static void observe_stretch(Importer *importer, guint index, Plane plane, const Entry *onlooker,
                            guint end) {
    static const char *const SUBJECTS[] = {"the memory", "whether a byte is written",
                                           "the provenance of the memory"};
    Graph *graph = importer->graph;
    const Entry stretch = g_array_index(importer->interface->stretches_written, Entry, index);
    if (stretch.at.root != NO_TERM && (plane == PLANE_WRITTEN || !region_at(importer, stretch.at)))
        return;
    TermId bytes = read_before(importer, &stretch, plane, end, onlooker->path);
    const TermId hidden[] = {bytes_hidden(importer, &stretch, onlooker->number, onlooker->path),
                             bytes_unseen(importer, onlooker->reach, &stretch)};
    for (size_t i = 0; i < G_N_ELEMENTS(hidden); i++) {
        const TermId zero = graph_const(graph, graph_type(graph, bytes), 0);
        if (!graph_is_const(graph, hidden[i], 0))
            bytes = graph_is_const(graph, hidden[i], 1)
                        ? zero
                        : graph_select(graph, hidden[i], zero, bytes);
    }
    if (plane == PLANE_PROVENANCE)
        bytes = graph_unary(
            graph, OP_BITCAST,
            (Type){TYPE_POINTER, address_type(importer).bits, (uint16_t)stretch.size}, bytes);
    g_autofree char *key = observation_key(index, plane, onlooker->number);
    g_autofree char *label =
        onlooker->is_loop  ? g_strdup_printf("%s at %s in a loop", SUBJECTS[plane], stretch.name)
        : onlooker->number ? g_strdup_printf("%s at %s before call %u", SUBJECTS[plane],
                                             stretch.name, onlooker->number)
                           : g_strdup_printf("%s at %s", SUBJECTS[plane], stretch.name);
    observe(importer, key, label, onlooker->enabled, bytes);
}

static void observe_plane(Importer *importer, Plane plane, GHashTable *sights) {
    Entry onlooker;
    for (guint end = 0; end <= importer->log->len && !is_refused(importer); end++) {
        if (!onlooker_at(importer, end, &onlooker))
            continue;
        for (guint i = 0; i < importer->interface->stretches_written->len; i++)
            if (g_hash_table_contains(sights, sight_key(onlooker.number, i)))
                observe_stretch(importer, i, plane, &onlooker, end);
        check_effort(importer);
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
    Importer *const sides[] = {source, target};
    GArray *observations = source->interface->pair->observations;
    g_autoptr(GHashTable) sights = g_hash_table_new(NULL, NULL);
    Entry onlooker;
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (guint end = 0; end <= sides[side]->log->len; end++)
            if (onlooker_at(sides[side], end, &onlooker))
                find_sights(sides[side], end, &onlooker, sights);
    for (Plane plane = 0;
         plane < (source->interface->writes_pointers ? PLANE_COUNT : PLANE_PROVENANCE); plane++) {
        const guint first = observations->len;
        for (Side side = 0; side < SIDE_COUNT; side++)
            observe_plane(sides[side], plane, sights);
        for (guint i = first; i < observations->len; i++)
            loosen(source, plane, g_array_index(observations, Observation, i).values);
    }
}
