// In lockstep, stores of the target that make up one of the source are taken for that one. The two
// memories are then the same terms again.
#include "llvm/import/match.h"
#include "llvm/import/memory.h"

static bool is_plain_store(const Importer *importer, const Entry *entry) {
    return entry->writes && entry->size > 0 && !entry->is_masked && !entry->is_range &&
           importer->graph->terms[entry->planes[PLANE_PROVENANCE]].op == OP_POISON;
}

static const Entry *source_store_around(const Importer *importer, const Entry *part) {
    const GArray *log = importer->interface->source_log;
    for (guint i = 0; i < log->len; i++) {
        const Entry *own = &g_array_index(log, Entry, i);
        if (is_plain_store(importer, own) && own->path == part->path && own->size > part->size &&
            entry_holds(importer, own, part))
            return own;
    }
    return NULL;
}

// How many entries at the end of the log fill `whole` from its first byte to its last, or 0.
static guint count_parts(const Importer *importer, const Entry *whole) {
    const GArray *log = importer->log;
    const Entry *last = &g_array_index(log, Entry, log->len - 1);
    uint64_t open = whole->size;
    for (guint i = log->len; i-- > 0;) {
        const Entry *part = &g_array_index(log, Entry, i);
        const uint64_t start = part->at.offset - whole->at.offset;
        if (!is_plain_store(importer, part) || part->path != whole->path ||
            part->tag != last->tag || part->origin != last->origin ||
            !entry_holds(importer, whole, part) || start >= open || start + part->size < open)
            return 0;
        if (start == 0)
            return log->len - i;
        open = start;
    }
    return 0;
}

void join_stores_as_in_source(Importer *importer) {
    const Pairing *pairing = importer->interface->pairing;
    GArray *log = importer->log;
    if (!pairing || pairing->is_survey || importer->side == SIDE_SOURCE || is_refused(importer))
        return;
    Entry joined = g_array_index(log, Entry, log->len - 1);
    const Entry *whole = source_store_around(importer, &joined);
    const guint first = log->len - (whole ? count_parts(importer, whole) : 0);
    if (first == log->len)
        return;
    for (guint i = first; i < log->len; i++) {
        const Entry *part = &g_array_index(log, Entry, i);
        if (!target_refines(importer, whole->path,
                            part_of_bytes(importer, part, whole, whole->planes[PLANE_DATA]),
                            part->planes[PLANE_DATA], EFFORT_GOAL))
            return;
    }
    for (guint i = first; i < log->len; i++)
        g_array_index(log, Entry, i).joined = log->len + 1;
    joined.at = whole->at;
    joined.size = whole->size;
    joined.lanes_on = whole->lanes_on;
    joined.enabled = whole->enabled;
    joined.has_value = false;
    access_write(importer, joined, whole->planes[PLANE_DATA], NO_TERM);
}
