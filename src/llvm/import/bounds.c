// What an access needs in order to be defined, and where it then is.
#include "llvm/import/memory.h"

#include "ir/value.h"

static void require_where(Importer *importer, TermId is_on, TermId condition) {
    const TermId always = graph_const(importer->graph, graph_type(importer->graph, condition), 1);
    require(importer, is_on == always ? condition : when(importer, is_on, condition, always));
}

// A lane of a mask decides whether an access is made, as the condition of a branch does.
static TermId steady_mask(Importer *importer, TermId mask) {
    const TermId anchor = anchored(importer, mask);
    if (anchor == NO_TERM || anchor == mask)
        return require_settled(importer, mask);
    require(importer, graph_binary(importer->graph, OP_EQ, anchor, mask));
    return or_zero(importer, anchor);
}

static Value low_bits(const Importer *importer, Location at, uint64_t alignment) {
    const Value base = {importer->graph, at.base};
    return bit_and(plus(base, like(base, at.offset)), like(base, alignment - 1));
}

static bool is_said_to_be_aligned(const Importer *importer, const Entry *access) {
    const GArray *aligned = importer->interface->stretches_aligned;
    for (guint i = 0; i < aligned->len; i++) {
        const Entry *known = &g_array_index(aligned, Entry, i);
        if (known->at.base == access->at.base && (known->at.zeros + 1) % access->size == 0 &&
            (known->at.offset - access->at.offset) % access->size == 0)
            return true;
    }
    return false;
}

static Location rounded(const Importer *importer, Location at, uint64_t alignment) {
    const Value excess = low_bits(importer, at, alignment);
    return (Location){
        at.root, minus(plus((Value){excess.graph, at.base}, like(excess, at.offset)), excess).id, 0,
        alignment - 1};
}

// An address that is rounded is an unknown distance from all others, which makes proofs slow. So
// where the source says that it is aligned, the target is held to that instead: false is returned.
static bool round_down(Importer *importer, Entry *access) {
    Location *at = &access->at;
    if ((at->zeros + 1) % access->size == 0) {
        at->offset -= at->offset % access->size;
        return true;
    }
    if (importer->side == SIDE_TARGET && is_said_to_be_aligned(importer, access)) {
        suppose(
            importer, is_zero(low_bits(importer, *at, access->size)).id,
            "the two differ only where an HVX access rounds its address, and that was not tried");
        return false;
    }
    *at = rounded(importer, *at, access->size);
    return true;
}

static TermId is_any_on(const Importer *importer, TermId mask) {
    const Term any = {
        .op = OP_REDUCE, .imm = OP_OR, .type = TYPE_BOOL, .arity = 1, .operands = {mask}};
    return graph_is_const(importer->graph, mask, 1)
               ? truth(importer, true)
               : graph_unary(importer->graph, OP_FACT, TYPE_BOOL, graph_add(importer->graph, any));
}

static TermId fits_vector(const Importer *importer, const Entry *access, uint32_t size) {
    const Value start = low_bits(importer, access->at, size);
    if (access->size > size || (access->at.zeros + 1) % size == 0)
        return truth(importer, access->at.offset % size + access->size <= size);
    return below(plus(start, like(start, access->size - 1)), like(start, size)).id;
}

// The source's root may be a select of the code's, and the code's may be any that holds its
// address.
static bool may_share_root(const Importer *importer, Location source, Location code) {
    return source.root == code.root || graph_term(importer->graph, code.root).op == OP_BITCAST ||
           (graph_term(importer->graph, source.root).op == OP_SELECT &&
            graph_reaches(importer->graph, source.root, code.root));
}

TermId bytes_shared(Importer *importer, const Entry *stretch, uint32_t vector_size) {
    TermId is_shared = all_of(importer, stretch->size, false);
    for (guint i = 0; i < importer->interface->source_log->len; i++) {
        Entry other = g_array_index(importer->interface->source_log, Entry, i);
        if (other.size == 0 || !may_share_root(importer, other.at, stretch->at))
            continue;
        const TermId every_byte = all_of(importer, other.size, true);
        if (vector_size)
            other.enabled =
                when(importer, fits_vector(importer, &other, vector_size),
                     when(importer, other.is_reached, every_byte, other.enabled), other.enabled);
        is_shared = lay_over(importer, is_shared, stretch, &other, every_byte);
    }
    return is_shared;
}

// Whether the read keeps within an aligned vector in which the source has an access too.
static TermId may_stray(Importer *importer, const Request *request, const Entry *access) {
    const uint32_t size = request->stray_size;
    // A read of that size fits only if it is the vector, and a known distance is far cheaper.
    const bool fills = access->size == size;
    const Entry vector = {.at = fills ? access->at : rounded(importer, access->at, size),
                          .size = size};
    const TermId is_shared = bytes_shared(importer, &vector, request->strays_by_mask ? 0 : size);
    const TermId fits =
        fills && request->rounds_down ? truth(importer, true) : fits_vector(importer, access, size);
    return when(importer, fits, is_any_on(importer, is_shared), truth(importer, false));
}

