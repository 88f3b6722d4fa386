// The memory that a function has to itself: its stack frame, its constant pools, and that for its
// results; and the blocks into which the back end merges variables. An address in these has to be a
// known distance from the start of an area.
#include "lift/lifter.h"

#include "ir/sum.h"
#include "ir/value.h"

typedef struct {
    Place at;
    TermId value; // NO_TERM where all below the place was released
    Path path;
} Spill;

static const Area *add_area(Lifter *lifter, Area area) {
    for (guint i = 0; i < lifter->areas->len; i++)
        area.number += ((const Area *)lifter->areas->pdata[i])->kind == AREA_STACK;
    Area *added = g_memdup2(&area, sizeof area);
    g_ptr_array_add(lifter->areas, added);
    if (area.kind == AREA_STACK)
        open_slots(lifter, added);
    return added;
}

void areas_begin(Lifter *lifter) {
    const Lifted *lifted = lifter->lifted;
    lifter->areas = g_ptr_array_new_with_free_func(g_free);
    lifter->spills = g_array_new(FALSE, FALSE, sizeof(Spill));
    lifter->dispatches = g_array_new(FALSE, FALSE, sizeof(Dispatch));
    const Area *stack =
        add_area(lifter, (Area){.start = lifted->entry.registers[lifted->isa->stack_pointer],
                                .alignment = lifted->isa->stack_alignment});
    const Spill arguments = {{stack, 0, true}, lifted->entry.memory, lifter->paths.always};
    g_array_append_vals(lifter->spills, &arguments, arguments.value != NO_TERM);
    if (lifted->result_memory.size > 0)
        add_area(lifter, (Area){.kind = AREA_RESULTS,
                                .start = lifted->result_memory.start,
                                .alignment = lifted->result_memory.alignment});
}

void areas_end(Lifter *lifter) {
    g_ptr_array_unref(lifter->areas);
    g_array_unref(lifter->spills);
    g_array_unref(lifter->dispatches);
}

// ---- Addresses

Place locate_place(const Lifter *lifter, TermId address) {
    const Type word = isa_word(lifter->lifted->isa);
    Sum sum = {0};
    sum_add(&sum, lifter->graph, piece_of(lifter->graph, address, 0, word), 1);
    Place place = {NULL, (int64_t)bits_signed(sum.constant & bits_mask(word.bits), word.bits),
                   !sum.overflowed && sum.count == 1 && sum.parts[0].factor == 1};
    // So far off, it would wrap where it is compared.
    place.is_exact &= place.offset > INT32_MIN / 2 && place.offset < INT32_MAX / 2;
    for (uint32_t i = 0; i < sum.count; i++)
        for (guint k = 0; k < lifter->areas->len; k++)
            if (((const Area *)lifter->areas->pdata[k])->start == sum.parts[i].term)
                place.area = lifter->areas->pdata[k];
    return place;
}

// A restated address may be poison, which its sum would hide.
Sum depth_in(Lifter *lifter, TermId address, Place start) {
    Graph *graph = lifter->graph;
    Sum depth = {.constant = (uint64_t)-start.offset};
    sum_add(&depth, graph, address, 1);
    sum_add(&depth, graph, start.area->start, UINT64_MAX);
    if (depth.overflowed)
        lifted_refuse(lifter->lifted, "an address that is a sum of more than %d values",
                      MAX_SUMMANDS);
    if (depth.count > 0 && lifter->world.restate)
        forbid(lifter,
               path_and(&lifter->paths, lifter->path,
                        restated_path(lifter, graph_binary(graph, OP_NE, address, address))));
    return depth;
}

TermId rebased(Lifter *lifter, TermId address, Place start, TermId in_world) {
    Graph *graph = lifter->graph;
    const Sum depth = depth_in(lifter, address, start);
    const Value varying = {graph, sum_term(&depth, graph, graph_type(graph, in_world))};
    return add_constant(graph, depth.count ? plus((Value){graph, in_world}, varying).id : in_world,
                        depth.constant);
}

// The last that starts at or before that offset, or NULL. `*end` is where the next starts.
static const MergedVariable *member_at(const Lifter *lifter, const char *base, int64_t offset,
                                       int64_t *end) {
    const GArray *members = lifter->listing->members;
    const MergedVariable *found = NULL;
    *end = INT64_MAX;
    for (guint i = 0; i < members->len; i++) {
        const MergedVariable *member = &g_array_index(members, MergedVariable, i);
        if (!g_str_equal(member->base, base) || member->offset > INT32_MAX)
            continue;
        if ((int64_t)member->offset > offset)
            *end = MIN(*end, (int64_t)member->offset);
        else if (!found || member->offset > found->offset)
            found = member;
    }
    return found;
}

