#include "llvm/import/unroll.h"

#include "llvm/import/event.h"
#include "llvm/import/locals.h"

#include <string.h>

// A trip that is sure to follow the last costs no branch, so so many count as one.
enum { SURE_TRIPS = 8 };

struct Unrolling {
    Importer *importer;
    const Outline *outline;
    FlowNode header;
    bool must_progress;
    GPtrArray *results;
    GArray *exits;
    gsize outer_trips; // the length of their text
    uint32_t spent;    // of the bound, in sure trips

    // As the last trip began:
    Arrival start;
    GArray *dead_locals;
    guint log_length;
    uint32_t choice_count;
};

Unrolling *unrolling_new(Importer *importer, const Outline *outline, FlowNode header) {
    Unrolling *loop = g_new(Unrolling, 1);
    *loop = (Unrolling){.importer = importer,
                        .outline = outline,
                        .header = header,
                        .must_progress =
                            loop_must_progress(outline, header, importer->side == SIDE_TARGET),
                        .results = loop_results(outline, header),
                        .exits = arrivals_new(),
                        .outer_trips = importer->trips->len};
    return loop;
}

void unrolling_free(Unrolling *loop) {
    g_ptr_array_unref(loop->results);
    g_array_unref(loop->exits);
    arrival_clear(&loop->start);
    g_clear_pointer(&loop->dead_locals, g_array_unref);
    g_free(loop);
}

// The last trip chose nothing and changed nothing, so each of the next will do as it did.
static bool is_endless(const Unrolling *loop, const Arrival *arrival) {
    const Importer *importer = loop->importer;
    bool repeats = importer->choice_count == loop->choice_count &&
                   arrival->place.most_calls == loop->start.place.most_calls &&
                   locals_are_as_before(importer, loop->outline, loop->header, loop->dead_locals);
    for (guint i = loop->log_length; i < importer->log->len; i++)
        repeats &= !g_array_index(importer->log, Entry, i).writes &&
                   !g_array_index(importer->log, Entry, i).resets &&
                   !g_array_index(importer->log, Entry, i).number;
    for (guint i = 0; i < arrival->values->len; i++) {
        const Fields *now = &g_array_index(arrival->values, Fields, i);
        repeats &= memcmp(now->at, g_array_index(loop->start.values, Fields, i).at,
                          now->count * sizeof(TermId)) == 0;
    }
    return repeats;
}

static void never_end(const Unrolling *loop) {
    Importer *importer = loop->importer;
    if (loop->must_progress)
        require(importer, truth(importer, false));
    else
        observe(importer, "endless", "whether a loop never ends", importer->place.is_reached,
                truth(importer, true));
    stop_if(importer, truth(importer, true));
}

bool unrolling_goes_on(Unrolling *loop, const Arrival *arrival, uint32_t trip) {
    Importer *importer = loop->importer;
    Pair *pair = importer->interface->pair;
    importer->place = arrival->place;
    if (trip > 0 && is_endless(loop, arrival)) {
        never_end(loop);
        return false;
    }
    if (trip > 0)
        loop->spent += arrival->place.is_reached == loop->start.place.is_reached ? 1 : SURE_TRIPS;
    if (loop->spent > pair->bound * SURE_TRIPS) {
        pair_pass_bound(pair, importer->side, arrival->place.is_reached);
        stop_if(importer, truth(importer, true));
        return false;
    }
    arrival_clear(&loop->start);
    loop->start = (Arrival){arrival->place, g_array_copy(arrival->values)};
    g_clear_pointer(&loop->dead_locals, g_array_unref);
    loop->dead_locals = locals_dead(importer, loop->outline, loop->header);
    loop->log_length = importer->log->len;
    loop->choice_count = importer->choice_count;
    g_string_append_printf(g_string_truncate(importer->trips, loop->outer_trips), "%s%u",
                           loop->outer_trips ? "." : " in trip ", trip + 1);
    return true;
}

void unrolling_exit(Unrolling *loop, Place place) {
    const Arrival exit = {place, g_array_new(FALSE, TRUE, sizeof(Fields))};
    for (guint i = 0; i < loop->results->len; i++) {
        const Fields *value = g_hash_table_lookup(loop->importer->values, loop->results->pdata[i]);
        g_array_append_vals(exit.values, value ? value : &(Fields){0}, 1);
    }
    g_array_append_val(loop->exits, exit);
}

void unrolling_end(Unrolling *loop) {
    Importer *importer = loop->importer;
    g_auto(Arrival) exit = {0};
    g_string_truncate(importer->trips, loop->outer_trips);
    if (!arrivals_merge(importer, loop->exits, &exit))
        return;
    for (guint i = 0; i < loop->results->len; i++) {
        g_hash_table_insert(importer->values, loop->results->pdata[i],
                            g_memdup2(&g_array_index(exit.values, Fields, i), sizeof(Fields)));
        name_by_trip(importer, loop->results->pdata[i]);
    }
}