static guint calls_before(const GArray *log, guint end) {
    guint count = 0;
    for (guint i = 0; i < end; i++)
        count += g_array_index(log, Entry, i).number > 0;
    return count;
}

// Whether a store of the source vouches for the page of this aligned vector.
static TermId vouches_for(Importer *importer, const Entry *own, const Entry *vector,
                          Straying straying) {
    TermId vouches = truth(importer, false);
    if (own->size <= vector->size && (own->is_predicated || straying == STRAY_BESIDE_ANY)) {
        const Value depth = {importer->graph, distance_from(importer, vector->at, own->at)};
        vouches = when(
            importer, own->is_reached,
            or_zero(importer, below(depth, like(depth, vector->size - own->size + 1)).id), vouches);
    }
    if (straying == STRAY_NEVER)
        return vouches;
    const TermId written = lay_over(importer, all_of(importer, vector->size, false), vector, own,
                                    all_of(importer, own->size, true));
    return either_of(importer, vouches, is_any_on(importer, or_zero(importer, written)));
}

// An object is all of a piece, so the two ends speak for the rest.
static TermId is_in_writable_object(Importer *importer, const Entry *access) {
    Graph *graph = importer->graph;
    const Object object = object_at(importer, access->at, access->name);
    Value holds = bit_not((Value){graph, either_of(importer, object.is_dead, object.is_constant)});
    Location end = access->at;
    for (int i = 0; i < 2; i++, end.offset += access->size - 1)
        holds = bit_and(
            holds, (Value){graph, graph_extract(graph, bytes_inside(importer, object, end, 1), 0)});
    return or_zero(importer, holds.id);
}

TermId page_is_writable(Importer *importer, const Entry *store, Straying straying) {
    const GArray *log = importer->interface->source_log;
    const guint calls = calls_before(importer->log, importer->log->len);
    TermId is_writable = either_of(importer, is_any_on(importer, store->enabled),
                                   is_in_writable_object(importer, store));
    for (guint i = 0; i < log->len; i++) {
        const Entry own = g_array_index(log, Entry, i);
        if (!own.writes || region_at(importer, own.at) != region_at(importer, store->at))
            continue;
        // A call may unmap the page.
        if (calls_before(log, i) == calls)
            is_writable =
                either_of(importer, is_writable, vouches_for(importer, &own, store, straying));
    }
    return when(importer, store->is_reached, is_writable, truth(importer, true));
}

// These follow from the rest, but by way of all objects, where a lemma does not look.
static void state_consequences(Importer *importer, const Request *request) {
    Graph *graph = importer->graph;
    const Value address = {graph, address_of(importer, request->address)};
    if (!attribute_at(importer->function, FUNCTION_INDEX, "null_pointer_is_valid"))
        require(importer, unequal(address, like(address, 0)).id);
    if (request->size > 1) {
        const TermId end = pointer_past(importer, request->address, request->size,
                                        name_of(importer, request->pointer));
        require(importer, graph_binary(graph, OP_EQ, end, end));
    }
}

static TermId bytes_in_bounds(Importer *importer, Object object, const Entry *access) {
    const Entry whole = as_in_source(importer, access);
    return part_of_bytes(importer, access, &whole,
                         bytes_inside(importer, object, whole.at, whole.size));
}

// Each condition stands alone, so that one that both sides have needs no proof.
static void require_valid(Importer *importer, const Request *request, const Entry *access,
                          TermId mask, uint64_t alignment) {
    Graph *graph = importer->graph;
    const TermId is_on = is_any_on(importer, mask);
    const TermId anchor =
        graph_unary(graph, OP_ANCHOR, graph_type(graph, request->address), request->address);
    require_where(importer, is_on, graph_binary(graph, OP_EQ, anchor, request->address));
    if (alignment > 1)
        require_where(importer, is_on, is_zero(low_bits(importer, access->at, alignment)).id);
    // A volatile access may be to an address that is in no object.
    if (request->is_volatile)
        return;
    if (importer->interface->pairing && importer->side == SIDE_SOURCE && !access->is_masked)
        state_consequences(importer, request);
    const Object object = object_at(importer, access->at, access->name);
    const TermId strays = request->stray_size && !access->writes
                              ? may_stray(importer, request, access)
                              : truth(importer, false);
    // The caller's frame may be gone by the time that a tail call runs.
    const bool is_tail = request->instruction && LLVMIsACallInst(request->instruction) &&
                         LLVMIsTailCall(request->instruction) && !request->is_callers;
    if (!is_always_readable(importer, access))
        require_where(importer, is_on,
                      either_of(importer, strays, negation(importer, object.is_dead)));
    if (is_tail && importer->interface->has_dynamic_allocas)
        refuse(importer, "a tail call that may access a dynamic alloca");
    if (access->writes || is_tail)
        require_where(importer, is_on,
                      negation(importer, is_in_local(importer, access->at, !is_tail)));
    if (access->writes)
        require_where(importer, is_on, negation(importer, object.is_constant));
    require_where(importer, access->lanes_on,
                  when(importer, strays, all_of(importer, access->size, true),
                       bytes_in_bounds(importer, object, access)));
    if (access->is_range)
        require_where(importer, is_on, has_room(importer, object, access->at, access->length));
}

