// What random kernels are written with.
#pragma once

#include <stdint.h>

typedef uint8_t u8;
typedef int8_t i8;
typedef uint16_t u16;
typedef int16_t i16;
typedef uint32_t u32;
typedef int32_t i32;

// It reads up to 4n + 8 items of `a` and of `b`, and writes up to 4n of `d`, or one.
typedef void Kernel(void *d, const void *a, const void *b, int k, int n);
extern Kernel *const KERNELS[];

#define KERNEL(name, D, A, B)                                                                      \
    void name(D d[restrict], const A a[restrict], const B b[restrict], int k, int n)

static inline i32 min(i32 a, i32 b) {
    return a < b ? a : b;
}

static inline i32 max(i32 a, i32 b) {
    return a > b ? a : b;
}

static inline i32 abs(i32 a) {
    return a < 0 ? -a : a;
}
