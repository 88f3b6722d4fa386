// Guesses how the source should choose, by running its operations backwards from the target's
// value. A wrong guess costs time, but proves nothing false.
#pragma once

#include "smt/solver.h"

// That `term`, which has choices of ours, should come out as `value`, which has none.
typedef struct {
    TermId term;
    TermId value;
} Wish;

// Returns, by id, a term for each of our choices. None of them is ever poison or has our choices.
TermId *guess_choices(Graph *graph, const GArray *wishes);

// A copy of `root` with `picks[id]` for each id in `choices`.
TermId graph_with_choices(Graph *graph, TermId root, const TermId *picks, const GArray *choices);
