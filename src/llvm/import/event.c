#include "llvm/import/event.h"

#include "llvm/import/pairing.h"

// The number of calls that may have come before one call.
enum { MAX_CALL_SPREAD = 64 };

static TermId has_number(const Event *event, uint32_t number) {
    Graph *graph = event->importer->graph;
    const TermId count = event->importer->place.call_count;
    return event->first == event->last
               ? truth(event->importer, true)
               : graph_binary(graph, OP_EQ, count,
                              graph_const(graph, graph_type(graph, count), number - 1));
}

static TermId is_made_as(const Event *event, uint32_t number) {
    const Importer *importer = event->importer;
    const Paths *paths = &importer->interface->paths;
    return path_and(paths, here(importer), path_where(paths, has_number(event, number)));
}

static void observe_as(const Event *event, uint32_t number, const char *label, TermId value) {
    g_autofree char *key = g_strconcat(label, event->key, NULL);
    observe(event->importer, key, label, is_made_as(event, number), value);
}

// Where the source has an event, in a proof in lockstep.
typedef struct {
    char *key;
    Path path;
    uint32_t depth;
    bool is_taken; // by one of the target
} Site;

static void site_clear(gpointer site) {
    g_free(((Site *)site)->key);
}

GArray *sites_new(void) {
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(Site));
    g_array_set_clear_func(sites, site_clear);
    return sites;
}

// The target takes the first site of the kind that is left, on the same path if there is one.
static uint32_t site_number(Importer *importer, const char *name, const char *key) {
    GArray *sites = importer->interface->pairing->sites;
    g_autofree char *kind = g_strconcat(name, key, NULL);
    for (uint32_t round = 0; round < 2 && importer->side == SIDE_TARGET; round++) {
        for (guint i = 0; i < sites->len; i++) {
            Site *site = &g_array_index(sites, Site, i);
            if (!site->is_taken && (round > 0 || site->path == here(importer)) &&
                g_str_equal(site->key, kind)) {
                site->is_taken = true;
                return i + 1;
            }
        }
    }
    const Site site = {g_steal_pointer(&kind), here(importer), importer->place.most_calls,
                       importer->side == SIDE_TARGET};
    return g_array_append_val(sites, site)->len;
}

Event event_begin(Importer *importer, const char *name, const char *abi, const char *key) {
    Event event = {
        importer, name, key, importer->place.fewest_calls + 1, importer->place.most_calls + 1, 0};
    importer->event_count++;
    // Two runs that have the same events, each after the same one, have them in the same order.
    if (importer->interface->pairing) {
        event.first = event.last = site_number(importer, name, key);
        event.depth =
            g_array_index(importer->interface->pairing->sites, Site, event.first - 1).depth;
        event_shows(&event, "the predecessor", importer->place.call_count);
    }
    if (event.last - event.first > MAX_CALL_SPREAD)
        refuse(importer, "more than %d calls that may or may not be made", MAX_CALL_SPREAD);
    for (uint32_t number = event.first; number <= event.last; number++) {
        g_autofree char *label = g_strdup_printf("whether call %u is of %s%s%s", number, name,
                                                 *abi ? " with " : "", abi);
        observe_as(&event, number, label, truth(importer, true));
    }
    return event;
}

void event_shows(const Event *event, const char *what, TermId value) {
    for (uint32_t number = event->first; number <= event->last; number++) {
        g_autofree char *label = g_strdup_printf("%s of call %u, of %s", what, number, event->name);
        observe_as(event, number, label, value);
    }
}

TermId event_outcome(const Event *event, const char *what, Type type, uint16_t flags) {
    TermId value = NO_TERM;
    for (uint32_t number = event->first; number <= event->last; number++) {
        g_autofree char *name = g_strdup_printf("call %u, of %s, %s", number, event->name, what);
        g_autofree char *key = g_strconcat(name, event->key, NULL);
        const TermId input = shared_input(event->importer, key, name, type, flags);
        value = value == NO_TERM ? input
                                 : when(event->importer, has_number(event, number), input, value);
    }
    return value;
}

// No run has two events of one depth, so they may share an input. That keeps the diagram small
// where many arms that may not return meet again.
TermId event_happens(const Event *event, const char *what) {
    if (!event->importer->interface->pairing)
        return event_outcome(event, what, TYPE_BOOL, FLAG_NOUNDEF | FLAG_EVENT);
    g_autofree char *key = g_strdup_printf("depth %u %s", event->depth, what);
    return shared_input(event->importer, key, NULL, TYPE_BOOL, FLAG_NOUNDEF | FLAG_EVENT);
}

void event_exposes_memory(const Event *event, bool may_free) {
    for (uint32_t number = event->first; number <= event->last; number++)
        log_call(event->importer, number, is_made_as(event, number), may_free);
}

void stop_if(Importer *importer, TermId stops) {
    const Paths *paths = &importer->interface->paths;
    const Path stopped = path_and(paths, here(importer), path_where(paths, stops));
    importer->has_stopped = path_or(paths, importer->has_stopped, stopped);
    importer->place.is_reached = path_and(paths, here(importer), path_not(paths, stopped));
}

void event_end(const Event *event) {
    Graph *graph = event->importer->graph;
    Place *place = &event->importer->place;
    const Type type = graph_type(graph, place->call_count);
    place->fewest_calls++;
    place->most_calls++;
    place->call_count = event->first == event->last ? graph_const(graph, type, event->first)
                                                    : graph_binary(graph, OP_ADD, place->call_count,
                                                                   graph_const(graph, type, 1));
}
