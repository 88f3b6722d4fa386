#include "enum/inputs.h"

enum {
    SEED = 20110604,
    BYTE_VALUES = 256,
    FIRST_EDGE_TEST = 128,
    EDGE_TESTS = 125,
    EDGE_STRIDE = 47
};

static Bits near(Random *random, Bits value, uint32_t bits) {
    const Bits neighbours[] = {value,     value,     value,
                               value + 1, value - 1, value ^ bits_sign(bits),
                               ~value,    -value,    value ^ (Bits)1 << random_below(random, bits)};
    return neighbours[random_below(random, G_N_ELEMENTS(neighbours))];
}

static Bits draw(Random *random, const SpaceSpec *spec, const Test *test, uint32_t input) {
    const uint32_t bits = spec->classes[spec->leaf_classes[input]].bits;
    const uint32_t kind = random_below(random, 10);
    const uint32_t pick = (uint32_t)random_next(random);
    if (spec->leaf_classes[input] == spec->arm_class) // Equal arms would hide the condition.
        return (Bits)pick << 1 | (input & 1);
    if (kind < 3 && input > 0)
        return near(random, test->values[input - 1 - (pick & 1 ? 0 : pick / 2 % input)], bits);
    if (kind >= 8 && spec->constant_count > 0)
        return near(random, spec->constants[pick % spec->constant_count], bits);
    return bits_random(random, bits);
}

// Every combination of the values at which compares and carries turn, as far as the tests go.
static void put_on_edges(const SpaceSpec *spec, uint32_t index, Test *test) {
    const uint32_t edge_count =
        spec->input_count <= 2 + 2 * (spec->arm_class != MAX_CLASSES) ? 9 : 5;
    for (uint32_t input = 0; input < spec->input_count; input++) {
        const uint32_t bits = spec->classes[spec->leaf_classes[input]].bits;
        const Bits sign = bits_sign(bits);
        const Bits edges[] = {0, ~(Bits)0, sign, sign - 1, 1, sign + 1, sign - 2, ~(Bits)1, 2};
        if (spec->leaf_classes[input] == spec->arm_class)
            continue;
        test->values[input] = (uint64_t)(edges[index % edge_count] & bits_mask(bits));
        index /= edge_count;
    }
}

static bool has_one_byte_input(const SpaceSpec *spec) {
    const uint32_t arms = spec->arm_class == MAX_CLASSES ? 0 : 2;
    return spec->input_count == arms + 1 && spec->leaf_classes[0] != spec->arm_class &&
           spec->classes[spec->leaf_classes[0]].bits == 8;
}

// A sum or an extreme of unrelated lanes is nearly always large, so some tests have lanes that
// repeat.
static void relate_slots(Random *random, const SpaceSpec *spec, Test *slots) {
    for (uint32_t input = 0; input < spec->input_count; input++) {
        const uint32_t lanes = type_lane_count(spec->classes[spec->leaf_classes[input]]);
        const uint32_t kind = random_below(random, 4);
        const uint32_t odd_one = random_below(random, lanes);
        const uint64_t usual = slots[random_below(random, spec->slots)].values[input];
        for (uint32_t slot = 0; slot < spec->slots; slot++) {
            if (slot >= lanes)
                slots[slot].values[input] = slots[slot - lanes].values[input];
            else if (kind < 2 && (kind == 0 || slot != odd_one))
                slots[slot].values[input] = usual;
        }
    }
}

GArray *tests_generate(const SpaceSpec *spec, uint32_t count) {
    Random random = {SEED};
    GArray *tests = g_array_sized_new(FALSE, FALSE, sizeof(Test), count);
    for (uint32_t i = 0; i < count; i++) {
        Test test = {0};
        for (uint32_t input = 0; input < spec->input_count; input++) {
            const uint32_t bits = spec->classes[spec->leaf_classes[input]].bits;
            test.values[input] = (uint64_t)(draw(&random, spec, &test, input) & bits_mask(bits));
        }
        // The first chunk filters candidates, and does that best with mixed values.
        if (i >= FIRST_EDGE_TEST && (i < FIRST_EDGE_TEST + EDGE_TESTS || i % 4 == 0))
            put_on_edges(spec, i * EDGE_STRIDE, &test);
        if (has_one_byte_input(spec)) // An odd stride visits every value, well spread.
            test.values[0] = i * 157 % BYTE_VALUES;
        for (uint32_t input = 0; input < spec->input_count; input++)
            test.values[input] = known_coerce(spec->input_known[input], test.values[input],
                                              spec->classes[spec->leaf_classes[input]].bits);
        g_array_append_val(tests, test);
        if (spec->slots > 1 && tests->len % spec->slots == 0)
            relate_slots(&random, spec, &g_array_index(tests, Test, tests->len - spec->slots));
    }
    return tests;
}
