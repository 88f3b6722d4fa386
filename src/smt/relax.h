// Smaller conditions that imply a goal. They can prove it, but not refute it.
#pragma once

#include "smt/goals.h"
#include "smt/guess.h"

// Gives a condition that implies `holds`, of `goal`, and changes the wishes to match; or `holds`
// itself if it has none to offer.
typedef TermId (*Relaxation)(const Lowered *lowered, const Conjunct *goal, TermId holds,
                             GArray *wishes);

// Takes each fact, such as that a byte is in bounds, for an input. Lanes that differ only in
// their addresses are then alike.
TermId goal_forget(const Lowered *lowered, const Conjunct *goal, TermId holds, GArray *wishes);

// A fold changes the end of a computation, and what both sides compute before that seldom matters.
// This takes each large term that they share for an input.
TermId goal_cut(const Lowered *lowered, const Conjunct *goal, TermId holds, GArray *wishes);

// If the source's choices reach the result through bitwise logic alone, each of their bits can be
// chosen apart, and one bit stands for all.
TermId goal_slice(const Lowered *lowered, const Conjunct *goal, TermId holds, GArray *wishes);
