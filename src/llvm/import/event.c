#include "llvm/import/event.h"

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
    return when(importer, importer->place.is_reached, has_number(event, number),
                truth(importer, false));
}

static void observe_as(const Event *event, uint32_t number, const char *label, TermId value) {
    g_autofree char *key = g_strconcat(label, event->key, NULL);
    observe(event->importer, key, label, is_made_as(event, number), value);
}

Event event_begin(Importer *importer, const char *name, const char *abi, const char *key) {
    const Event event = {importer, name, key, importer->place.fewest_calls + 1,
                         importer->place.most_calls + 1};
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

TermId event_happens(const Event *event, const char *what) {
    return event_outcome(event, what, TYPE_BOOL, FLAG_NOUNDEF | FLAG_EVENT);
}

void event_exposes_memory(const Event *event, bool may_free) {
    for (uint32_t number = event->first; number <= event->last; number++)
        log_call(event->importer, number, is_made_as(event, number), may_free);
}

void stop_if(Importer *importer, TermId stops) {
    Place *place = &importer->place;
    importer->has_stopped =
        either_of(importer, importer->has_stopped,
                  when(importer, place->is_reached, stops, truth(importer, false)));
    place->is_reached = when(importer, stops, truth(importer, false), place->is_reached);
}

void event_end(const Event *event) {
    Graph *graph = event->importer->graph;
    Place *place = &event->importer->place;
    const Type type = graph_type(graph, place->call_count);
    place->call_count =
        ++place->fewest_calls == ++place->most_calls
            ? graph_const(graph, type, place->most_calls)
            : graph_binary(graph, OP_ADD, place->call_count, graph_const(graph, type, 1));
}
