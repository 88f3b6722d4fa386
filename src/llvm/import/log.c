// The log of accesses, and what a load finds in it.
#include "llvm/import/contents.h"

#include "ir/value.h"
#include "llvm/import/linkage.h"
#include "llvm/import/locals.h"
#include "llvm/import/pairing.h"
#include "llvm/import/reach.h"

// A read through a copy of any size is two reads, one of where that came from.
enum { MAX_STEPS = 1 << 23 };
// Of bytes. The target may load a vector as another type, and a lemma then stops at its bytes.
enum { LEAST_VECTOR_SIZE = 16 };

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

bool entry_holds(const Importer *importer, const Entry *whole, const Entry *part) {
    const uint64_t depth =
        (part->at.offset - whole->at.offset) & (uint64_t)bits_mask(address_type(importer).bits);
    return whole->at.root == part->at.root && whole->at.base == part->at.base &&
           whole->size >= part->size && depth <= whole->size - part->size;
}

// For each byte that is read, whether it is among so many from `start`.
static TermId bytes_within(Importer *importer, const Entry *read, Location start, TermId length) {
    Graph *graph = importer->graph;
    const Type type = type_vector(read->size, address_type(importer).bits);
    const TermId depths =
        graph_binary(graph, OP_ADD, graph_leaf(graph, OP_LANE, type, 0),
                     graph_unary(graph, OP_SPREAD, type, distance_from(importer, start, read->at)));
    return graph_binary(graph, OP_ULT, depths, graph_unary(graph, OP_SPREAD, type, length));
}

static TermId where(const Importer *importer, TermId lanes, TermId if_on, TermId if_off) {
    return graph_is_const(importer->graph, lanes, 1)   ? if_on
           : graph_is_const(importer->graph, lanes, 0) ? if_off
                                                       : when(importer, lanes, if_on, if_off);
}

// ---- What was there before

// The place in `list` of the entry for these bytes and this event, which is added if need be. Only
// a region's has a root.
static guint place_in(Importer *importer, GArray *list, const Entry *access, uint32_t number) {
    const TermId root = region_at(importer, access->at) ? access->at.root : NO_TERM;
    for (guint i = 0; i < list->len; i++) {
        const Entry *known = &g_array_index(list, Entry, i);
        if (known->at.base == access->at.base && known->at.offset == access->at.offset &&
            known->size == access->size && known->number == number && known->at.root == root)
            return i;
    }
    const Entry stretch = {.at = {root, access->at.base, access->at.offset, 0},
                           .size = access->size,
                           .enabled = all_of(importer, access->size, true),
                           .number = number,
                           .name = g_string_chunk_insert(importer->interface->names, access->name)};
    return g_array_append_val(list, stretch)->len - 1;
}

static TermId bytes_of_stretch(Importer *importer, guint index, Plane plane) {
    Entry *stretch = &g_array_index(importer->interface->stretches_read, Entry, index);
    if (stretch->planes[plane])
        return stretch->planes[plane];
    g_autofree char *key = g_strdup_printf("bytes %u %u", index, plane);
    g_autofree char *name = stretch->number ? g_strdup_printf("the bytes at %s after call %u",
                                                              stretch->name, stretch->number)
                                            : g_strdup_printf("the bytes at %s", stretch->name);
    const TermId bytes = shared_input(importer, key, plane == PLANE_DATA ? name : NULL,
                                      plane_type(importer, plane, stretch->size),
                                      plane == PLANE_DATA ? 0 : FLAG_NOUNDEF);
    if (plane == PLANE_PROVENANCE)
        g_array_append_vals(importer->interface->foreign, &(Foreign){bytes, stretch->number == 0},
                            1);
    return stretch->planes[plane] = bytes;
}

// What the caller left there or, with a number, that event.
static TermId found_bytes(Importer *importer, const Entry *access, Plane plane, uint32_t number) {
    if (plane == PLANE_WRITTEN)
        return all_of(importer, access->size, false);
    GArray *stretches = importer->interface->stretches_read;
    const guint own = place_in(importer, stretches, access, number);
    TermId bytes = bytes_of_stretch(importer, own, plane);
    for (guint i = own; i-- > 0;) {
        const Entry *stretch = &g_array_index(stretches, Entry, i);
        if (stretch->number == number &&
            stretch->at.root == g_array_index(stretches, Entry, own).at.root)
            bytes =
                lay_over(importer, bytes, access, stretch, bytes_of_stretch(importer, i, plane));
    }
    return bytes;
}

TermId stretch_on_entry(Importer *importer, const Entry *stretch) {
    return found_bytes(importer, stretch, PLANE_DATA, 0);
}

