#include "lift/convention.h"

#include "lift/pieces.h"

#include <string.h>

enum { EXTENDED_BITS = 32, SHORTEST_VECTOR_BITS = 64, MAX_PARTS = 8 };

// How a value travels. It has no parts if it cannot.
typedef struct {
    Type holder; // the value, with lanes as wide as the registers have them
    FileKind file;
    uint32_t part_count;
    uint32_t part_size;
    uint32_t span; // the registers of one part, which start at a multiple of that
} Carriage;

// The registers that are taken, and the bytes of the stack.
typedef struct {
    uint32_t taken[FILE_COUNT];
    uint32_t stack_size;
} Allocation;

static bool is_power_of_two(uint32_t number) {
    return !(number & (number - 1));
}

static Carriage carriage_in(const Isa *isa, FileKind file, Type holder, uint32_t longest_span) {
    const uint32_t unit = type_byte_count(isa->files[file].type);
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
    if (isa->has_float_registers && type.lanes <= isa_vector_size(isa))
        return carriage_in(
            isa, FILE_VECTOR,
            type_with_bits(type, MAX((uint32_t)SHORTEST_VECTOR_BITS / type.lanes, 8)), 1);
    if (type.bits == 1)
        return type.lanes == isa_vector_size(isa)
                   ? carriage_of_vector(lifted, type_with_bits(type, 8))
                   : (Carriage){0};
    if (bits == 32 || bits == 64)
        return carriage_in(isa, FILE_GENERAL, type, 2);
    return lifted->has_vectors && 2 * bits >= isa_vector_size(isa) * CHAR_BIT
               ? carriage_in(isa, FILE_VECTOR, type, 2)
               : (Carriage){0};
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
    if (carriage.part_count == 0) {
        g_autoptr(GString) text = g_string_new(NULL);
        type_print(text, type);
        lifted_refuse(lifted, "the calling convention for %s", text->str);
    }
    return carriage;
}

