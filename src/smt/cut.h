// A fold changes the end of a computation, and what both sides compute before that seldom matters.
// So a large term that they share is first taken for an input, which can prove but not refute.
#pragma once

#include "smt/goals.h"
#include "smt/guess.h"

// `holds`, of `goal`, with an input for each such term; or `holds` itself if there is none.
// The wishes are changed to match.
TermId goal_cut(const Lowered *lowered, const Goal *goal, TermId holds, GArray *wishes);
