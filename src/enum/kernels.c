#include "enum/kernels.h"

#include <string.h>

// CMake builds lanes.c once for each of these.
#define DECLARE_LEVEL(level)                                                                       \
    extern const Kernels kernels_##level##_8, kernels_##level##_32, kernels_##level##_64;
#define LEVEL(level) {&kernels_##level##_8, &kernels_##level##_32, &kernels_##level##_64}

DECLARE_LEVEL(portable)
#ifdef __x86_64__
DECLARE_LEVEL(avx2)
DECLARE_LEVEL(avx512)
static const Kernels *const LEVELS[SIMD_COUNT][3] = {LEVEL(portable), LEVEL(avx2), LEVEL(avx512)};
#else
static const Kernels *const LEVELS[SIMD_COUNT][3] = {LEVEL(portable)};
#endif

const char *const SIMD_NAMES[SIMD_COUNT] = {"portable", "avx2", "avx512"};

bool simd_is_available(SimdLevel level) {
#ifdef __x86_64__
    if (level == SIMD_AVX2)
        return __builtin_cpu_supports("avx2");
    if (level == SIMD_AVX512)
        return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq");
#endif
    return level == SIMD_PORTABLE;
}

SimdLevel simd_best(void) {
    SimdLevel level = SIMD_COUNT - 1;
    while (!simd_is_available(level))
        level--;
    return level;
}

const Kernels *kernels_for(SimdLevel level, uint32_t bits) {
    return LEVELS[level][(bits > 8) + (bits > 32)];
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a lane's first bytes are its low ones");

uint64_t row_get(const Kernels *kernels, const Chunk *row, size_t test) {
    const size_t bit = test * kernels->lane_bits;
    const uint64_t word = row[bit / 256].words[bit / 64 % 4];
    return word >> bit % 64 & UINT64_MAX >> (64 - kernels->lane_bits);
}

void row_set(const Kernels *kernels, Chunk *row, size_t test, uint64_t value) {
    const size_t size = kernels->lane_bits / 8;
    memcpy((uint8_t *)row + test * size, &value, size);
}

void row_fill(const Kernels *kernels, Chunk *row, size_t count, uint64_t value) {
    uint64_t word = value;
    for (uint32_t filled = kernels->lane_bits; filled < 64; filled *= 2)
        word |= word << filled;
    for (size_t i = 0; i < count; i++)
        row[i] = (Chunk){{word, word, word, word}};
}
