// The simplifier's sums, products, extensions and fields, none of them wide.
//
// Values that are joined are a sum too: 256 * zext(high) + zext(low). A field is taken of the
// monomials that make it, and neighbouring fields of one value are joined again.
#pragma once

#include "smt/polynomial.h"

// A sum of up to half as many bits is checked for wrapping at this width. What is assumed of it
// there is what lets it be extended term by term.
enum { EXACT_BITS = 64 };

// The term for the polynomial, once its neighbouring fields are joined.
TermId arithmetic_total(Simplifier *simplifier, Polynomial *sum);
// OP_ADD, OP_SUB or OP_MUL.
TermId arithmetic_apply(Simplifier *simplifier, Op op, TermId a, TermId b);
// OP_AND, OP_OR or OP_XOR.
TermId arithmetic_bitwise(Simplifier *simplifier, Op op, TermId a, TermId b);
TermId arithmetic_scale(Simplifier *simplifier, TermId a, Bits factor);
// `count` bits of `a`, from bit `low` up, all of which it has.
TermId arithmetic_field(Simplifier *simplifier, TermId a, uint32_t low, uint32_t count);
// Truncates, or extends with `extension`.
TermId arithmetic_resize(Simplifier *simplifier, Op extension, TermId a, uint32_t width);
// The sum, difference or product, in a width in which it cannot wrap. That must not be wide.
TermId arithmetic_exactly(Simplifier *simplifier, Op op, Op extension, TermId a, TermId b);