// Any byte of a fresh local may be written.
static TermId fresh_bytes(const Importer *importer, Plane plane, uint32_t size) {
    return plane == PLANE_WRITTEN
               ? all_of(importer, size, true)
               : graph_leaf(importer->graph, plane == PLANE_DATA ? OP_UNDEF : OP_POISON,
                            plane_type(importer, plane, size), 0);
}

static TermId first_bytes(Importer *importer, const Entry *access, Plane plane) {
    const Region *region = region_at(importer, access->at);
    if (region && region->constant)
        return constant_bytes(importer, region->constant, access, plane);
    return region || local_of(importer, access->origin) ? fresh_bytes(importer, plane, access->size)
                                                        : found_bytes(importer, access, plane, 0);
}

// ---- Which entries bear on a read

static bool is_private(const Importer *importer, LLVMValueRef origin) {
    const Local *local = local_of(importer, origin);
    return local && local->has_escaped[importer->side] == importer->interface->paths.never;
}

// Whether the function has made it.
static bool is_new_object(const Importer *importer, LLVMValueRef origin) {
    return LLVMIsAAllocaInst(origin) || (LLVMIsAArgument(origin) && local_of(importer, origin)) ||
           (LLVMIsACallInst(origin) && g_ptr_array_find(importer->blocks, origin, NULL));
}

bool are_other_objects(const Importer *importer, LLVMValueRef a, LLVMValueRef b) {
    if (!a || !b || a == b)
        return false;
    if (is_new_object(importer, b) && !is_new_object(importer, a))
        return are_other_objects(importer, b, a);
    if (is_new_object(importer, a))
        return is_new_object(importer, b) || LLVMIsAArgument(b) || LLVMIsAGlobalValue(b) ||
               is_private(importer, a);
    return LLVMIsAGlobalVariable(a) && LLVMIsAGlobalVariable(b) && !globals_may_be_one(a, b);
}

static bool may_overwrite(const Importer *importer, const Entry *entry, const Entry *read) {
    return !are_other_objects(importer, entry->origin, read->origin) &&
           (entry->resets || !entries_are_apart(entry, read));
}

static bool loop_may_change(const Importer *importer, const Entry *loop, const Entry *read) {
    const Region *region = region_at(importer, read->at);
    if (!loop->loop_writes || (loop->has_events && !region && !is_private(importer, read->origin)))
        return true;
    for (guint i = 0; i < loop->loop_writes->len; i++) {
        const Entry *write = &g_array_index(loop->loop_writes, Entry, i);
        const Local *local = local_of(importer, write->origin);
        const bool is_in_region = local && local->is_region;
        if (region ? is_in_region && local->root == read->at.root
                   : !is_in_region && may_overwrite(importer, write, read))
            return true;
    }
    return false;
}

static bool bears_on(const Importer *importer, const Entry *entry, const Entry *read) {
    if (read->origin && LLVMIsAGlobalVariable(read->origin) && LLVMIsGlobalConstant(read->origin))
        return false;
    if (entry->number)
        return entry->is_loop ? loop_may_change(importer, entry, read)
                              : !region_at(importer, read->at) &&
                                    reach_may_change(importer, entry->reach, read->origin);
    return (entry->writes || entry->resets || entry->only_claims) &&
           region_at(importer, entry->at) == region_at(importer, read->at) &&
           may_overwrite(importer, entry, read);
}

TermId bytes_hidden(Importer *importer, const Entry *read, uint32_t number, Path known) {
    const Interface *interface = importer->interface;
    const Local *own =
        read->origin ? local_of(importer, read->origin) : local_at(importer, read->at.root);
    TermId is_hidden = all_of(importer, read->size, false);
    for (guint i = 0; i < interface->locals->len && (own || !read->origin); i++) {
        const Local *local = interface->locals->pdata[i];
        if (own ? local != own : local->is_region || local->root == NO_TERM)
            continue;
        const TermId every_byte = all_of(importer, read->size, true);
        const Path path =
            path_given(&interface->paths, local_is_hidden(importer, local, number), known);
        if (path != interface->paths.never)
            is_hidden =
                when(importer, path,
                     own ? every_byte
                         : where(importer,
                                 bytes_within(importer, read, locate(importer, local->root),
                                              graph_const(importer->graph, address_type(importer),
                                                          local->size)),
                                 every_byte, is_hidden),
                     is_hidden);
    }
    return is_hidden;
}

// ---- Reading

// A loop may change a local on one side that is dead on the other.
static TermId bytes_spared(Importer *importer, const Entry *event, const Entry *read, Path known) {
    if (event->is_loop)
        return all_of(importer, read->size, false);
    const TermId is_hidden = bytes_hidden(importer, read, event->number, known);
    return graph_is_const(importer->graph, is_hidden, 1)
               ? is_hidden
               : where(importer, bytes_unchanged(importer, event->reach, read),
                       all_of(importer, read->size, true), is_hidden);
}

