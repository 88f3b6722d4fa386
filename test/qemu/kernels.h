// What random kernels are written with.
#pragma once

#include <stdint.h>

typedef uint8_t u8;
typedef int8_t i8;
typedef uint16_t u16;
typedef int16_t i16;
typedef uint32_t u32;
typedef int32_t i32;

enum { ROUNDS = 6, FAULTED = 0xFA17 };

// A kernel may touch the items from `first` up to `stride * (n - 1) + end`.
typedef struct {
    int item_size;
    int stride;
    int first;
    int end;
} Span;

typedef void Kernel(void *d, const void *a, const void *b, int k, int n);
extern Kernel *const KERNELS[];
extern const Span SPANS[][3]; // of `d`, `a` and `b`
extern const int LENGTHS[ROUNDS];

#define KERNEL(name, D, A, B)                                                                      \
    void name(D d[restrict], const A a[restrict], const B b[restrict], int k, int n)

static inline i32 min(i32 a, i32 b) {
    return a < b ? a : b;
}

static inline i32 max(i32 a, i32 b) {
    return a > b ? a : b;
}

static inline i32 magnitude(i32 a) {
    return a < 0 ? -a : a;
}
