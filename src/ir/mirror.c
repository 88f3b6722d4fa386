#include "ir/mirror.h"

enum { MAX_LOGGED_USES = 512 };

typedef struct {
    Use use;
    uint32_t times_mirrored;
} Logged;

typedef struct {
    Path shorter;
    TermId user; // that made the last use; NO_TERM at the root
    bool is_mirrored;
} Link;

struct Mirror {
    GHashTable *logs;   // (term, lane) to an array of Logged
    GArray *links;      // by path
    bool *is_in_source; // NULL while the target is expanded
};

Mirror *mirror_new(void) {
    Mirror *mirror = g_new0(Mirror, 1);
    mirror->logs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    mirror->links = g_array_new(FALSE, TRUE, sizeof(Link));
    mirror_new_path(mirror, 0, NO_TERM);
    return mirror;
}

void mirror_free(Mirror *mirror) {
    g_hash_table_unref(mirror->logs);
    g_array_unref(mirror->links);
    g_free(mirror->is_in_source);
    g_free(mirror);
}

Path mirror_new_path(Mirror *mirror, Path shorter, TermId user) {
    return g_array_append_vals(mirror->links, &(Link){shorter, user, false}, 1)->len - 1;
}

void mirror_turn(Mirror *mirror, const Graph *graph, const GArray *source) {
    mirror->is_in_source = g_new0(bool, graph->count);
    for (guint i = 0; i < source->len; i++)
        mirror->is_in_source[id_at(source, i)] = true;
}

static gpointer key_of(TermId term, uint32_t lane) {
    return GSIZE_TO_POINTER((size_t)term * MAX_LANES + lane);
}

// A use under a term that the source has too is mirrored along with that term. The rest are taken
// in turn, those of the same occasion first.
static uint64_t misfit(const Mirror *mirror, const Logged *logged, Use use) {
    const Link *links = &g_array_index(mirror->links, Link, 0);
    const Link last = links[logged->use.path];
    const bool has_shared_user = last.user != NO_TERM && mirror->is_in_source[last.user];
    Path above = last.shorter;
    while (above && !links[above].is_mirrored)
        above = links[above].shorter;
    return (uint64_t)(logged->use.occasion != use.occasion) << 34 |
           (uint64_t)has_shared_user << 33 | (uint64_t)(above != 0) << 32 | logged->times_mirrored;
}

Path mirror_use(Mirror *mirror, Use use) {
    GArray *log = g_hash_table_lookup(mirror->logs, key_of(use.term, use.lane));
    if (!mirror->is_in_source) {
        if (!log) {
            log = g_array_new(FALSE, FALSE, sizeof(Logged));
            g_hash_table_insert(mirror->logs, key_of(use.term, use.lane), log);
        }
        if (log->len < MAX_LOGGED_USES)
            g_array_append_vals(log, &(Logged){use, 0}, 1);
        return use.path;
    }
    if (!log)
        return use.path;
    Logged *best = &g_array_index(log, Logged, 0);
    for (guint i = 1; i < log->len; i++)
        if (misfit(mirror, &g_array_index(log, Logged, i), use) < misfit(mirror, best, use))
            best = &g_array_index(log, Logged, i);
    // Its operands may have been used on this occasion, even if it has not.
    if (best->use.occasion != use.occasion && !use.is_leaf)
        return use.path;
    best->times_mirrored++;
    g_array_index(mirror->links, Link, best->use.path).is_mirrored = true;
    return best->use.path;
}

Path mirror_first_path(const Mirror *mirror, TermId term, uint32_t lane) {
    const GArray *log = g_hash_table_lookup(mirror->logs, key_of(term, lane));
    return log ? g_array_index(log, Logged, 0).use.path : 0;
}