// Where the copy took the bytes that `read` finds.
static Entry copied_from(Importer *importer, const Entry *copy, const Entry *read) {
    Entry from = g_array_index(importer->log, Entry, copy->copied - 1);
    const Value gap = {importer->graph, distance_from(importer, copy->at, read->at)};
    const Term known = graph_term(importer->graph, gap.id);
    if (known.op == OP_CONST)
        from.at.offset += (uint64_t)known.imm;
    else
        from.at.base = plus((Value){gap.graph, from.at.base}, gap).id;
    from.at.zeros = 0;
    from.size = read->size;
    return from;
}

static TermId bytes_after(Importer *importer, const Entry *entry, const Entry *read, Plane plane,
                          Path known, TermId below) {
    Graph *graph = importer->graph;
    const Paths *paths = &importer->interface->paths;
    const Path is_run = path_given(paths, entry->path, known);
    const Path both = path_and(paths, entry->path, known);
    if (is_run == paths->never || (entry->only_claims && plane != PLANE_WRITTEN))
        return below;
    if (entry->number) {
        const TermId is_hidden = bytes_spared(importer, entry, read, both);
        return graph_is_const(graph, is_hidden, 1)
                   ? below
                   : when(importer, is_run,
                          where(importer, is_hidden, below,
                                found_bytes(importer, read, plane, entry->number)),
                          below);
    }
    if (!entry->is_range) {
        const Entry store = {.at = entry->at,
                             .enabled = when(importer, is_run, entry->lanes_on,
                                             all_of(importer, entry->size, false))};
        return lay_over(importer, below, read, &store, entry->planes[plane]);
    }
    const Entry from = entry->copied ? copied_from(importer, entry, read) : *read;
    const TermId above =
        entry->resets ? fresh_bytes(importer, plane, read->size)
        : entry->copied && plane != PLANE_WRITTEN
            ? read_before(importer, &from, plane, entry->copied - 1, both)
            : graph_unary(graph, OP_SPREAD, graph_type(graph, below), entry->planes[plane]);
    const bool covers = entry->resets && local_of(importer, entry->origin) &&
                        (entry->origin == read->origin || region_at(importer, read->at));
    return when(importer, is_run,
                covers ? above
                       : where(importer, bytes_within(importer, read, entry->at, entry->length),
                               above, below),
                below);
}

// Whether nothing before this entry shows through it.
static bool hides_all(Importer *importer, const Entry *entry, const Entry *read, Path known) {
    return entry->number && path_implies(&importer->interface->paths, known, entry->path) &&
           bears_on(importer, entry, read) &&
           graph_is_const(importer->graph, bytes_spared(importer, entry, read, known), 0);
}

TermId read_before(Importer *importer, const Entry *read, Plane plane, guint end, Path known) {
    guint start = end;
    while (start > 0 &&
           !hides_all(importer, &g_array_index(importer->log, Entry, start - 1), read, known))
        start--;
    TermId bytes = start > 0 ? found_bytes(importer, read, plane,
                                           g_array_index(importer->log, Entry, start - 1).number)
                             : first_bytes(importer, read, plane);
    importer->step_count += end - start;
    if (importer->step_count > MAX_STEPS)
        refuse(importer, "so many accesses that may overlap");
    for (guint i = start; i < end && !is_refused(importer); i++) {
        const Entry *entry = &g_array_index(importer->log, Entry, i);
        if ((!entry->joined || entry->joined > end) && bears_on(importer, entry, read))
            bytes = bytes_after(importer, entry, read, plane, known, bytes);
    }
    return bytes;
}

Entry as_in_source(Importer *importer, const Entry *access) {
    const GArray *log = importer->interface->source_log;
    Entry whole = *access;
    for (guint i = 0; importer->interface->pairing && importer->side == SIDE_TARGET && i < log->len;
         i++) {
        const Entry *own = &g_array_index(log, Entry, i);
        if (own->writes != access->writes || !entry_holds(importer, own, access) ||
            path_and(&importer->interface->paths, own->path, access->path) ==
                importer->interface->paths.never)
            continue;
        whole.at = own->at;
        whole.size = own->size;
        if (own->size == access->size)
            break;
    }
    return whole;
}

TermId part_of_bytes(Importer *importer, const Entry *part, const Entry *whole, TermId bytes) {
    Type type = graph_type(importer->graph, bytes);
    type.lanes = (uint16_t)part->size;
    return lay_over(importer, graph_leaf(importer->graph, OP_POISON, type, 0), part,
                    &(Entry){.at = whole->at, .enabled = all_of(importer, whole->size, true)},
                    bytes);
}

