// Scalar terms as Z3 expressions. A condition is a boolean in every theory.
//
// Bit-vectors can say anything. But a SAT solver needs tens of milliseconds to see that 64-bit
// order is transitive, so terms that are linear go to integer arithmetic.
#pragma once

#include "smt/range.h"

#include <z3.h>

typedef struct {
    Z3_ast value;    // means nothing when poison
    Z3_ast poison;   // a boolean
    Interval within; // of an integer
    Z3_ast fact;     // what the query has to assume of a variable or an unknown function, or NULL
} Encoded;

// One operation's operands, none of them poison.
typedef struct {
    Z3_context z3;
    Z3_ast a, b;
    uint32_t width;
    Interval a_within, b_within;
} Operands;

// A term that a theory does not know becomes an unknown function of its operands. Such a term has
// to be of a normal form. What then holds, holds of the real terms too.
typedef struct Theory {
    Z3_ast (*literal)(Z3_context z3, Bits value, uint32_t width);
    // Of a literal or a variable that is no poison.
    Encoded (*leaf)(Z3_context z3, const Term *term, Z3_ast value);
    Encoded (*apply)(const Term *term, const Operands *x);
    bool (*knows)(const Graph *graph, const Term *term);
    Encoded (*approximate)(Z3_context z3, const Graph *graph, TermId id, const Encoded *encoded,
                           Range range);
} Theory;

extern const Theory BIT_VECTORS, INTEGERS;
// Bit-vectors that know a product or a quotient only by its easy cases and its bounds.
extern const Theory EASY_BIT_VECTORS;

// Encodes the terms in `order` into `encoded`, which is indexed by id.
void encode_terms(const Theory *theory, Z3_context z3, const Graph *graph, const GArray *order,
                  Encoded *encoded);
Bits decode_literal(Z3_context z3, Z3_ast literal);

// ---- For the theories

Z3_ast either(Z3_context z3, Z3_ast a, Z3_ast b);
Z3_ast both(Z3_context z3, Z3_ast a, Z3_ast b);
Z3_ast differs(Z3_context z3, Z3_ast a, Z3_ast b);

static inline bool op_is_logic(Op op) {
    return op >= OP_AND && op <= OP_NE;
}

// Such an operation on conditions.
Z3_ast apply_logic(Op op, const Operands *x);
// There is one for each name and list of sorts.
Z3_ast unknown_function(Z3_context z3, const char *name, Z3_sort result, const Z3_ast *operands,
                        uint8_t count);
