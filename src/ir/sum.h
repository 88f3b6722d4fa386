// Scalar terms as sums of multiples, so that addresses that are computed differently compare equal.
#pragma once

#include "ir/graph.h"

enum { MAX_SUMMANDS = 12 };

typedef struct {
    TermId term;
    uint64_t factor;
} Summand;

// In the order of their terms. It wraps at the width of the terms.
typedef struct {
    Summand parts[MAX_SUMMANDS];
    uint32_t count;
    uint64_t constant;
    bool overflowed;
} Sum;

// Adds `factor` times `term`. The sum is right wherever the term is not poison.
void sum_add(Sum *sum, Graph *graph, TermId term, uint64_t factor);
// Without the constant.
TermId sum_term(const Sum *sum, Graph *graph, Type type);
