// Puts a condition into a form that is easy on a solver, and that holds for just the same values.
//
// First each term is split into its value and the condition of its being poison. Then, as the
// solver is to look for a failure, all that a failure plainly needs is assumed, and the rest is
// simplified under that, for as long as it shrinks.
#pragma once

#include "ir/graph.h"

typedef struct {
    Graph *graph;
    TermId holds; // never poison
} Normal;

typedef enum {
    NORMAL_EXACT, // has no boxes, but what is in them
    NORMAL_BOXED, // has the boxes, emptied, for a theory that takes them for unknown functions
    // The same, with products of sums multiplied out. That shows polynomials to be equal, but makes
    // a larger circuit if they are not.
    NORMAL_EXPANDED,
} NormalForm;

// If there are few choices of ours, it holds where any way of making them does.
Normal normal_form(const Graph *graph, TermId condition, NormalForm form);
void normal_clear(Normal *normal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Normal, normal_clear)

// What a variable of the normal form stands for: some bits of a variable of the original, or
// whether that is poison.
typedef struct {
    TermId original;
    uint32_t low;
    bool is_poison;
} Part;

Part normal_part(const Term *variable);

// A term, and the value that it has in any failure.
typedef struct {
    TermId term;
    bool value;
    uint32_t height;
} Literal;

// An array of Literal, the lowest terms first. The form fails just where all of them are met.
GArray *normal_literals(Normal normal);