static Value length_of(const Importer *importer, const Entry *access) {
    return (Value){importer->graph,
                   access->is_range
                       ? access->length
                       : graph_const(importer->graph, address_type(importer), access->size)};
}

static void require_ranges_apart(Importer *importer, const Entry *a, const Entry *b,
                                 TermId is_excused) {
    const Value gap = {importer->graph, distance_from(importer, a->at, b->at)};
    const Value meet = bit_or(below(gap, length_of(importer, a)),
                              below(minus(like(gap, 0), gap), length_of(importer, b)));
    if ((a->is_masked && !a->is_range) || (b->is_masked && !b->is_range))
        refuse(importer, "a masked access that has to be apart from a range of any length");
    require_where(importer, is_any_on(importer, a->enabled),
                  when(importer, is_any_on(importer, b->enabled),
                       either_of(importer, is_excused, bit_not(meet).id), truth(importer, true)));
}

void require_apart(Importer *importer, const Entry *a, const Entry *b, TermId is_excused) {
    if (region_at(importer, a->at) != region_at(importer, b->at))
        return;
    if (a->is_range || b->is_range) {
        require_ranges_apart(importer, a, b, is_excused);
        return;
    }
    const TermId is_free =
        lay_over(importer, all_of(importer, a->size, true), a, b, all_of(importer, b->size, false));
    require_where(importer, a->enabled,
                  when(importer, is_excused, all_of(importer, a->size, true), is_free));
}

// An access through undef is undefined.
LLVMValueRef origin_of(LLVMValueRef pointer) {
    g_autoptr(GPtrArray) origins = pointer_origins(pointer);
    for (guint i = origins->len; i-- > 0;)
        if (LLVMIsUndef(origins->pdata[i]))
            g_ptr_array_remove_index(origins, i);
    return origins->len == 1 ? origins->pdata[0] : NULL;
}

static void note_alignment(const Importer *importer, const Entry *access, uint64_t stated) {
    const Location at = access->at;
    const bool is_stated = stated > at.zeros + 1;
    const Entry aligned = {
        .at = {NO_TERM, at.base, is_stated ? at.offset : 0, is_stated ? stated - 1 : at.zeros}};
    g_array_append_vals(importer->interface->stretches_aligned, &aligned, aligned.at.zeros > 0);
}

Entry access_begin(Importer *importer, const Request *request, bool writes) {
    Graph *graph = importer->graph;
    Entry access = {
        .at = locate(importer, request->address),
        .size = request->size,
        .is_reached = importer->place.is_reached,
        .path = here(importer),
        .origin = request->pointer && !request->is_volatile ? origin_of(request->pointer) : NULL,
        .is_range = request->is_range,
        .length = request->length,
        .writes = writes,
        .is_masked = request->mask != NO_TERM,
        .name = request->name ? request->name : name_of(importer, request->pointer)};
    if (access.at.base == NO_TERM || anchored(importer, request->address) == NO_TERM) {
        refuse(importer, "an address that depends on a freeze or a NaN");
        access.at.base = graph_const(graph, address_type(importer), 0);
    }
    const bool must_align = !request->rounds_down || !round_down(importer, &access);
    if (importer->side == SIDE_SOURCE)
        note_alignment(importer, &access, request->rounds_down ? 1 : request->alignment);
    const TermId mask =
        request->mask == NO_TERM ? all_of(importer, 1, true) : steady_mask(importer, request->mask);
    access.lanes_on = bytes_enabled(graph, mask, access.size);
    access.enabled = when(importer, importer->place.is_reached, access.lanes_on,
                          all_of(importer, access.size, false));
    require_valid(importer, request, &access, mask, must_align ? request->alignment : 1);
    if (request->instruction)
        check_limits(importer, request, &access);
    // In lockstep, check_conflicts sees to these.
    for (guint i = 0; i < importer->log->len && !importer->interface->pairing; i++) {
        const Entry *earlier = &g_array_index(importer->log, Entry, i);
        if (earlier->size > 0 && (writes || earlier->writes) && entries_are_apart(earlier, &access))
            require_apart(importer, &access, earlier, truth(importer, false));
    }
    if (!writes)
        g_array_append_val(importer->log, access);
    return access;
}
