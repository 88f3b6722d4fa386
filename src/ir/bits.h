// One lane's bits, kept zero-extended, for widths up to MAX_BITS.
#pragma once

#include "base/random.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 Bits;
__extension__ typedef __int128 SignedBits;

// A term may be wider than MAX_BITS. Its constants are then sign-extended from that.
enum { MAX_BITS = 128, MAX_WIDE_BITS = 1 << 14 };

static inline Bits bits_mask(uint32_t width) {
    return width >= MAX_BITS ? ~(Bits)0 : ((Bits)1 << width) - 1;
}

static inline Bits bits_sign(uint32_t width) {
    return bits_mask(width) ^ (bits_mask(width) >> 1);
}

static inline SignedBits bits_signed(Bits value, uint32_t width) {
    return (SignedBits)((value ^ bits_sign(width)) - bits_sign(width));
}

// The number of bits up to the highest that is set.
static inline uint32_t bits_length(Bits value) {
    const uint64_t high = (uint64_t)(value >> 64);
    return high    ? MAX_BITS - (uint32_t)__builtin_clzll(high)
           : value ? 64 - (uint32_t)__builtin_clzll((uint64_t)value)
                   : 0;
}

// MAX_BITS for 0.
static inline uint32_t bits_trailing_zeros(Bits value) {
    return bits_length(~value & (value - 1));
}

static inline bool bits_is_power(Bits value) {
    return value && !(value & (value - 1));
}

// Of an odd number, by Newton's iteration.
static inline Bits bits_inverse(Bits odd) {
    Bits inverse = 1;
    while (inverse * odd != 1)
        inverse *= 2 - inverse * odd;
    return inverse;
}

// Appends the signed decimal value.
void bits_print(GString *out, Bits value, uint32_t width);

// Reads the signed decimal number that `text` starts with.
Bits bits_parse(const char *text);

// A random value that is often zero, extreme, sparse, dense or close to a power of two.
Bits bits_random(Random *random, uint32_t width);

// The value of a scalar, or of one lane of a vector.
typedef struct {
    Bits bits; // 0 when poison
    bool poison;
} Lane;

static inline bool lane_is_true(Lane lane) {
    return !lane.poison && lane.bits == 1;
}
