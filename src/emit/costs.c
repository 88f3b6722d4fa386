// A core operation costs what the cheapest record does that means just that operation.
#include "emit/costs.h"

#include "rewrite/layout.h"

G_STATIC_ASSERT((int)MAX_UNITS == (int)UNIT_KINDS);

// Of operations on vectors that no record has: most take two, and these go lane by lane.
enum {
    EXPANDED_TURNS = 2,
    MULTIPLICATION_TURNS = 8,
    DIVISION_TURNS = 32,
    SCALAR_DIVISION_TURNS = 8
};

// The first of vectors.
static const RegisterClass *vector_class(const Target *target) {
    for (uint32_t i = 0; i < target->class_count; i++)
        if (target->classes[i].types.types[0].lanes)
            return &target->classes[i];
    return NULL;
}

static uint32_t cost_of(const Record *record) {
    return MIN(record->turns, COST_TURNS_MASK) | (uint32_t)record->unit << COST_UNIT_SHIFT;
}

// The back end selects only what is spelled as its meaning. A shift's count may be a scalar.
static bool is_selected_for(const Record *record, Op op) {
    const Term *term = &record->graph->terms[record->meaning];
    const bool shifts = op_has(op, TRAIT_SHIFTS) && term->op == op && term->operands[0] == 0;
    return record_is_just(record, op) ? record->spelling == record->meaning || !record->has_words
                                      : shifts && record->has_words;
}

static bool has_lanes(const Record *record, bool is_vector, uint32_t width) {
    for (const Type *type = record->types.types; type < record->types.types + record->types.count;
         type++)
        if ((type->lanes > 0) == is_vector && width_index(*type) == width)
            return true;
    return false;
}

static uint32_t unlisted_cost(const Target *target, Op op, bool is_vector) {
    const bool is_expanded = is_vector && vector_class(target);
    if (op_has(op, TRAIT_DIVIDES))
        return is_expanded ? DIVISION_TURNS : SCALAR_DIVISION_TURNS;
    if (op == OP_MUL)
        return is_expanded ? MULTIPLICATION_TURNS : 2;
    return is_expanded && OPS[op].shape != SHAPE_COMPARE ? EXPANDED_TURNS : 1;
}

static uint32_t core_cost(const Target *target, Op op, bool is_vector, uint32_t width) {
    const Record *cheapest = NULL;
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++)
        if (is_selected_for(record, op) && has_lanes(record, is_vector, width) &&
            (!cheapest || record->turns < cheapest->turns))
            cheapest = record;
    return cheapest ? cost_of(cheapest) : unlisted_cost(target, op, is_vector);
}

static bool has_record(const Target *target, Op op, uint32_t width) {
    for (uint32_t i = 0; i < target->callees.count; i++)
        if (is_selected_for(&target->records[i], op) && has_lanes(&target->records[i], true, width))
            return true;
    return false;
}

// In a predicate register, a compare that the machine has only the opposite of needs a `not`.
static uint32_t listed_cost(const Target *target, Op op, bool is_vector, uint32_t width) {
    const RegisterClass *registers = is_vector ? vector_class(target) : NULL;
    const bool is_negated = registers && registers->typecast && op >= OP_EQ && op <= OP_SLE &&
                            !has_record(target, op, width) &&
                            !has_record(target, OPS[op].swapped, width);
    return is_negated ? EXPANDED_TURNS : core_cost(target, op, is_vector, width);
}

uint32_t costs_turns(const Target *target, Op op, Type type) {
    return core_cost(target, op, type.lanes > 0, width_index(type)) & COST_TURNS_MASK;
}

static uint32_t core_traits(const Target *target, Op op) {
    uint32_t traits = op_is_lanewise(op) && op != OP_MEMBER ? INSTRUCTION_IS_LANEWISE : 0;
    for (uint32_t i = 0; traits && i < target->callees.count; i++)
        if (target->records[i].deals && record_is_just(&target->records[i], op))
            traits |= INSTRUCTION_DEALS;
    return traits;
}

static uint32_t traits_of(const Record *record) {
    return (record->is_lanewise ? INSTRUCTION_IS_LANEWISE : 0U) |
           (record->deals ? INSTRUCTION_DEALS : 0U);
}

GArray *costs_list(const Target *target, const GPtrArray *instructions) {
    GArray *words = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t opcode = 0; opcode < CORE_OPCODE_COUNT + instructions->len; opcode++) {
        const Record *record =
            opcode >= CORE_OPCODE_COUNT ? instructions->pdata[opcode - CORE_OPCODE_COUNT] : NULL;
        uint32_t row[ROW_WORDS] = {[ROW_TRAITS] = record ? traits_of(record)
                                                         : core_traits(target, (Op)opcode)};
        for (uint32_t kind = ROW_SCALARS; kind <= ROW_VECTORS; kind++)
            for (uint32_t width = 0; width < WIDTH_COUNT && (record || op_is_lanewise((Op)opcode));
                 width++)
                row[kind] |= (record ? cost_of(record)
                                     : listed_cost(target, (Op)opcode, kind == ROW_VECTORS, width))
                             << 8 * width;
        g_array_append_vals(words, row, ROW_WORDS);
    }
    return words;
}

uint32_t costs_registers(const Target *target) {
    const RegisterClass *registers = vector_class(target);
    if (!registers)
        return 0;
    uint32_t most = 0;
    uint32_t least = UINT8_MAX;
    for (const Type *type = registers->types.types;
         type < registers->types.types + registers->types.count; type++) {
        most = MAX(most, type->lanes * type->bits / 8U);
        least = MIN(least, type->lanes * type->bits / 8U);
    }
    return most << 8 * REGISTERS_BYTES | least << 8 * REGISTERS_LEAST_BYTES |
           registers->most_fields << 8 * REGISTERS_MOST_FIELDS;
}

uint32_t costs_units(const Target *target) {
    const RegisterClass *registers = vector_class(target);
    uint32_t word = 0;
    for (uint32_t unit = 0; registers && unit < MAX_UNITS; unit++)
        word |= registers->units[unit].count << 8 * unit;
    return word;
}
