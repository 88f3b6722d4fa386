#include "llvm/import/arrivals.h"

void arrival_clear(Arrival *arrival) {
    g_clear_pointer(&arrival->values, g_array_unref);
}

GArray *arrivals_new(void) {
    GArray *arrivals = g_array_new(FALSE, FALSE, sizeof(Arrival));
    g_array_set_clear_func(arrivals, (GDestroyNotify)arrival_clear);
    return arrivals;
}

static int by_path(const void *a, const void *b) {
    const Path first = ((const Arrival *)a)->place.is_reached;
    const Path second = ((const Arrival *)b)->place.is_reached;
    return (first > second) - (first < second);
}

static void join(Importer *importer, const Arrival *one, Arrival *others) {
    const Paths *paths = &importer->interface->paths;
    const Place *place = &one->place;
    const Path either = path_or(paths, place->is_reached, others->place.is_reached);
    const Path is_taken = path_given(paths, place->is_reached, either);
    others->place =
        (Place){either, when(importer, is_taken, place->call_count, others->place.call_count),
                MIN(place->fewest_calls, others->place.fewest_calls),
                MAX(place->most_calls, others->place.most_calls)};
    for (guint i = 0; i < one->values->len; i++) {
        const Fields own = g_array_index(one->values, Fields, i);
        Fields *value = &g_array_index(others->values, Fields, i);
        if (own.count > 0)
            *value = value->count > 0 ? fields_when(importer, is_taken, own, *value) : own;
    }
}

// In the order of their paths, so that the selects do not depend on the order of blocks or edges.
bool arrivals_merge(Importer *importer, GArray *arrivals, Arrival *merged) {
    if (arrivals->len == 0)
        return false;
    g_array_sort(arrivals, by_path);
    Arrival *first = &g_array_index(arrivals, Arrival, 0);
    *merged = (Arrival){first->place, g_steal_pointer(&first->values)};
    for (guint i = 1; i < arrivals->len; i++)
        join(importer, &first[i], merged);
    g_array_set_size(arrivals, 0);
    return true;
}
