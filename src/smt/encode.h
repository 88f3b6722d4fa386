// Scalar terms as Z3 expressions.
#pragma once

#include "ir/graph.h"

#include <z3.h>

typedef struct {
    Z3_ast bits;   // a bit-vector; means nothing when poison
    Z3_ast poison; // a boolean
} Encoded;

// Encodes the terms in `order` into `encoded`, which is indexed by id.
void encode_terms(Z3_context z3, const Graph *graph, const GArray *order, Encoded *encoded);

Z3_ast encode_bits(Z3_context z3, Bits value, uint32_t width);
Z3_ast encode_is_true(Z3_context z3, Encoded condition);
Bits decode_bits(Z3_context z3, Z3_ast numeral);
