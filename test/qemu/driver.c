// Runs pairs of functions on edge and random inputs, and writes the index of each pair that
// disagrees to standard output. Freestanding; built for one LANE_BITS and LANES at a time.
#include "system.h"

#include <stdint.h>

#define PASTE(a, b, c) a##b##c
#define SIZED(prefix, bits, suffix) PASTE(prefix, bits, suffix)

typedef SIZED(uint, LANE_BITS, _t) Lane;
#if defined SCALABLE
typedef SIZED(__SVUint, LANE_BITS, _t) Value
    __attribute__((arm_sve_vector_bits(LANES * LANE_BITS)));
#elif LANES == 0
typedef Lane Value;
#else
typedef Lane Value __attribute__((vector_size(LANES * sizeof(Lane))));
#endif

enum { LANE_COUNT = LANES ? LANES : 1, ARITY = 8, TESTS = 2048 };

// A function with fewer parameters ignores the rest.
typedef Value Function(Value, Value, Value, Value, Value, Value, Value, Value);

typedef struct {
    Function *original;
    Function *rewritten;
    uint64_t constants[2];
} Pair;

extern const Pair PAIRS[];

typedef union {
    Value value;
    Lane lanes[LANE_COUNT];
} Lanes;

static uint64_t next_random(void) {
    static uint64_t state = 0x9E3779B97F4A7C15U;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static Lane draw(const uint64_t *constants, Lane first, Lane previous) {
    const uint64_t noise = next_random();
    const Lane anchors[] = {
        0,        (Lane)1 << (LANE_BITS - 1), (Lane)constants[0], (Lane)constants[1], first,
        previous, (Lane)next_random(),        (Lane)next_random()};
    return anchors[noise & 7] + (noise & 8 ? 0 : noise & 16 ? 1 : (Lane)-1);
}

static Lanes inputs[TESTS / LANE_COUNT][ARITY];

static void draw_inputs(const uint64_t *constants) {
    for (int round = 0; round < TESTS / LANE_COUNT; round++)
        for (int lane = 0; lane < LANE_COUNT; lane++)
            for (int i = 0; i < ARITY; i++)
                inputs[round][i].lanes[lane] = draw(constants, inputs[round][0].lanes[lane],
                                                    inputs[round][i ? i - 1 : 0].lanes[lane]);
}

static Value call(Function *function, const Lanes *in) {
    return function(in[0].value, in[1].value, in[2].value, in[3].value, in[4].value, in[5].value,
                    in[6].value, in[7].value);
}

static int agrees(const Pair *pair) {
    for (int round = 0; round < TESTS / LANE_COUNT; round++) {
        const volatile Lanes expected = {call(pair->original, inputs[round])};
        const volatile Lanes actual = {call(pair->rewritten, inputs[round])};
        for (int lane = 0; lane < LANE_COUNT; lane++)
            if (expected.lanes[lane] != actual.lanes[lane])
                return 0;
    }
    return 1;
}

// NOLINTNEXTLINE(misc-use-internal-linkage): the linker is told to start here.
void run(void) {
    for (uint32_t i = 0; PAIRS[i].original; i++) {
        const uint64_t *constants = PAIRS[i].constants;
        if (i == 0 || constants[0] != PAIRS[i - 1].constants[0] ||
            constants[1] != PAIRS[i - 1].constants[1])
            draw_inputs(constants);
        if (!agrees(&PAIRS[i]))
            system_call(SYS_WRITE, 1, &i, sizeof i);
    }
    system_call(SYS_EXIT, 0, 0, 0);
}
