// The compare predicates that a piece of code holds.
#pragma once

#include "ir/copy.h"

// Predicates are numbered in the order of ir/ops.def, those of integers first.
enum {
    INTEGER_PREDICATES = OP_SLE - OP_EQ + 1,
    PREDICATE_COUNT = INTEGER_PREDICATES + OP_FTRUE - OP_FFALSE + 1,
};

// Sets of predicates, with a bit for each.
typedef struct {
    uint32_t held;
    uint32_t repeated; // by two compares or more
} Compares;

// Ignores an operation that is no compare.
void compares_add(Compares *compares, Op op);
// Those that are computed at run time under `root`.
Compares compares_under(const Graph *graph, TermId root);

// Whether one compare has the first predicate, and another the second.
bool compares_have_pair(Compares compares, uint32_t first, uint32_t second);
// Whether there is just one compare, and it has this predicate.
bool compares_have_only(Compares compares, uint32_t predicate);

// Whether it is an and, or or xor of two compares of variables and constants, in either spelling.
bool joins_compares(const Graph *graph, TermId id);
// Whether it extends a condition, or selects by one between values that are no conditions.
bool consumes_condition(const Graph *graph, TermId id);
// A hook for copying, which writes `select %p, %q, false` as `and %p, %q`, and likewise for `or`.
TermId spell_bitwise(Copier *copier, TermId original, Term term);

// A predicate is the set of relations between its operands in which it holds, so the `join` (and,
// or, xor) of two compares of one pair is that of their sets. Gives OP_FFALSE for the empty set,
// OP_FTRUE for the full one, and OP_NONE for one that no predicate has.
Op predicates_join(Op join, Op first, Op second);

Op predicate_op(uint32_t predicate);
// As LLVM writes it after `icmp` or `fcmp`.
const char *predicate_name(uint32_t predicate);
