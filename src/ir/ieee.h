// IEEE 754 arithmetic on the bits of half, float and double, rounding to nearest even.
//
// Where the standard gives a NaN, these give bits that mean nothing: the caller deals with NaNs.
// No result is poison unless an operand is.
#pragma once

#include "ir/value.h"

static inline Bits ieee_infinity(uint32_t width) {
    return bits_mask(width - 1) & ~bits_mask(float_fraction_bits(width));
}

static inline Value ieee_magnitude(Value a) {
    return bit_and(a, like(a, (SignedBits)bits_mask(width_of(a) - 1)));
}

static inline Value ieee_negate(Value a) {
    return bit_xor(a, like(a, (SignedBits)bits_sign(width_of(a))));
}

static inline Value ieee_with_sign(Value is_minus, Value magnitude) {
    return pick(is_minus, ieee_negate(magnitude), magnitude);
}

static inline Value ieee_is_infinite(Value a) {
    return equal(ieee_magnitude(a), like(a, (SignedBits)ieee_infinity(width_of(a))));
}

static inline Value ieee_is_nan(Value a) {
    return below(like(a, (SignedBits)ieee_infinity(width_of(a))), ieee_magnitude(a));
}

static inline Value ieee_is_zero(Value a) {
    return is_zero(ieee_magnitude(a));
}

Value ieee_add(Value a, Value b);
Value ieee_multiply(Value a, Value b);
Value ieee_divide(Value a, Value b);
// With the quotient rounded towards zero, as in C's fmod.
Value ieee_remainder(Value a, Value b);
Value ieee_multiply_add(Value a, Value b, Value c);
Value ieee_square_root(Value a);
// `mode` is OP_FLOOR, OP_CEIL, OP_FTRUNC, OP_ROUND or OP_ROUNDEVEN.
Value ieee_round_to_integer(Op mode, Value a);
// Times two to that power, which is signed and of any width.
Value ieee_scale(Value a, Value power);
Value ieee_convert(Value a, uint32_t width);
Value ieee_from_unsigned(Value a, uint32_t width);
// The magnitude, rounded towards zero, in `bits` + 1 bits; all ones where it needs over `bits`.
Value ieee_to_unsigned(Value a, uint32_t bits);