// The value with all the bits that both ends can count on. On AArch64 a bool is a whole byte.
static TermId promised_bits(const Lifted *lifted, Passed passed, Type holder) {
    const Type type = graph_type(lifted->graph, passed.value);
    if (passed.extension != OP_NONE && type.lanes == 0 && type.bits < holder.bits)
        return graph_unary(lifted->graph, passed.extension, holder, passed.value);
    return type_equal(type, TYPE_BOOL) && lifted->isa->has_float_registers
               ? graph_unary(lifted->graph, OP_ZEXT, type_int(CHAR_BIT), passed.value)
               : passed.value;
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

// ---- Arguments

static TermId fill_holder(Lifted *lifted, Passed passed, Type holder, guint number) {
    Graph *graph = lifted->graph;
    const TermId value = promised_bits(lifted, passed, holder);
    const Type type = graph_type(graph, value);
    if (type.bits == holder.bits)
        return value;
    const TermId rest =
        lifted_add_unknown(lifted, holder, "the unused bits of argument %u", number);
    if (type.lanes == 0 && type.bits % CHAR_BIT == 0)
        return piece_put(graph, rest, 0, value);
    return graph_binary(
        graph, OP_OR, graph_unary(graph, OP_ZEXT, holder, value),
        graph_binary(graph, OP_AND, rest, graph_const(graph, holder, ~bits_mask(type.bits))));
}

// On AArch64's stack a byte or a half is not extended.
static uint32_t size_on_stack(const Lifted *lifted, Passed passed, const Carriage *carriage) {
    const Type type = graph_type(lifted->graph, passed.value);
    return lifted->isa->has_float_registers && type.lanes == 0 &&
                   (type.bits == 1 || type.bits == 8 || type.bits == 16)
               ? MAX(type_byte_count(type), 1)
               : carriage->part_size;
}

static void pass_on_stack(Lifted *lifted, Allocation *allocation, TermId part, uint32_t size) {
    const uint32_t slot = MAX(size, type_byte_count(isa_word(lifted->isa)));
    const uint32_t offset = (allocation->stack_size + slot - 1) / slot * slot;
    allocation->stack_size = offset + slot;
    if (slot > lifted->isa->stack_alignment || allocation->stack_size > MAX_STACK_ARGUMENTS) {
        lifted_refuse(lifted, "so much on the stack as arguments");
        return;
    }
    const TermId space = lifted_add_unknown(lifted, type_vector(allocation->stack_size, 8),
                                            "the gaps between arguments");
    const TermId earlier = lifted->stack_arguments == NO_TERM
                               ? space
                               : piece_put(lifted->graph, space, 0, lifted->stack_arguments);
    lifted->stack_arguments = piece_put(lifted->graph, earlier, offset, part);
}

// AArch64 does not align the halves of a result.
static Carriage carriage_of_result(Lifted *lifted, Passed result) {
    const Carriage carriage = carriage_of(lifted, graph_type(lifted->graph, result.value));
    return carriage.span > 1 && lifted->isa->has_float_registers
               ? carriage_in(lifted->isa, carriage.file, carriage.holder, 1)
               : carriage;
}

// Hexagon returns one vector, or one pair.
static void check_results(Lifted *lifted, const GArray *results) {
    Allocation allocation = {0};
    for (guint i = 0; i < results->len; i++) {
        const Carriage carriage = carriage_of_result(lifted, g_array_index(results, Passed, i));
        for (uint32_t part = 0; part < carriage.part_count; part++)
            if ((carriage.file == FILE_VECTOR && !lifted->isa->has_float_registers &&
                 allocation.taken[FILE_VECTOR]) ||
                take(lifted->isa, &allocation, &carriage,
                     lifted->isa->files[carriage.file].result_count) == NO_REGISTER)
                lifted_refuse(lifted, "a result that is returned in memory");
    }
    // A register that is reserved still carries a result.
    lifted->reserved &= ~allocation.taken[FILE_GENERAL];
}

void convention_pass(Lifted *lifted, const GArray *arguments, const GArray *results) {
    Graph *graph = lifted->graph;
    check_results(lifted, results);
    Allocation allocation = {0};
    for (guint i = 0; i < arguments->len; i++) {
        const Passed passed = g_array_index(arguments, Passed, i);
        const Carriage carriage = carriage_of(lifted, graph_type(graph, passed.value));
        if (lifted->unsupported)
            return;
        const TermId whole = fill_holder(lifted, passed, carriage.holder, i + 1);
        const Type unit = type_vector(carriage.part_size / carriage.span, 8);
        for (uint32_t part = 0; part < carriage.part_count; part++) {
            const uint32_t offset = part * carriage.part_size;
            const Register first = take(lifted->isa, &allocation, &carriage,
                                        lifted->isa->files[carriage.file].argument_count);
            if (first == NO_REGISTER)
                pass_on_stack(lifted, &allocation,
                              piece_of(graph, whole, offset,
                                       type_vector(size_on_stack(lifted, passed, &carriage), 8)),
                              carriage.part_size);
            for (uint32_t k = 0; first != NO_REGISTER && k < carriage.span; k++)
                lifted->entry[first + k] =
                    piece_put(graph, lifted->entry[first + k], 0,
                              piece_of(graph, whole, offset + k * unit.lanes, unit));
        }
    }
}

// ---- Results

static Observation observe_result(Lifted *lifted, Allocation *allocation, Passed result,
                                  const TermId *registers) {
    Graph *graph = lifted->graph;
    const Carriage carriage = carriage_of_result(lifted, result);
    if (lifted->unsupported)
        return (Observation){NULL, {result.value, result.value}};
    const Type unit = type_vector(carriage.part_size / carriage.span, 8);
    TermId whole = graph_const(graph, carriage.holder, 0);
    for (uint32_t part = 0; part < carriage.part_count; part++) {
        const Register first = take(lifted->isa, allocation, &carriage,
                                    lifted->isa->files[carriage.file].result_count);
        for (uint32_t k = 0; k < carriage.span; k++)
            whole = piece_put(graph, whole, part * carriage.part_size + k * unit.lanes,
                              piece_of(graph, registers[first + k], 0, unit));
    }
    const TermId expected = promised_bits(lifted, result, carriage.holder);
    const Type type = graph_type(graph, expected);
    return (Observation){
        NULL,
        {expected, graph_cast(graph, type.bits < carriage.holder.bits ? OP_TRUNC : OP_BITCAST, type,
                              piece_of(graph, whole, 0, carriage.holder))}};
}

static void observe_preserved(const Lifted *lifted, const RegisterFile *file,
                              const TermId *registers, GArray *observations) {
    const Type type = type_int(file->preserved_size * CHAR_BIT);
    const uint32_t preserved =
        file->preserved | (file == &lifted->isa->files[FILE_GENERAL] ? lifted->preserved : 0);
    for (uint32_t i = 0; i < file->count; i++) {
        const Register index = (Register)(file->first + i);
        if (!(preserved >> i & 1))
            continue;
        g_autofree char *name = isa_register_name(lifted->isa, index);
        const Observation kept = {
            g_strdup_printf("the register %s, which has to be preserved", name),
            {piece_of(lifted->graph, lifted->entry[index], 0, type),
             piece_of(lifted->graph, registers[index], 0, type)}};
        g_array_append_val(observations, kept);
    }
}

GArray *convention_observe(Lifted *lifted, const GArray *results, const TermId *registers) {
    GArray *observations = g_array_new(FALSE, FALSE, sizeof(Observation));
    Allocation allocation = {0};
    for (guint i = 0; i < results->len; i++) {
        Observation result =
            observe_result(lifted, &allocation, g_array_index(results, Passed, i), registers);
        result.label = results->len > 1 ? g_strdup_printf("field %u of the result", i) : NULL;
        g_array_append_val(observations, result);
    }
    for (FileKind kind = 0; kind < FILE_COUNT; kind++)
        observe_preserved(lifted, &lifted->isa->files[kind], registers, observations);
    return observations;
}
