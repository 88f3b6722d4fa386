// Exports a function for each row of the includer's OPERATIONS, and lists them in FUNCTIONS.
// A row names an x86 intrinsic and its arguments: `a`, `b` and `c` are vectors of its own width,
// `half` is one of 128 bits and `n` an integer. Both widths of an operation belong in one file, as
// SIMDe often builds the wider from the narrower.
#pragma once

#include <simde/x86/avx2.h>

// The layout that test/qemu/pipe.c passes.
enum { OPERAND_STRIDE = 256 };
#define OPERAND(type, index) (*(const type *)((const char *)operands + OPERAND_STRIDE * (index)))

#define DEFINE(name, type, ...)                                                                    \
    void name(const void *operands, void *result) {                                                \
        const type a = OPERAND(type, 0), b = OPERAND(type, 1), c = OPERAND(type, 2);               \
        const simde__m128i half = OPERAND(simde__m128i, 3);                                        \
        const int n = OPERAND(int, 4);                                                             \
        *(__typeof__(simde_##name(__VA_ARGS__)) *)result = simde_##name(__VA_ARGS__);              \
    }

#define SSE(name, ...) ROW(mm_##name, simde__m128i, __VA_ARGS__)
#define AVX(name, ...) ROW(mm256_##name, simde__m256i, __VA_ARGS__)
#define BOTH(name, ...) SSE(name, __VA_ARGS__) AVX(name, __VA_ARGS__)

#define ROW DEFINE
OPERATIONS
#undef ROW

#define ROW(name, ...) name,
void (*const FUNCTIONS[])(const void *, void *) = {OPERATIONS 0};
