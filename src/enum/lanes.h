// Vector primitives for lanes.c, at the lane width LANE_BITS.
#pragma once

#include "enum/kernels.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define PASTE(a, b, c) a##b##c
#define SIZED(prefix, bits, suffix) PASTE(prefix, bits, suffix)

typedef SIZED(uint, LANE_BITS, _t) Unsigned;
typedef SIZED(int, LANE_BITS, _t) Signed;
typedef Unsigned Vec __attribute__((vector_size(CHUNK_BYTES), may_alias));
typedef Signed SignedVec __attribute__((vector_size(CHUNK_BYTES), may_alias));
typedef uint64_t WordVec __attribute__((vector_size(CHUNK_BYTES), may_alias));

#define INLINE static inline __attribute__((always_inline))

// The constants of one operation's widths.
typedef struct {
    Vec bits;
    Vec mask;
    Vec sign;
    Vec result_mask;
} Sizes;

INLINE Vec splat(uint64_t value) {
    return (Vec){0} + (Unsigned)value;
}

INLINE Sizes sizes_of(Widths widths) {
    return (Sizes){splat(widths.operand), splat(UINT64_MAX >> (64 - widths.operand)),
                   splat((uint64_t)1 << (widths.operand - 1)),
                   splat(UINT64_MAX >> (64 - widths.result))};
}

INLINE Vec load(const Chunk *chunk) {
    return *(const Vec *)chunk;
}

INLINE Vec load_at(Stream stream, size_t index) {
    return load(stream.at + index * stream.step);
}

INLINE void store(Chunk *chunk, Vec value) {
    *(Vec *)chunk = value;
}

INLINE bool any(Vec value) {
#ifdef __AVX2__
    return !_mm256_testz_si256((__m256i)value, (__m256i)value);
#else
    const WordVec words = (WordVec)value;
    return (words[0] | words[1] | words[2] | words[3]) != 0;
#endif
}

// Comparisons give all ones or all zeros in each lane.
INLINE Vec equal(Vec a, Vec b) {
    return (Vec)(a == b);
}

INLINE Vec is_zero(Vec a) {
    return equal(a, splat(0));
}

INLINE Vec below(Vec a, Vec b) {
    const Vec top = splat((uint64_t)1 << (LANE_BITS - 1));
    return (Vec)((SignedVec)(a ^ top) < (SignedVec)(b ^ top));
}

INLINE Vec less(Vec a, Vec b, Sizes k) {
    return below(a ^ k.sign, b ^ k.sign);
}

INLINE Vec is_negative(Vec a, Sizes k) {
    return equal(a & k.sign, k.sign);
}

INLINE Vec blend(Vec condition, Vec if_set, Vec if_clear) {
    return (condition & if_set) | (~condition & if_clear);
}

INLINE Vec negate_if(Vec condition, Vec a) {
    return (a ^ condition) - condition;
}

INLINE Vec magnitude(Vec a, Sizes k) {
    return negate_if(is_negative(a, k), a) & k.mask;
}

// No x86 level shifts bytes by a variable, so that takes three fixed shifts.
#if LANE_BITS == 8
#define SHIFT(a, direction, amount)                                                                \
    (a) = blend(is_zero((amount) & 1), (a), (a)direction 1);                                       \
    (a) = blend(is_zero((amount) & 2), (a), (a)direction 2);                                       \
    return blend(is_zero((amount) & 4), (a), (a)direction 4)
#else
#define SHIFT(a, direction, amount) return (a)direction((amount) & (LANE_BITS - 1))
#endif

INLINE Vec shift_left(Vec a, Vec amount) {
    SHIFT(a, <<, amount);
}

INLINE Vec shift_right(Vec a, Vec amount) {
    SHIFT(a, >>, amount);
}

INLINE Vec shift_right_signed(Vec a, Vec amount, Sizes k) {
    return shift_right(a ^ k.sign, amount) - shift_right(k.sign, amount);
}

// No x86 level divides integers in vectors. A quotient of doubles is exact up to 32 bits, and they
// convert fastest from signed numbers. `b` is not zero.
INLINE Vec quotient(Vec a, Vec b) {
#if LANE_BITS == 32
    typedef double Doubles __attribute__((vector_size(2 * CHUNK_BYTES)));
    const Vec top = splat((uint64_t)1 << 31);
    const Doubles x = __builtin_convertvector((SignedVec)(a ^ top), Doubles) + 0x1p31;
    const Doubles y = __builtin_convertvector((SignedVec)(b ^ top), Doubles) + 0x1p31;
    const Vec by_one = equal(b, splat(1));
    const Doubles divisor = y - __builtin_convertvector((SignedVec)by_one, Doubles);
    return blend(by_one, a, (Vec) __builtin_convertvector(x / divisor, SignedVec));
#else
    return a / b;
#endif
}

INLINE Vec remainder_of(Vec a, Vec b) {
    return a - quotient(a, b) * b;
}

// The bits below the lowest one.
INLINE Vec trailing_zeros(Vec a) {
    return ~a & (a - 1);
}

INLINE Vec count_ones(Vec a) {
    a -= a >> 1 & splat(0x5555555555555555U);
    a = (a & splat(0x3333333333333333U)) + (a >> 2 & splat(0x3333333333333333U));
    a = (a + (a >> 4)) & splat(0x0F0F0F0F0F0F0F0FU);
    for (int shift = 8; shift < LANE_BITS; shift *= 2)
        a += a >> shift;
    return a & 0x7F;
}

INLINE Vec smear_right(Vec a) {
    for (int shift = 1; shift < LANE_BITS; shift *= 2)
        a |= a >> shift;
    return a;
}
