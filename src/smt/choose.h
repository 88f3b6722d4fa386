// Decides conditions in which the source has choices to make.
//
// It keeps a list of strategies, each a term for every choice. It looks for inputs that defeat all
// of them, then for choices that survive those inputs, and makes a new strategy of these. When that
// does not settle, Z3 gets the quantifier.
#pragma once

#include "smt/guess.h"

// Values, by id, for the terms that a graph had when they were found. Later ones are zero.
typedef struct {
    Lane *values;
    uint32_t count;
} Witness;

void witness_clear(Witness *witness);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Witness, witness_clear)
// Evaluates every term that `graph` has now.
void witness_evaluate(Witness *witness, const Graph *graph);

// Like solver_decide. `wishes`, of Wish, suggest the first strategy.
Answer choose_decide(Solver *solver, const Graph *graph, TermId condition, const GArray *wishes,
                     Deadline deadline, Witness *witness);

// Whether these values of their variables make `condition` false however we choose.
bool choose_is_defeated(Solver *solver, const Graph *graph, TermId condition, const Lane *values,
                        Deadline deadline);