TermId symbol_address(Lifter *lifter, const char *symbol) {
    const TermId global = lifter->world.address_of(lifter->world.context, symbol);
    const Datum *datum = g_hash_table_lookup(lifter->listing->data, symbol);
    if (global != NO_TERM)
        return global;
    uint32_t place = 0;
    if (listing_find_label(lifter->listing, symbol, &place))
        return packet_address(lifter, listing_packet(lifter->listing, place));
    for (guint i = 0; i < lifter->areas->len; i++) {
        const Area *area = lifter->areas->pdata[i];
        if ((datum && area->datum == datum) || g_strcmp0(area->symbol, symbol) == 0)
            return area->start;
    }
    const MergedVariable *first = member_at(lifter, symbol, 0, &(int64_t){0});
    const TermId start =
        lifted_add_unknown(lifter->lifted, isa_word(lifter->lifted->isa), "%s", symbol);
    if (first)
        add_area(
            lifter,
            (Area){.kind = AREA_MERGED, .start = start, .alignment = 1, .symbol = first->base});
    else if (datum)
        add_area(lifter, (Area){.kind = AREA_POOL,
                                .start = start,
                                .alignment = datum->alignment,
                                .datum = datum});
    else
        lifted_refuse(lifter->lifted, "the address of %s", symbol);
    if (first)
        lifter->lifted->doubt =
            "the two differ unless an address in a block of merged variables is "
            "that of a variable, and that is not modelled";
    return start;
}

TermId add_constant(Graph *graph, TermId value, Bits constant) {
    const Term term = graph_term(graph, value);
    if (term.op == OP_ADD && graph->terms[term.operands[1]].op == OP_CONST)
        return add_constant(graph, term.operands[0], constant + graph->terms[term.operands[1]].imm);
    const Value base = {graph, value};
    return constant & bits_mask(term.type.bits) ? plus(base, like(base, (SignedBits)constant)).id
                                                : value;
}

static TermId realign(Lifter *lifter, Term rounded, Place from, uint32_t alignment) {
    const TermId start = graph_add(lifter->graph, rounded);
    if (!locate_place(lifter, start).area) {
        const uint32_t known = (uint32_t)from.offset | from.area->alignment | alignment;
        add_area(lifter,
                 (Area){.start = start,
                        .alignment = alignment,
                        .least = from.area->least + from.offset - (alignment - (known & -known)),
                        .most = from.area->most + from.offset});
    }
    return start;
}

// NO_TERM unless the mask keeps just low bits of the aligned address plus a constant, or all the
// rest.
static TermId mask_aligned(const Lifter *lifter, TermId address, Bits mask) {
    Graph *graph = lifter->graph;
    const Term sum = graph_term(graph, address);
    const bool adds = sum.op == OP_ADD && graph->terms[sum.operands[1]].op == OP_CONST;
    const Bits low = lifter->lifted->isa->vector_size - 1;
    const Bits kept = adds ? graph->terms[sum.operands[1]].imm & mask : 0;
    if ((adds ? sum.operands[0] : address) != lifter->lifted->aligned)
        return NO_TERM;
    return mask <= low ? graph_const(graph, sum.type, kept)
           : (mask | low) == bits_mask(sum.type.bits)
               ? add_constant(graph, lifter->lifted->aligned, kept)
               : NO_TERM;
}

// LLVM adds to an aligned address with `or`.
TermId add_address_step(Lifter *lifter, Term term) {
    Graph *graph = lifter->graph;
    const Term last = graph_term(graph, term.operands[term.arity - 1]);
    if (last.op != OP_CONST || !type_equal(term.type, isa_word(lifter->lifted->isa)))
        return graph_add_folded(graph, term);
    if (term.op == OP_ADD || term.op == OP_SUB)
        return add_constant(graph, term.operands[0], term.op == OP_ADD ? last.imm : -last.imm);
    if (term.op == OP_AND && mask_aligned(lifter, term.operands[0], last.imm) != NO_TERM)
        return mask_aligned(lifter, term.operands[0], last.imm);
    const Place from =
        term.op == OP_OR || term.op == OP_AND ? locate_place(lifter, term.operands[0]) : (Place){0};
    if (!from.area || !from.is_exact)
        return graph_add_folded(graph, term);
    const Bits alignment = -last.imm & bits_mask(term.type.bits);
    if (term.op == OP_OR && last.imm < from.area->alignment)
        return add_constant(graph, term.operands[0], last.imm & ~(Bits)from.offset);
    if (term.op == OP_AND && from.area->kind == AREA_STACK && alignment > 0 &&
        alignment <= UINT16_MAX && !(alignment & (alignment - 1)))
        return realign(lifter, term, from, (uint32_t)alignment);
    return graph_add_folded(graph, term);
}

