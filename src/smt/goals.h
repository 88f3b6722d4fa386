// Splits a lowered claim into small conditions that must each hold.
//
// There is one for each lane and for each condition of the target. Lanes that share a choice of the
// source stay together, as it must choose once for them all. Each assumes only the source's
// conditions that touch its variables, so equal lanes give equal goals.
#pragma once

#include "smt/lower.h"

typedef struct {
    TermId holds;  // or else the source is undefined by a condition near it
    TermId core;   // without those conditions
    GArray *lanes; // indices of the lowered lanes that it compares; none for a condition
} Conjunct;

// Once the deadline has passed, goals assume no condition.
GArray *goals_list(const Lowered *lowered, Deadline deadline);
// The goal under all of the source's conditions, as a counterexample has to meet them.
TermId goal_in_full(const Lowered *lowered, const Conjunct *goal);
TermId lane_refines(Graph *graph, const LanePair *pair);
