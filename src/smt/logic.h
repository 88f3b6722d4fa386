// The lowest layer of the simplifier: its graph, what is known of the terms in it, and the logic of
// conditions and selects. smt/simplify.h says what the simplifier is for.
#pragma once

#include "smt/range.h"

typedef struct {
    Graph *graph;
    GArray *ranges;        // by id
    GHashTable *stand_ins; // a term that is assumed to equal an earlier one, to that
    GHashTable *fields;    // those that were taken before
    GHashTable *joins;     // likewise
    uint32_t depth;        // of the recursion that takes fields and joins them
    bool expands_products;
} Simplifier;

Simplifier simplifier_new(Graph *graph, bool expands_products);
void simplifier_clear(Simplifier *simplifier);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Simplifier, simplifier_clear)

static inline uint32_t simple_width(const Simplifier *simplifier, TermId id) {
    return graph_type(simplifier->graph, id).bits;
}

static inline Term simple_term(const Simplifier *simplifier, TermId id) {
    return graph_term(simplifier->graph, id);
}

static inline TermId simple_const(const Simplifier *simplifier, uint32_t width, Bits value) {
    return graph_const(simplifier->graph, type_int(width), value);
}

Range simple_range(Simplifier *simplifier, TermId id);
// The term, or the constant or the earlier term that it is known to equal.
TermId simple_known(Simplifier *simplifier, TermId id);
// These add the term as it stands, unless its value is known.
TermId simple_add(Simplifier *simplifier, Term term);
TermId simple_unary(Simplifier *simplifier, Op op, uint32_t width, TermId operand);
TermId simple_binary(Simplifier *simplifier, Op op, TermId a, TermId b);

// The operand of a negation, or NO_TERM.
TermId negated_term(const Graph *graph, TermId id);

// Conditions are made of `and`, `xor`, `select` and negations.
TermId logic_not(Simplifier *simplifier, TermId a);
TermId logic_and(Simplifier *simplifier, TermId a, TermId b);
TermId logic_or(Simplifier *simplifier, TermId a, TermId b);
TermId logic_xor(Simplifier *simplifier, TermId a, TermId b);
// Of values of any width.
TermId logic_select(Simplifier *simplifier, TermId condition, TermId if_true, TermId if_false);

// From here on, terms are simplified for the case that the condition holds.
void logic_assume(Simplifier *simplifier, TermId condition);