void check_stack_pointer(Lifter *lifter, TermId pointer) {
    const Place at = locate_place(lifter, pointer);
    const uint32_t alignment = lifter->lifted->isa->stack_alignment;
    if (!place_is_on_stack(at) || !at.is_exact || at.area->alignment < alignment ||
        at.offset % alignment != 0)
        lifted_refuse(lifter->lifted, "a stack pointer that is not known, or not aligned");
}

// Each link of a chain of choices may double the accesses.
enum { MAX_CHOICE_DEPTH = 3 };

// An address that is a select of two, perhaps plus a constant.
typedef struct {
    TermId condition; // NO_TERM if it is not
    TermId arms[2];
} Choice;

static Choice choice_of(Graph *graph, TermId address) {
    const Term sum = graph_term(graph, address);
    const bool adds = sum.op == OP_ADD && graph->terms[sum.operands[1]].op == OP_CONST;
    const Bits offset = adds ? graph->terms[sum.operands[1]].imm : 0;
    const Term select = adds ? graph_term(graph, sum.operands[0]) : sum;
    Choice choice = {select.op == OP_SELECT ? select.operands[0] : NO_TERM, {0}};
    for (size_t i = 0; i < 2 && choice.condition != NO_TERM; i++) {
        choice.arms[i] = add_constant(graph, select.operands[1 + i], offset);
    }
    return choice;
}

static bool is_plainly_allocated(const Lifter *lifter, TermId address, TermId pointer) {
    const Place at = locate_place(lifter, address);
    const Place top = locate_place(lifter, pointer);
    return !place_is_on_stack(at) ||
           (top.area && top.is_exact &&
            is_at_or_above(at.is_exact ? at : lowest_place(lifter, address), top));
}

static bool is_each_allocated(const Lifter *lifter, TermId address, TermId pointer,
                              uint32_t depth) {
    const Choice choice = choice_of(lifter->graph, address);
    if (choice.condition == NO_TERM || depth == MAX_CHOICE_DEPTH)
        return is_plainly_allocated(lifter, address, pointer);
    return is_each_allocated(lifter, choice.arms[0], pointer, depth + 1) &&
           is_each_allocated(lifter, choice.arms[1], pointer, depth + 1);
}

bool is_allocated(Lifter *lifter, TermId address, TermId pointer) {
    return is_each_allocated(lifter, address, pointer, 0);
}

void release_below(Lifter *lifter, TermId pointer, Path path) {
    const Spill release = {locate_place(lifter, pointer), NO_TERM, path};
    if (lifter->lifted->unsupported)
        return;
    g_array_append_val(lifter->spills, release);
    note_stack_pointer(lifter, release.at, path);
}

bool are_apart(const Lifter *lifter, const MachineAccess *a, const MachineAccess *b) {
    const bool is_chosen = choice_of(lifter->graph, a->address).condition != NO_TERM ||
                           choice_of(lifter->graph, b->address).condition != NO_TERM;
    const Area *first = locate_place(lifter, a->address).area;
    const Area *second = locate_place(lifter, b->address).area;
    // Slots and merged variables are within the world's reach.
    if (!is_chosen &&
        (first && second ? first->kind != second->kind
                         : first != second && (first ? first : second)->kind != AREA_MERGED &&
                               lifter->sites->len == 0))
        return true;
    const uint32_t bits = isa_word(lifter->lifted->isa).bits;
    Sum gap = {0};
    sum_add(&gap, lifter->graph, b->address, 1);
    sum_add(&gap, lifter->graph, a->address, UINT64_MAX);
    const SignedBits distance = bits_signed(gap.constant & bits_mask(bits), bits);
    const uint32_t slack = a->rounds_down != b->rounds_down ? MAX(a->size, b->size) : 0;
    return !gap.overflowed && gap.count == 0 &&
           (distance >= a->size + slack || -distance >= b->size + slack);
}

// ---- Accesses

