#include "lift/layout.h"

#include "ir/pieces.h"
#include "lift/predicate.h"

enum { EXTENDED_BITS = 32, SHORTEST_VECTOR_BITS = 64, COPY_UNIT = 8 };

// The registers that are taken, and the bytes of the stack.
typedef struct {
    uint32_t taken[FILE_COUNT];
    uint32_t stack_size;
} Allocation;

static bool is_power_of_two(uint32_t number) {
    return !(number & (number - 1));
}

static Carriage carriage_in(const Isa *isa, FileKind file, Type holder, uint32_t longest_span) {
    const uint32_t unit =
        file == FILE_VECTOR ? isa->vector_size : type_byte_count(isa->files[file].type);
    const uint32_t size = type_byte_count(holder);
    const uint32_t span = CLAMP(size / unit, 1, longest_span);
    const uint32_t part_size = CLAMP(size, 1, span * unit);
    return (Carriage){holder, file, size / part_size <= MAX_PARTS ? size / part_size : 0, part_size,
                      span};
}

static Carriage carriage_of_vector(const Lifted *lifted, Type type) {
    const Isa *isa = lifted->isa;
    const uint32_t bits = (uint32_t)type.lanes * type.bits;
    if (!is_power_of_two(bits) || type.bits > isa_word(isa).bits ||
        (type.bits > 1 && type.bits < 8) || (isa->has_float_registers && !lifted->has_vectors))
        return (Carriage){0};
    if (isa->has_float_registers && bits >= SHORTEST_VECTOR_BITS && type.bits > 1)
        return carriage_in(isa, FILE_VECTOR, type, 1);
    if (type.kind == TYPE_FLOAT || type.lanes == 1)
        return (Carriage){0};
    if (isa->has_float_registers && type.lanes <= isa->vector_size)
        return carriage_in(
            isa, FILE_VECTOR,
            type_with_bits(type, MAX((uint32_t)SHORTEST_VECTOR_BITS / type.lanes, 8)), 1);
    if (type.bits == 1)
        return type.lanes == isa->vector_size ? carriage_of_vector(lifted, type_with_bits(type, 8))
                                              : (Carriage){0};
    if (bits == 32 || bits == 64)
        return carriage_in(isa, FILE_GENERAL, type, 2);
    return lifted->has_vectors && 2 * bits >= isa->vector_size * CHAR_BIT
               ? carriage_in(isa, FILE_VECTOR, type, 2)
               : (Carriage){0};
}

static void refuse_type(Lifted *lifted, const char *setting, Type type) {
    g_autoptr(GString) text = g_string_new(NULL);
    type_print(text, type);
    lifted_refuse(lifted, "the calling convention for %s%s", setting, text->str);
}

// Lanes that are too few to fill a register are widened until they do.
static Carriage carriage_of_scalable(Lifted *lifted, Type type) {
    const Isa *isa = lifted->isa;
    const uint32_t size = isa_widest_register(isa);
    const uint32_t lanes = type.lanes / isa->vscale;
    const uint32_t bits = MAX(type.bits, isa->vector_size * CHAR_BIT / lanes);
    const uint32_t parts = type.lanes * bits / CHAR_BIT / size;
    if (!is_power_of_two(lanes) || !is_power_of_two(bits) || bits > isa_word(isa).bits ||
        parts > (type.bits == 1 ? 1 : MAX_PARTS) ||
        type.lanes > (type.bits == 1 ? size : MAX_LANES) || (type.bits > 1 && bits < CHAR_BIT) ||
        (type.kind == TYPE_FLOAT && bits > type.bits)) {
        refuse_type(lifted, "", (Type){TYPE_SCALABLE, type.bits, (uint16_t)lanes});
        return (Carriage){0};
    }
    return type.bits == 1 ? (Carriage){type, FILE_MASKS, 1, size, 1}
                          : (Carriage){type_with_bits(type, bits), FILE_VECTOR, parts, size, 1};
}

static Carriage carriage_of(Lifted *lifted, Type type) {
    const Isa *isa = lifted->isa;
    Carriage carriage = {0};
    if (type.lanes)
        carriage = carriage_of_vector(lifted, type);
    else if (type.kind == TYPE_FLOAT && isa->has_float_registers)
        carriage = lifted->has_floats ? carriage_in(isa, FILE_VECTOR, type, 1) : carriage;
    else if (type.kind == TYPE_FLOAT ? type.bits >= EXTENDED_BITS
                                     : type.bits <= 64 || type.bits == 2 * isa_word(isa).bits)
        carriage =
            carriage_in(isa, FILE_GENERAL,
                        type_int(MAX(1U << g_bit_storage(type.bits - 1U), EXTENDED_BITS)), 2);
    if (carriage.part_count == 0)
        refuse_type(lifted, "", type);
    return carriage;
}

