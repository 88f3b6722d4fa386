// A core operation costs what the cheapest record does that means just that operation.
#include "emit/costs.h"

G_STATIC_ASSERT((int)MAX_UNITS == (int)UNIT_KINDS);

// Of operations on vectors that no record has: most take two, and these go lane by lane.
enum {
    EXPANDED_TURNS = 2,
    MULTIPLICATION_TURNS = 8,
    DIVISION_TURNS = 32,
    SCALAR_DIVISION_TURNS = 8
};

static uint32_t cost_of(const Record *record) {
    return MIN(record->turns, COST_TURNS_MASK) | (uint32_t)record->unit << COST_UNIT_SHIFT;
}

// The back end selects only what is spelled as its meaning. A shift's count may be a scalar.
static bool is_selected_for(const Record *record, Op op) {
    const Term *term = &record->graph->terms[record->meaning];
    const bool shifts = op_has(op, TRAIT_SHIFTS) && term->op == op && term->operands[0] == 0;
    return record_is_just(record, op) ? record->spelling == record->meaning ||
                                            (!record->has_words && !record_has_parts(record))
                                      : shifts && record->has_words;
}

// Of any length, if it is a vector.
static bool exists_like(const Record *record, Type like) {
    for (const Type *type = record->types.types; type < record->types.types + record->types.count;
         type++)
        if ((type->lanes > 0) == (like.lanes > 0) && type->kind == like.kind &&
            width_index(*type) == width_index(like))
            return true;
    return false;
}

static const Record *cheapest_for(const Target *target, Op op, Type type) {
    const Record *cheapest = NULL;
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++)
        if (is_selected_for(record, op) && exists_like(record, type) &&
            (!cheapest || record->turns < cheapest->turns))
            cheapest = record;
    return cheapest;
}

static const RegisterClass *registers_for(const Target *target, Type type) {
    return type.lanes ? target_vector_class(target, type.kind, NULL) : NULL;
}

static uint32_t core_cost(const Target *target, Op op, Type type) {
    const Record *cheapest = cheapest_for(target, op, type);
    const bool is_expanded = registers_for(target, type);
    if (cheapest)
        return cost_of(cheapest);
    if (op_has(op, TRAIT_DIVIDES))
        return is_expanded ? DIVISION_TURNS : SCALAR_DIVISION_TURNS;
    if (op == OP_MUL)
        return is_expanded ? MULTIPLICATION_TURNS : 2;
    return is_expanded && OPS[op].shape != SHAPE_COMPARE ? EXPANDED_TURNS : 1;
}

// In a predicate register, a compare that the machine has only the opposite of needs a `not`.
static uint32_t listed_cost(const Target *target, Op op, Type type) {
    const RegisterClass *registers = registers_for(target, type);
    const bool is_negated = registers && registers->typecast && op >= OP_EQ && op <= OP_SLE &&
                            !cheapest_for(target, op, type) &&
                            !cheapest_for(target, OPS[op].swapped, type);
    return is_negated ? EXPANDED_TURNS : core_cost(target, op, type);
}

uint32_t costs_turns(const Target *target, Op op, Type type) {
    return core_cost(target, op, type) & COST_TURNS_MASK;
}

static uint32_t core_traits(const Target *target, Op op, TypeKind vectors) {
    uint32_t traits = op_is_lanewise(op) && op != OP_MEMBER ? INSTRUCTION_IS_LANEWISE : 0;
    for (const Record *record = target->records;
         traits && record < target->records + target->callees.count; record++)
        if (record->deals && record->types.types[0].kind == vectors && record_is_just(record, op))
            traits |= INSTRUCTION_DEALS;
    return traits;
}

static uint32_t traits_of(const Record *record) {
    return (record->is_lanewise ? INSTRUCTION_IS_LANEWISE : 0U) |
           (record->deals ? INSTRUCTION_DEALS : 0U);
}

static uint32_t registers_word(const RegisterClass *registers) {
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

static uint32_t units_word(const RegisterClass *registers) {
    uint32_t word = 0;
    for (uint32_t unit = 0; unit < MAX_UNITS; unit++)
        word |= registers->units[unit].count << 8 * unit;
    return word;
}

// A machine that has no scalable vectors gives the costs of its fixed ones, which are stored once.
uint32_t costs_write(Columns *columns, const Target *target, TypeKind vectors,
                     const GPtrArray *instructions) {
    vectors = target_vector_class(target, vectors, NULL) ? vectors : TYPE_INT;
    const RegisterClass *registers = target_vector_class(target, vectors, NULL);
    g_autoptr(GArray) rows = cell_array();
    for (uint32_t opcode = 0; opcode < CORE_OPCODE_COUNT + instructions->len; opcode++) {
        const Record *record =
            opcode >= CORE_OPCODE_COUNT ? instructions->pdata[opcode - CORE_OPCODE_COUNT] : NULL;
        uint32_t row[ROW_WORDS] = {
            [ROW_TRAITS] = record ? traits_of(record) : core_traits(target, (Op)opcode, vectors)};
        for (uint32_t width = 0; width < WIDTH_COUNT && (record || op_is_lanewise((Op)opcode));
             width++) {
            const Type types[] = {[ROW_SCALARS] = type_int(8U << width),
                                  [ROW_VECTORS] = {vectors, (uint16_t)(8U << width), 1}};
            for (uint32_t kind = ROW_SCALARS; kind <= ROW_VECTORS; kind++)
                row[kind] |=
                    (record ? cost_of(record) : listed_cost(target, (Op)opcode, types[kind]))
                    << 8 * width;
        }
        add_cell(rows, columns_intern(columns, COSTS, row, ROW_WORDS));
    }
    const uint32_t head[COSTS_WORDS] = {
        [COSTS_REGISTERS] = registers ? registers_word(registers) : 0,
        [COSTS_UNITS] = registers ? units_word(registers) : 0,
        [COSTS_OPCODES] = columns_intern(columns, OPCODE_COSTS, cells_of(rows), rows->len)};
    return columns_intern(columns, COSTS, head, COSTS_WORDS);
}
