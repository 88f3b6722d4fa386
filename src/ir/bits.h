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