// Only a vector goes back to a register that a pair has skipped.
static Register take(const Isa *isa, Allocation *allocation, const Carriage *carriage,
                     uint32_t limit) {
    uint32_t *taken = &allocation->taken[carriage->file];
    for (uint32_t first = 0; first < limit; first += carriage->span) {
        const uint32_t wanted = (uint32_t)(bits_mask(first + carriage->span) - bits_mask(first));
        if (*taken & wanted)
            continue;
        *taken |= carriage->file == FILE_VECTOR ? wanted : wanted | (wanted - 1);
        return (Register)(isa->files[carriage->file].first + first);
    }
    *taken = UINT32_MAX;
    return NO_REGISTER;
}

static Placement placement_new(Lifted *lifted, Passed passed) {
    const Type type = graph_type(lifted->graph, passed.value);
    if (passed.copy_alignment > 0)
        return (Placement){.passed = passed, .carriage = {type, FILE_GENERAL, 1, type.lanes, 1}};
    return (Placement){.passed = passed,
                       .carriage =
                           (passed.is_scalable ? carriage_of_scalable : carriage_of)(lifted, type)};
}

static void hold_in_memory_as(Placement *placement, Type holder) {
    placement->carriage =
        (Carriage){holder, placement->carriage.file, 1, type_byte_count(holder), 1};
}

// ---- Arguments

static Home take_stack(Lifted *lifted, Allocation *allocation, uint32_t size, uint32_t alignment) {
    const uint32_t offset = (allocation->stack_size + alignment - 1) / alignment * alignment;
    allocation->stack_size = offset + size;
    if (alignment > lifted->isa->stack_alignment || allocation->stack_size > MAX_STACK_ARGUMENTS)
        lifted_refuse(lifted, "so much on the stack as arguments");
    return (Home){NO_REGISTER, offset};
}

static void place_alone(Lifted *lifted, Allocation *allocation, Placement *placement) {
    const Isa *isa = lifted->isa;
    const Carriage carriage = placement->carriage;
    const uint32_t slot = MAX(carriage.part_size, type_byte_count(isa_word(isa)));
    const bool takes_registers = !placement->passed.is_variadic || !lifted->stacks_variadics;
    for (uint32_t part = 0; part < carriage.part_count; part++) {
        const Register first = takes_registers ? take(isa, allocation, &carriage,
                                                      isa->files[carriage.file].argument_count)
                                               : NO_REGISTER;
        if (first == NO_REGISTER && placement->passed.is_scalable)
            lifted_refuse(lifted, "a scalable argument that is passed in memory");
        placement->homes[part] =
            first == NO_REGISTER ? take_stack(lifted, allocation, slot, slot) : (Home){first, 0};
    }
    // On AArch64's stack a byte or a half is not extended.
    const Type type = graph_type(lifted->graph, placement->passed.value);
    if (isa->has_float_registers && placement->homes[0].first == NO_REGISTER && type.lanes == 0 &&
        (type.bits == 1 || type.bits == 8 || type.bits == 16))
        hold_in_memory_as(placement, type.bits == 1 ? type_int(CHAR_BIT) : type);
}

// AArch64 gives registers to all of an array or to none of it, unless its fields are narrow
// integers.
static bool begins_block(const Lifted *lifted, const Placement *first) {
    return lifted->isa->has_float_registers && first->passed.array_length > 0 &&
           (first->carriage.file == FILE_VECTOR || first->carriage.holder.bits > EXTENDED_BITS);
}

static void place_block(Lifted *lifted, Allocation *allocation, Placement *members) {
    const Isa *isa = lifted->isa;
    const Passed first = members->passed;
    const Carriage carriage = members->carriage;
    const Type type = graph_type(lifted->graph, first.value);
    const uint32_t limit = isa->files[carriage.file].argument_count;
    if (carriage.part_count > 1 || carriage.span > 1 || !type_equal(carriage.holder, type))
        refuse_type(lifted, "an array of ", type);
    uint32_t *taken = &allocation->taken[carriage.file];
    if ((uint32_t)__builtin_popcount(*taken) + first.array_length > limit)
        *taken = UINT32_MAX;
    const uint32_t alignment =
        CLAMP(first.array_alignment, type_byte_count(isa_word(isa)), isa->stack_alignment);
    for (uint32_t i = 0; i < first.array_length; i++) {
        const Register own = take(isa, allocation, &carriage, limit);
        members[i].homes[0] =
            own == NO_REGISTER
                ? take_stack(lifted, allocation, carriage.part_size, i == 0 ? alignment : 1)
                : (Home){own, 0};
    }
}

