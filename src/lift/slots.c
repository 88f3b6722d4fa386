// The slots of the frame that hold the source's locals. A local needs one if its address is passed
// on, or if it is accessed at a place that varies: its bytes are then the world's.
//
// Assembly does not name them. A slot is guessed from an address that the two sides have in common,
// and the function is then lifted anew. Any place will do for the source, as long as the local has
// it to itself, and for as long as it can be reached.
#include "lift/lifter.h"

#include "ir/value.h"

// A slot whose area has been met.
typedef struct {
    const SourceLocal *local;
    Place start;
    Path was_allocated;
    Path is_released; // after that
} Site;

static Site *site_at(const Lifter *lifter, guint index) {
    return index < lifter->sites->len ? &g_array_index(lifter->sites, Site, index) : NULL;
}

static Place end_of(const Site *site) {
    return place_moved(site->start, (int64_t)site->local->size);
}

void slots_begin(Lifter *lifter) {
    lifter->sites = g_array_new(FALSE, FALSE, sizeof(Site));
    lifter->sampler = sampler_new(lifter->graph);
}

void slots_end(Lifter *lifter) {
    g_array_unref(lifter->sites);
    sampler_free(lifter->sampler);
}

static bool has_room(const Lifter *lifter, const Site *site) {
    const Area *area = site->start.area;
    bool has = area->alignment >= site->local->alignment &&
               site->start.offset % (int64_t)site->local->alignment == 0 &&
               area->most + end_of(site).offset <= 0;
    for (guint i = 0; site_at(lifter, i); i++)
        has &= is_at_or_above(site->start, end_of(site_at(lifter, i))) ||
               is_at_or_above(site_at(lifter, i)->start, end_of(site));
    return has;
}

void open_slots(Lifter *lifter, const Area *area) {
    const GArray *slots = lifter->lifted->slots;
    for (guint i = 0; slots && i < slots->len; i++) {
        const Slot slot = g_array_index(slots, Slot, i);
        if (slot.area != area->number)
            continue;
        const Site site = {&g_array_index(lifter->world.locals, SourceLocal, slot.local),
                           {area, slot.offset, true},
                           lifter->paths.never,
                           lifter->paths.never};
        if (!has_room(lifter, &site) || site.local->address == NO_TERM) {
            lifted_refuse(lifter->lifted, "a local that has no aligned slot of its own");
            return;
        }
        g_array_append_val(lifter->sites, site);
        lifter->world.place(lifter->world.context, slot.local,
                            add_constant(lifter->graph, area->start, (Bits)slot.offset));
    }
}

// ---- Guesses

static bool has_slot(const Lifter *lifter, uint32_t local) {
    const GArray *slots = lifter->lifted->slots;
    for (guint i = 0; i < slots->len; i++)
        if (g_array_index(slots, Slot, i).local == local)
            return true;
    return false;
}

// Where the local would have to start for the two addresses to be one. False if nowhere.
static bool start_implied(const Lifter *lifter, TermId address, const Area *area, LocalUse use,
                          int64_t *offset) {
    Graph *graph = lifter->graph;
    const SourceLocal *local = &g_array_index(lifter->world.locals, SourceLocal, use.local);
    if (local->address == NO_TERM || local->size == 0)
        return false;
    const Value depth = minus((Value){graph, address}, (Value){graph, area->start});
    const Value own = minus((Value){graph, use.address}, (Value){graph, local->address});
    return samples_distance(sample_of(lifter->sampler, own.id),
                            sample_of(lifter->sampler, depth.id), width_of(depth), offset);
}

static bool propose_slot(Lifter *lifter, TermId address, const Area *area, LocalUse use) {
    Site site = {.local = &g_array_index(lifter->world.locals, SourceLocal, use.local),
                 .start = {area, 0, true}};
    if (has_slot(lifter, use.local) ||
        !start_implied(lifter, address, area, use, &site.start.offset) || !has_room(lifter, &site))
        return false;
    g_array_append_vals(lifter->lifted->slots, &(Slot){use.local, area->number, site.start.offset},
                        1);
    lifted_refuse(lifter->lifted, "a local whose slot was not known");
    return true;
}

void note_passed_address(Lifter *lifter, TermId address, TermId meant) {
    const Place at = locate_place(lifter, address);
    const GArray *locals = lifter->world.locals;
    for (uint32_t i = 0; place_is_on_stack(at) && i < locals->len; i++)
        if (propose_slot(lifter, address, at.area, (LocalUse){i, meant}))
            return;
}