static TermId read_stack(Lifter *lifter, Place at, uint32_t size, Path path) {
    Graph *graph = lifter->graph;
    const TermId unknown =
        lifted_add_unknown(lifter->lifted, type_vector(size, 8), "what was on the stack");
    TermId bytes = unknown;
    for (guint i = 0; i < lifter->spills->len; i++) {
        const Spill spill = g_array_index(lifter->spills, Spill, i);
        const bool is_release = spill.value == NO_TERM;
        const Place end =
            place_moved(spill.at, is_release ? 0 : type_byte_count(graph_type(graph, spill.value)));
        if (spill.at.area->kind != at.area->kind || is_at_or_above(at, end) ||
            (!is_release && is_at_or_above(spill.at, place_moved(at, size))) ||
            path_and(&lifter->paths, path, spill.path) == lifter->paths.never)
            continue;
        if (is_release) {
            bytes = piece_select(graph, spill.path, unknown, bytes);
            continue;
        }
        if (spill.at.area != at.area) {
            lifted_refuse(lifter->lifted, "slots of the stack that may or may not overlap");
            break;
        }
        const int64_t first = MAX(at.offset, spill.at.offset);
        const Type shared = type_vector((uint32_t)(MIN(at.offset + size, end.offset) - first), 8);
        const TermId laid =
            piece_put(graph, bytes, (uint32_t)(first - at.offset),
                      piece_of(graph, spill.value, (uint32_t)(first - spill.at.offset), shared));
        bytes = path_implies(&lifter->paths, path, spill.path)
                    ? laid
                    : piece_select(graph, spill.path, laid, bytes);
    }
    return bytes;
}

static const char *place_problem(const Lifter *lifter, Place at, const MachineAccess *access,
                                 bool writes) {
    const TermId arguments = lifter->lifted->entry.memory;
    if (!at.is_exact)
        return "an access to the stack or a constant pool at a place that is not known";
    if (at.area->alignment < access->alignment)
        return "an access to the stack or a constant pool that may not be aligned";
    if (at.area->datum)
        return writes || at.offset < 0 || at.offset + access->size > at.area->datum->bytes->len
                   ? "an access to a constant pool that is no load of its numbers"
                   : NULL;
    if (at.area->kind == AREA_RESULTS)
        return at.offset < 0 || at.offset + access->size > lifter->lifted->result_memory.size
                   ? "an access beyond the memory for the results"
                   : NULL;
    return at.area->most + at.offset + access->size >
                   (arguments == NO_TERM ? 0
                                         : type_byte_count(graph_type(lifter->graph, arguments)))
               ? "an access to the caller's frame"
               : NULL;
}

static TermId access_world(Lifter *lifter, MachineAccess access, TermId address, TermId stored) {
    access.address = address;
    check_slots_kept(lifter, access.is_reached);
    return lifter->world.access(lifter->world.context, &access, stored);
}

static TermId access_own(Lifter *lifter, Place at, const MachineAccess *access, TermId stored) {
    const Type type = type_vector(access->size, 8);
    if (stored == NO_TERM)
        return read_stack(lifter, at, access->size, access->is_reached);
    if (access->mask != NO_TERM)
        stored = graph_select(lifter->graph, access->mask, piece_of(lifter->graph, stored, 0, type),
                              read_stack(lifter, at, access->size, access->is_reached));
    g_array_append_vals(lifter->spills, &(Spill){at, stored, access->is_reached}, 1);
    return stored;
}

// An access may run over the end of a slot.
static TermId access_frame(Lifter *lifter, Place at, const MachineAccess *access, TermId stored) {
    Graph *graph = lifter->graph;
    TermId whole = graph_const(graph, type_vector(access->size, 8), 0);
    MachineAccess part = {.mask = access->mask,
                          .needs_page = access->needs_page,
                          .is_reached = access->is_reached,
                          .alignment = 1};
    for (uint32_t done = 0; done < access->size; done += part.size) {
        TermId in_slot = NO_TERM;
        part.size = leading_bytes(lifter, place_moved(at, done), access->size - done, &in_slot);
        if (part.size < access->size && access->mask != NO_TERM) {
            lifted_refuse(lifter->lifted, "a predicated access over the end of a local");
            break;
        }
        const TermId bytes = stored == NO_TERM || part.size == access->size
                                 ? stored
                                 : piece_of(graph, stored, done, type_vector(part.size, 8));
        const TermId found = in_slot == NO_TERM
                                 ? access_own(lifter, place_moved(at, done), &part, bytes)
                                 : access_world(lifter, part, in_slot, bytes);
        whole = piece_put(graph, whole, done, found);
    }
    return whole;
}