static void place_arguments(Lifted *lifted, const Prototype *prototype, Convention *convention) {
    const Isa *isa = lifted->isa;
    GArray *placements = convention->arguments.placements;
    Allocation allocation = {0};
    if (convention->results.memory_size > 0) {
        convention->result_address = isa->result_address;
        // On Hexagon it is a first argument.
        allocation.taken[FILE_GENERAL] = isa->result_address == 0;
    }
    for (guint i = 0; i < prototype->arguments->len; i++) {
        const Placement placement =
            placement_new(lifted, g_array_index(prototype->arguments, Passed, i));
        g_array_append_val(placements, placement);
    }
    for (guint i = 0; i < placements->len && !lifted->unsupported; i++) {
        Placement *placement = &g_array_index(placements, Placement, i);
        if (placement->passed.is_result_address && isa->has_float_registers) {
            placement->homes[0].first = isa->result_address;
        } else if (placement->passed.copy_alignment > 0) {
            const uint32_t size =
                (placement->carriage.part_size + COPY_UNIT - 1) / COPY_UNIT * COPY_UNIT;
            placement->homes[0] = take_stack(lifted, &allocation, size,
                                             MAX(placement->passed.copy_alignment, COPY_UNIT));
        } else if (begins_block(lifted, placement)) {
            place_block(lifted, &allocation, placement);
            i += placement->passed.array_length - 1;
        } else {
            place_alone(lifted, &allocation, placement);
        }
    }
    const uint32_t word = type_byte_count(isa_word(isa));
    convention->arguments.memory_size = (allocation.stack_size + word - 1) / word * word;
}

// ---- Results

// False if the registers run out. AArch64 does not align the halves of a result, and Hexagon
// returns one vector or one pair.
static bool place_result(const Isa *isa, Allocation *allocation, Placement *placement) {
    Carriage *carriage = &placement->carriage;
    if (carriage->span > 1 && isa->has_float_registers)
        *carriage = carriage_in(isa, carriage->file, carriage->holder, 1);
    for (uint32_t part = 0; part < carriage->part_count; part++) {
        if (carriage->file == FILE_VECTOR && !isa->has_float_registers &&
            allocation->taken[FILE_VECTOR])
            return false;
        placement->homes[part].first =
            take(isa, allocation, carriage, isa->files[carriage->file].result_count);
        if (placement->homes[part].first == NO_REGISTER)
            return false;
    }
    return true;
}

// As a store would put it there, which fills the last byte with zeros.
static void demote(Lifted *lifted, Placement *placement) {
    const Type type = graph_type(lifted->graph, placement->passed.value);
    if (type.lanes > 0 && type.bits % CHAR_BIT != 0)
        refuse_type(lifted, "a result in memory with ", type);
    const uint32_t bits = (type.bits + CHAR_BIT - 1U) / CHAR_BIT * CHAR_BIT;
    hold_in_memory_as(placement, bits == type.bits ? type : type_int(bits));
    placement->passed.extension = OP_ZEXT;
    placement->homes[0] = (Home){NO_REGISTER, placement->passed.offset};
}

static void place_results(Lifted *lifted, const Prototype *prototype, Layout *layout) {
    Allocation allocation = {0};
    bool fits = true;
    for (guint i = 0; i < prototype->results->len; i++) {
        Placement placement = placement_new(lifted, g_array_index(prototype->results, Passed, i));
        fits &= place_result(lifted->isa, &allocation, &placement);
        g_array_append_val(layout->placements, placement);
    }
    if (fits)
        return;
    layout->memory_size = prototype->result_size;
    if (layout_at(layout, 0)->passed.is_scalable)
        lifted_refuse(lifted, "a scalable result that is returned in memory");
    if (layout->memory_size > MAX_LANES)
        lifted_refuse(lifted, "a result of more than %d bytes", MAX_LANES);
    for (guint i = 0; i < layout->placements->len; i++)
        demote(lifted, &g_array_index(layout->placements, Placement, i));
}