static const Site *site_by_uses(const Lifter *lifter, TermId address, const Area *area) {
    const GArray *uses = lifter->world.local_uses;
    for (guint i = 0; uses && i < uses->len; i++) {
        const LocalUse use = g_array_index(uses, LocalUse, i);
        int64_t offset = 0;
        for (guint k = 0; site_at(lifter, k); k++) {
            const Site *site = site_at(lifter, k);
            if (site->local == &g_array_index(lifter->world.locals, SourceLocal, use.local) &&
                site->start.area == area && start_implied(lifter, address, area, use, &offset) &&
                offset == site->start.offset)
                return site;
        }
    }
    return NULL;
}

// The first that has any of these bytes.
static const Site *site_among(const Lifter *lifter, Place at, uint32_t size) {
    const Site *first = NULL;
    for (guint i = 0; site_at(lifter, i); i++) {
        const Site *site = site_at(lifter, i);
        if (!is_at_or_above(at, end_of(site)) &&
            !is_at_or_above(site->start, place_moved(at, size)) &&
            (!first || site->start.offset < first->start.offset))
            first = site;
    }
    return first;
}

// The world sees to it that an access keeps within the local, so a wrong guess proves nothing.
static const Site *site_of_varying(const Lifter *lifter, TermId address, Place at) {
    const Site *site = site_by_uses(lifter, address, at.area);
    site = site ? site : site_among(lifter, at, 1);
    return site && site->start.area == at.area ? site : NULL;
}

// ---- Accesses

TermId address_in_slot(Lifter *lifter, TermId address) {
    const Place at = locate_place(lifter, address);
    const GArray *uses = lifter->world.local_uses;
    if (!site_by_uses(lifter, address, at.area))
        for (guint i = 0; uses && i < uses->len; i++)
            if (propose_slot(lifter, address, at.area, g_array_index(uses, LocalUse, i)))
                return NO_TERM;
    const Site *site = site_of_varying(lifter, address, at);
    return site ? rebased(lifter, address, site->start, site->local->address) : NO_TERM;
}

uint32_t leading_bytes(Lifter *lifter, Place at, uint32_t size, TermId *in_slot) {
    const Site *site = site_among(lifter, at, size);
    *in_slot = NO_TERM;
    if (site && site->start.area != at.area)
        lifted_refuse(lifter->lifted, "slots of the stack that may or may not overlap");
    if (!site || site->start.area != at.area)
        return size;
    if (at.offset < site->start.offset)
        return (uint32_t)(site->start.offset - at.offset);
    *in_slot =
        add_constant(lifter->graph, site->local->address, (Bits)(at.offset - site->start.offset));
    return (uint32_t)MIN(size, end_of(site).offset - at.offset);
}

Place lowest_place(const Lifter *lifter, TermId address) {
    const Place at = locate_place(lifter, address);
    const Site *site = place_is_on_stack(at) ? site_of_varying(lifter, address, at) : NULL;
    return site ? site->start : at;
}

// ---- Lifetimes

void note_stack_pointer(Lifter *lifter, Place pointer, Path path) {
    const Paths *paths = &lifter->paths;
    for (guint i = 0; site_at(lifter, i); i++) {
        Site *site = site_at(lifter, i);
        if (is_at_or_above(site->start, pointer))
            site->was_allocated = path_or(paths, site->was_allocated, path);
        else
            site->is_released =
                path_or(paths, site->is_released, path_and(paths, site->was_allocated, path));
    }
}

void check_slots_kept(Lifter *lifter, Path path) {
    for (guint i = 0; site_at(lifter, i); i++)
        if (path_and(&lifter->paths, site_at(lifter, i)->is_released, path) != lifter->paths.never)
            lifted_refuse(lifter->lifted, "an access or a call after a local's slot is released");
}

void check_slots_allocated(Lifter *lifter, const State *state) {
    const Place pointer =
        locate_place(lifter, state->registers[lifter->lifted->isa->stack_pointer]);
    check_slots_kept(lifter, state->path);
    for (guint i = 0; site_at(lifter, i); i++)
        if (!is_at_or_above(site_at(lifter, i)->start, pointer))
            lifted_refuse(lifter->lifted, "a call while a local lies below the stack pointer");
}
