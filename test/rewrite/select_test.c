// Selection for a host that is just an array of instructions.
#include "emit/tables.h"
#include "foldry/foldry.h"
#include "rules/format.h"
#include "support/support.h"

enum { CAPACITY = 64 };

typedef struct {
    FoldryView values[CAPACITY]; // from 1
    uint32_t count;
    FoldryValue result;
} Array;

static FoldryValue append(Array *array, uint32_t opcode, uint16_t bits, FoldryValue a,
                          FoldryValue b) {
    cr_assert_lt(++array->count, CAPACITY);
    array->values[array->count] =
        (FoldryView){opcode, .type = {bits, 16}, .use_count = 1, .operands = {a, b}};
    return array->count;
}

static void inspect(void *context, FoldryValue value, FoldryView *view) {
    *view = ((const Array *)context)->values[value];
}

static int can_build(void *context, const FoldryInstruction *instruction) {
    return context && instruction->type.bits > 0;
}

static FoldryValue build(void *context, const FoldryInstruction *instruction) {
    return append(context, instruction->opcode, instruction->type.bits, instruction->operands[0],
                  instruction->operands[1]);
}

static FoldryValue constant(void *context, FoldryType type, uint64_t value) {
    Array *array = context;
    array->values[append(array, FOLDRY_OP_CONSTANT, type.bits, 0, 0)].constant = value;
    return array->count;
}

static void place(void *context, FoldryValue instruction) {}

static void replace(void *context, FoldryValue old, FoldryValue value) {
    Array *array = context;
    array->result = array->result == old ? value : array->result;
}

// The average of two vectors of bytes, in words.
static Array average(void) {
    Array array = {0};
    const FoldryValue a = append(&array, FOLDRY_OP_OPAQUE, 8, 0, 0);
    const FoldryValue b = append(&array, FOLDRY_OP_OPAQUE, 8, 0, 0);
    const FoldryValue one = constant(&array, (FoldryType){32, 16}, 1);
    const FoldryValue x = append(&array, FOLDRY_OP_ZEXT, 32, a, 0);
    const FoldryValue y = append(&array, FOLDRY_OP_ZEXT, 32, b, 0);
    const FoldryValue half =
        append(&array, FOLDRY_OP_LSHR, 32, append(&array, FOLDRY_OP_ADD, 32, x, y), one);
    array.result = append(&array, FOLDRY_OP_TRUNC, 8, half, 0);
    return array;
}

static const FoldryValue INSTRUCTIONS[] = {4, 5, 6, 7, 8}; // of the average

static GPtrArray *rules_for_average(void) {
    GPtrArray *rules = rule_list_new();
    cr_assert(rules_load(SOURCE_DIR "/rules/narrowing.aarch64.rules", rules, NULL));
    cr_assert(rules_load(SOURCE_DIR "/rules/fixed-point.aarch64.rules", rules, NULL));
    return rules;
}

Test(select, any_scratch_will_do_and_enough_gives_the_best) {
    g_autoptr(GPtrArray) rules = rules_for_average();
    g_autoptr(Tables) tables = tables_build(target_named("aarch64", NULL), rules, NULL);
    const size_t enough = foldry_scratch_size(G_N_ELEMENTS(INSTRUCTIONS));
    for (size_t size = enough; size > 0; size = size * 15 / 16) {
        Array array = average();
        g_autofree void *scratch = g_malloc(size);
        const FoldryHost host = {&array, inspect, can_build, build, constant};
        const FoldryBlock block = {
            INSTRUCTIONS, G_N_ELEMENTS(INSTRUCTIONS), 1, 0, scratch, size, place, replace};
        const size_t replaced = foldry_select(tables_words(tables), &host, &block);
        cr_assert_eq(replaced > 0, array.count > average().count);
        if (size < enough)
            continue;
        const FoldryView *result = &array.values[array.result];
        char name[32];
        foldry_name(tables_words(tables), FOLDRY_NAMES_INSTRUCTIONS,
                    result->opcode - FOLDRY_OP_MACHINE, name, sizeof name);
        cr_assert_str_eq(name, "neon.uhadd");
        cr_assert_eq(result->operands[0] + result->operands[1], 1 + 2);
    }
}

static int machine_is_dear(void *context, const FoldryInstruction *instruction) {
    (void)context;
    return instruction->opcode >= FOLDRY_OP_MACHINE ? 100 * FOLDRY_TURN : -1;
}

Test(select, goes_by_the_costs_of_the_host) {
    g_autoptr(GPtrArray) rules = rules_for_average();
    g_autoptr(Tables) tables = tables_build(target_named("aarch64", NULL), rules, NULL);
    const size_t size = foldry_scratch_size(G_N_ELEMENTS(INSTRUCTIONS));
    g_autofree void *scratch = g_malloc(size);
    Array array = average();
    const FoldryHost host = {&array, inspect, can_build, build, constant};
    const FoldryBlock block = {INSTRUCTIONS, G_N_ELEMENTS(INSTRUCTIONS), 1, 0, scratch, size, place,
                               replace,      .cost = machine_is_dear};
    cr_assert_gt(foldry_select(tables_words(tables), &host, &block), 0);
    for (uint32_t i = 1; i <= array.count; i++)
        cr_expect_lt(array.values[i].opcode, FOLDRY_OP_MACHINE);
}
