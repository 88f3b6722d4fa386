// Scalar terms as Z3 expressions, in one of two exact encodings.
//
// Bit-vectors can say anything. But a SAT solver needs tens of milliseconds to see that 64-bit
// order is transitive, so terms that are linear go to integer arithmetic, at any width.
#pragma once

#include "ir/graph.h"

#include <z3.h>

typedef struct {
    Z3_ast value;  // means nothing when poison
    Z3_ast poison; // a boolean
} Encoded;

// One operation's operands, none of them poison.
typedef struct {
    Z3_context z3;
    Z3_ast a, b;
    uint32_t width;
} Operands;

typedef struct {
    Z3_ast (*literal)(Z3_context z3, Bits value, uint32_t width);
    Z3_ast (*is_set)(Z3_context z3, Z3_ast condition); // of an i1
    // What a variable of the literals' sort must meet to be a value of `width` bits, or NULL.
    Z3_ast (*is_in_range)(Z3_context z3, Z3_ast variable, uint32_t width);
    Encoded (*apply)(const Term *term, const Operands *x);
} Theory;

extern const Theory BIT_VECTORS, INTEGERS;
// Bit-vectors, but with an unknown function for the value of each hard term. What holds here holds
// in the exact encodings.
extern const Theory UNKNOWN_FUNCTIONS;

bool term_is_hard(const Graph *graph, const Term *term);
Z3_ast unknown_function(Z3_context z3, Op op, uint32_t width, const Z3_ast *operands,
                        uint8_t count);
// A product, quotient or remainder of which only the easy cases and the bounds are known. With the
// real operation for the unknown function, it is exact wherever that is defined.
Z3_ast unknown_arithmetic(Op op, const Operands *x);

// Whether INTEGERS can encode the term.
bool term_is_linear(const Graph *graph, const Term *term);

// Encodes the terms in `order` into `encoded`, which is indexed by id.
void encode_terms(const Theory *theory, Z3_context z3, const Graph *graph, const GArray *order,
                  Encoded *encoded);
Bits decode_literal(Z3_context z3, Z3_ast literal);

Z3_ast either(Z3_context z3, Z3_ast a, Z3_ast b);
Z3_ast both(Z3_context z3, Z3_ast a, Z3_ast b);
Z3_ast differs(Z3_context z3, Z3_ast a, Z3_ast b);
