// The values on which a failure depends, so that a counterexample can leave out the rest.
#pragma once

#include "smt/lower.h"

// By the ids of the claim's terms.
typedef struct {
    bool *bears[SIDE_COUNT];  // whether the side's failing value depends on it
    bool *is_own[SIDE_COUNT]; // and not only by way of a value that both sides compute alike
} Causes;

// `roots` are the scalars that fail, or NO_TERM, and `values` has those of all scalars. A select
// depends only on the arm that it takes, and poison only on poison.
Causes causes_find(const Lowered *lowered, const TermId roots[SIDE_COUNT], const Lane *values);
void causes_clear(Causes *causes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Causes, causes_clear)
