#include "enum/kernels.h"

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

void row_fill(const Kernels *kernels, Chunk *row, size_t count, uint64_t value) {
    uint64_t word = value;
    for (uint32_t filled = kernels->lane_bits; filled < 64; filled *= 2)
        word |= word << filled;
    for (size_t i = 0; i < count; i++)
        row[i] = (Chunk){{word, word, word, word}};
}
