// Sums of multiples of terms, modulo a power of two, as the simplifier reads and writes them.
//
// A condition among the terms counts as 0 or 1, so a select of two constants is a polynomial too.
#pragma once

#include "smt/logic.h"

enum { MAX_MONOMIALS = 24 };

typedef struct {
    TermId term;
    Bits factor;
} Monomial;

// In the order of their terms, and with no factor of 0.
typedef struct {
    uint32_t width;
    uint32_t count;
    Bits constant;
    bool overflowed; // whether a monomial was left out for want of room
    Monomial parts[MAX_MONOMIALS];
} Polynomial;

void polynomial_start(Polynomial *sum, uint32_t width, Bits constant);
// Adds `factor` times a term that is as wide as the sum, or is a condition.
void polynomial_add(Polynomial *sum, const Graph *graph, TermId term, Bits factor);
// The term as a polynomial, which has not overflowed.
void polynomial_of(Polynomial *sum, const Graph *graph, TermId term);
// Equal polynomials give the same term.
TermId polynomial_term(const Polynomial *sum, Simplifier *simplifier);
// Whether it is just one term that it does not look into.
bool polynomial_is_atom(const Polynomial *sum);