Convention convention_new(Lifted *lifted, const Prototype *prototype) {
    Convention convention = {{g_array_new(FALSE, FALSE, sizeof(Placement)), 0},
                             {g_array_new(FALSE, FALSE, sizeof(Placement)), 0},
                             NO_REGISTER};
    place_results(lifted, prototype, &convention.results);
    place_arguments(lifted, prototype, &convention);
    return convention;
}

void convention_clear(Convention *convention) {
    g_clear_pointer(&convention->arguments.placements, g_array_unref);
    g_clear_pointer(&convention->results.placements, g_array_unref);
}

// ---- Values

// On AArch64 a bool is a whole byte.
TermId placement_promise(const Lifted *lifted, const Placement *placement, TermId value) {
    const Type type = graph_type(lifted->graph, value);
    const Type holder = placement->carriage.holder;
    if (placement->passed.extension != OP_NONE && type.lanes == 0 && type.bits < holder.bits)
        return graph_unary(lifted->graph, placement->passed.extension, holder, value);
    return type_equal(type, TYPE_BOOL) && lifted->isa->has_float_registers
               ? graph_unary(lifted->graph, OP_ZEXT, type_int(CHAR_BIT), value)
               : value;
}

static Type unit_of(const Carriage *carriage) {
    return type_vector(carriage->part_size / carriage->span, CHAR_BIT);
}

TermId placement_read(const Lifted *lifted, const Placement *placement, const Holdings *holdings) {
    Graph *graph = lifted->graph;
    const Carriage *carriage = &placement->carriage;
    const Type unit = unit_of(carriage);
    if (carriage->file == FILE_MASKS)
        return predicate_lanes(graph, holdings->registers[placement->homes->first],
                               carriage->holder.lanes);
    TermId whole = graph_const(graph, carriage->holder, 0);
    for (uint32_t i = 0; i < carriage->part_count * carriage->span; i++) {
        const Home home = placement->homes[i / carriage->span];
        const uint32_t k = i % carriage->span;
        whole =
            piece_put(graph, whole, i * unit.lanes,
                      home.first == NO_REGISTER
                          ? piece_of(graph, holdings->memory, home.offset + k * unit.lanes, unit)
                          : piece_of(graph, holdings->registers[home.first + k], 0, unit));
    }
    const Type type =
        graph_type(graph, placement_promise(lifted, placement, placement->passed.value));
    return type.bits < carriage->holder.bits
               ? graph_unary(graph, OP_TRUNC, type, piece_of(graph, whole, 0, carriage->holder))
               : piece_of(graph, whole, 0, type);
}

static TermId fill_holder(Lifted *lifted, TermId value, Type holder, const char *what) {
    Graph *graph = lifted->graph;
    const Type type = graph_type(graph, value);
    if (type.bits == holder.bits)
        return value;
    const TermId rest = lifted_add_unknown(lifted, holder, "the unused bits of %s", what);
    if (type.lanes == 0 && type.bits % CHAR_BIT == 0)
        return piece_put(graph, rest, 0, value);
    return graph_binary(
        graph, OP_OR, graph_unary(graph, OP_ZEXT, holder, value),
        graph_binary(graph, OP_AND, rest, graph_const(graph, holder, ~bits_mask(type.bits))));
}

void placement_write(Lifted *lifted, const Placement *placement, TermId value, const char *what,
                     Holdings *holdings) {
    Graph *graph = lifted->graph;
    const Carriage *carriage = &placement->carriage;
    const Type unit = unit_of(carriage);
    if (carriage->file == FILE_MASKS) {
        TermId *predicate = &holdings->registers[placement->homes->first];
        *predicate = predicate_filled(graph, value, *predicate);
        return;
    }
    const TermId whole =
        fill_holder(lifted, placement_promise(lifted, placement, value), carriage->holder, what);
    for (uint32_t i = 0; i < carriage->part_count * carriage->span; i++) {
        const Home home = placement->homes[i / carriage->span];
        const uint32_t k = i % carriage->span;
        const TermId piece = piece_of(graph, whole, i * unit.lanes, unit);
        if (home.first == NO_REGISTER)
            holdings->memory =
                piece_put(graph, holdings->memory, home.offset + k * unit.lanes, piece);
        else
            holdings->registers[home.first + k] =
                piece_put(graph, holdings->registers[home.first + k], 0, piece);
    }
}