// An access may span several variables, unless its place varies.
static TermId access_merged(Lifter *lifter, Place at, const MachineAccess *access, TermId stored) {
    Graph *graph = lifter->graph;
    TermId whole = graph_const(graph, type_vector(access->size, 8), 0);
    MachineAccess part = *access;
    for (uint32_t done = 0; done < access->size; done += part.size) {
        int64_t end = 0;
        const MergedVariable *member = member_at(lifter, at.area->symbol, at.offset + done, &end);
        const TermId start =
            member ? lifter->world.address_of(lifter->world.context, member->name) : NO_TERM;
        part.size =
            (uint32_t)MIN(access->size - done, at.is_exact ? end - at.offset - done : INT32_MAX);
        if (start == NO_TERM ||
            (part.size < access->size && (access->alignment > 1 || access->mask != NO_TERM))) {
            lifted_refuse(lifter->lifted,
                          "an access to merged variables that is not plainly to them");
            break;
        }
        const TermId address = rebased(lifter, add_constant(graph, access->address, done),
                                       (Place){at.area, (int64_t)member->offset, true}, start);
        const TermId bytes =
            stored == NO_TERM ? NO_TERM : piece_of(graph, stored, done, type_vector(part.size, 8));
        whole = piece_put(graph, whole, done, access_world(lifter, part, address, bytes));
    }
    return whole;
}

static TermId access_at(Lifter *lifter, const MachineAccess *access, TermId stored) {
    Graph *graph = lifter->graph;
    const Type type = type_vector(access->size, 8);
    Place at = locate_place(lifter, access->address);
    if (access->is_reached == lifter->paths.never || lifter->lifted->unsupported)
        return graph_const(graph, type, 0);
    if (!at.area)
        return access_world(lifter, *access, access->address, stored);
    const TermId in_world =
        place_is_on_stack(at) && !at.is_exact ? address_in_slot(lifter, access->address) : NO_TERM;
    if (in_world != NO_TERM)
        return access_world(lifter, *access, in_world, stored);
    if (at.area->kind == AREA_MERGED)
        return access_merged(lifter, at, access, stored);
    if (at.area->datum && at.area->datum->table && stored == NO_TERM)
        return load_from_table(lifter, at.area, access);
    const uint32_t excess = (uint32_t)at.offset & (access->alignment - 1);
    at.offset -= excess;
    const char *problem = place_problem(lifter, at, access, stored != NO_TERM);
    if (problem) {
        lifted_refuse(lifter->lifted, "%s", problem);
        return graph_const(graph, type, 0);
    }
    if (excess && !access->rounds_down)
        forbid(lifter, access->is_reached);
    if (at.area->datum)
        return piece_from_bytes(graph, at.area->datum->bytes->data + at.offset, access->size);
    return (place_is_on_stack(at) ? access_frame : access_own)(lifter, at, access, stored);
}

static bool is_any_own(const Lifter *lifter, TermId address, uint32_t depth) {
    const Choice choice = choice_of(lifter->graph, address);
    if (choice.condition == NO_TERM || depth == MAX_CHOICE_DEPTH)
        return locate_place(lifter, address).area;
    return is_any_own(lifter, choice.arms[0], depth + 1) ||
           is_any_own(lifter, choice.arms[1], depth + 1);
}

bool may_be_own(const Lifter *lifter, TermId address) {
    return is_any_own(lifter, address, 0);
}

// A world that restates terms finds a choice among the source's addresses as it stands.
static TermId access_each(Lifter *lifter, const MachineAccess *access, TermId stored,
                          uint32_t depth) {
    const Choice choice = choice_of(lifter->graph, access->address);
    if (choice.condition == NO_TERM || depth == MAX_CHOICE_DEPTH ||
        (lifter->world.restate && !is_any_own(lifter, access->address, depth)))
        return access_at(lifter, access, stored);
    const Path first = restated_path(lifter, choice.condition);
    TermId values[2];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        MachineAccess arm = *access;
        arm.address = choice.arms[i];
        arm.is_reached = path_and(&lifter->paths, access->is_reached,
                                  i ? path_not(&lifter->paths, first) : first);
        values[i] = access_each(lifter, &arm, stored, depth + 1);
    }
    return piece_select(lifter->graph, first, values[0], values[1]);
}

TermId access_memory(Lifter *lifter, const MachineAccess *access, TermId stored) {
    return access_each(lifter, access, stored, 0);
}

TermId access_in_call(Lifter *lifter, const State *state, Extent extent, TermId stored) {
    const MachineAccess access = {
        .address = piece_of(lifter->graph, extent.start, 0, isa_word(lifter->lifted->isa)),
        .size = extent.size,
        .mask = NO_TERM,
        .is_reached = state->path,
        .alignment = extent.alignment};
    const TermId bytes = access_memory(lifter, &access, stored);
    if (!is_allocated(lifter, access.address, state->registers[lifter->lifted->isa->stack_pointer]))
        lifted_refuse(lifter->lifted, "an access below the stack pointer");
    return bytes;
}
