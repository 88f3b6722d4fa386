// What is known of a value without running the code: a signed range, and bits that are clear.
//
// It holds in every lane that is not poison, whatever an undef picks. It never rests on a flag,
// since a rewrite may drop that.
#pragma once

#include "ir/graph.h"

enum { MAX_KNOWN_BITS = 64, MAX_FACTS = 8 };

typedef struct {
    uint64_t zeros;
    int64_t least;
    int64_t most;
} Known;

Known known_nothing(uint32_t bits);
bool known_allows(Known known, uint64_t value, uint32_t bits);
// `value` if that is allowed, and else one that is, where one is easy to find.
uint64_t known_coerce(Known known, uint64_t value, uint32_t bits);

// What a rule needs to have known of one of its values: a range, or else bits that are clear.
// The other terms are constants of the value's type, or NO_TERM.
typedef struct {
    TermId value;
    TermId least;
    TermId most;
    TermId clear;
} Fact;

typedef struct {
    Fact facts[MAX_FACTS];
    uint32_t count;
} Facts;

Fact fact_in_range(Graph *graph, TermId value, int64_t least, int64_t most);
Fact fact_clear(Graph *graph, TermId value, SignedBits zeros);
// The lanes in which the fact holds. It holds of poison.
TermId fact_condition(Graph *graph, Fact fact);
