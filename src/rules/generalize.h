// Turns a rewrite that was found at one width, for one value of each symbolic constant, into a
// rule over T. Each literal of the replacement is read as an expression of the symbols and the
// width, and each such reading gets a precondition.
#pragma once

#include "rules/precondition.h"
#include "rules/prove.h"

typedef struct {
    Rule pattern; // all that the rule will have, but its replacement and precondition; borrowed
    TermId symbols[MAX_EXAMPLE_SYMBOLS];
    Bits values[MAX_EXAMPLE_SYMBOLS];
    uint32_t symbol_count;
    uint32_t bits;        // that stood for T
    bool is_of_any_width; // whether the pattern means as much at other widths
    const Graph *found;   // its inputs are the pattern's
    TermId replacement;
} Example;

// The simplest reading, with no precondition. It is good for finding the cost.
Rule *generalize_roughly(const Example *example);
// The rules worth trying to prove, widest first.
GPtrArray *generalize(const Example *example);
// For a pattern with no symbols: a proved rule with symbols in place of its literals, or NULL.
Rule *generalize_literals(const Example *example, Prover *prover);
