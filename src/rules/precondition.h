// Guesses for which values of its symbolic constants a rule holds.
//
// The rule is run on 16 values of each symbol, and the precondition is the widest short conjunction
// under which it always held. At 4 bits those are all the values that there are.
#pragma once

#include "rules/rule.h"

enum { MAX_EXAMPLE_SYMBOLS = 2, POINT_BITS = 4 };

// A rule's symbols, and values at which it is known to hold.
typedef struct {
    TermId ids[MAX_EXAMPLE_SYMBOLS];
    Bits values[MAX_EXAMPLE_SYMBOLS];
    uint32_t count;
    uint32_t bits;       // of those values
    uint32_t trial_bits; // at which the rule is run
} Symbols;

// Of an expression of constants.
Bits symbols_evaluate(const Symbols *symbols, const Graph *graph, TermId id);

typedef struct {
    TermId precondition; // or NO_TERM
    uint32_t coverage;   // how many of the values that were tried meet it; 0 if there is none
    uint32_t clause_count;
} Guess;

// It is true of the known values, and is added to the rule's graph.
Guess precondition_guess(const Rule *rule, const Symbols *symbols);
