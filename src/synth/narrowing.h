// Finds the rules that do one operation in lanes of half the width, where its values fit those.
#pragma once

#include "rules/prove.h"

typedef struct {
    const Target *target;
    const Graph *graph;
    TermId source; // one operation on variables of type T
    Type t;
    Prover *prover;
} Narrowing;

// Whether `source` is such an operation.
bool can_be_narrowed(const Graph *graph, TermId source);
// Proved at `t`: a rule for values that fit as signed numbers and one for unsigned, where there is
// one. They have no names.
GPtrArray *narrowing_find_rules(const Narrowing *narrowing);
// The operation that such a rule does, on inputs of type H.
TermId narrowing_core(const Rule *rule, Graph *to, Type t);
