// Turns a rewrite that was found at one width, for one value of each symbolic constant, into a
// rule over T.
//
// Each literal of the replacement is read as an expression of the symbols and the width. Each
// such reading is run on every value of the symbols at 4 bits, and the precondition is the widest
// short conjunction under which it always held. That is a guess: the caller proves it.
#pragma once

#include "rules/rule.h"

enum { MAX_EXAMPLE_SYMBOLS = 2 };

typedef struct {
    const Target *target;
    const Graph *pattern; // over T
    TermId source;
    const TermId *symbols;
    const int8_t *symbol_values;
    uint32_t symbol_count;
    const Graph *found; // over i8; its inputs are the pattern's
    TermId replacement;
} Example;

// The simplest reading, with no precondition. It is good for finding the cost.
Rule *generalize_roughly(const Example *example);
// The rules worth trying to prove, widest first. They have neither names nor types.
GPtrArray *generalize(const Example *example);