TermId access_read(Importer *importer, const Entry *access, Plane plane) {
    const Entry whole = as_in_source(importer, access);
    const TermId all = read_before(importer, &whole, plane, importer->log->len, access->path);
    if (importer->interface->pairing && importer->side == SIDE_TARGET &&
        whole.size >= LEAST_VECTOR_SIZE)
        g_hash_table_add(importer->interface->pairing->lemmas.excerpts.loads,
                         GUINT_TO_POINTER(all));
    TermId bytes = part_of_bytes(importer, access, &whole, all);
    if (access->unreadable)
        bytes = where(importer, access->unreadable,
                      graph_leaf(importer->graph, OP_POISON, graph_type(importer->graph, bytes), 0),
                      bytes);
    return when(importer, is_in_local(importer, access->at, true),
                graph_leaf(importer->graph, OP_POISON, graph_type(importer->graph, bytes), 0),
                bytes);
}

TermId access_forwarded(Importer *importer, const Entry *access, Type type) {
    const Paths *paths = &importer->interface->paths;
    if (access->is_masked || access->unreadable ||
        is_in_local(importer, access->at, true) != paths->never)
        return NO_TERM;
    for (guint i = importer->log->len; i-- > 0;) {
        const Entry *entry = &g_array_index(importer->log, Entry, i);
        const Path is_run = path_given(paths, entry->path, access->path);
        if (is_run == paths->never || !bears_on(importer, entry, access))
            continue;
        if (entry->number || entry->is_range || entry->at.base != access->at.base)
            return NO_TERM;
        const uint64_t mask = (uint64_t)bits_mask(address_type(importer).bits);
        const uint64_t gap = (access->at.offset - entry->at.offset) & mask;
        if (gap >= entry->size && (-gap & mask) >= access->size)
            continue;
        return gap == 0 && is_run == paths->always && entry->has_value &&
                       type_equal(type, graph_type(importer->graph, entry->value))
                   ? entry->value
                   : NO_TERM;
    }
    return NO_TERM;
}

// ---- Writing

// One byte at any address stands for all that a range holds.
static void add_write(Importer *importer, Entry entry) {
    Interface *interface = importer->interface;
    Entry seen = entry;
    if (entry.is_range)
        seen = (Entry){.at = {entry.at.root,
                              shared_input(importer, "any address", "some address",
                                           address_type(importer), FLAG_NOUNDEF),
                              0, 0},
                       .size = 1,
                       .name = "some address"};
    if (!region_at(importer, entry.at) || interface->pairing)
        entry.stretch = 1 + place_in(importer, interface->stretches_written, &seen, 0);
    g_array_append_val(importer->log, entry);
}

void access_write(Importer *importer, Entry access, TermId bytes, TermId provenance) {
    access.planes[PLANE_DATA] = bytes;
    access.planes[PLANE_WRITTEN] = all_of(importer, access.size, true);
    access.planes[PLANE_PROVENANCE] =
        provenance != NO_TERM ? provenance : fresh_bytes(importer, PLANE_PROVENANCE, access.size);
    add_write(importer, access);
    if (!region_at(importer, access.at) || importer->interface->pairing)
        importer->interface->writes_pointers |= provenance != NO_TERM || access.copied;
}

void log_fill(Importer *importer, Location at, LLVMValueRef pointer, TermId length, TermId byte) {
    access_write(importer,
                 (Entry){.at = at,
                         .path = here(importer),
                         .origin = origin_of(pointer),
                         .is_range = true,
                         .resets = byte == NO_TERM,
                         .writes = byte != NO_TERM,
                         .length = length},
                 byte, NO_TERM);
}

void log_reset(Importer *importer, Location at, uint64_t size, LLVMValueRef alloca) {
    add_write(importer,
              (Entry){.at = at,
                      .path = here(importer),
                      .resets = true,
                      .is_range = true,
                      .length = graph_const(importer->graph, address_type(importer), size),
                      .origin = alloca});
}

static void log_event(Importer *importer, Entry event) {
    event.path = path_where(&importer->interface->paths, event.enabled);
    locals_meet_event(importer, event.number, event.path, event.is_loop);
    g_array_append_val(importer->log, event);
}

void log_call(Importer *importer, uint32_t number, TermId is_made, bool may_free) {
    log_event(importer, (Entry){.number = number, .enabled = is_made, .may_free = may_free});
}

void log_loop(Importer *importer, uint32_t number, const GArray *writes, bool has_events) {
    log_event(importer, (Entry){.number = number,
                                .enabled = importer->place.is_reached,
                                .may_free = has_events,
                                .is_loop = true,
                                .has_events = has_events,
                                .loop_writes = writes});
}
