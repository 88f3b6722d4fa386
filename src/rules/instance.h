// A rule as code that a compiler could meet.
#pragma once

#include "ir/pair.h"
#include "rules/rule.h"
#include "smt/solver.h"

// Copies both sides to `graph` at type `t`, with constants that meet the precondition for the
// symbols. Returns how many inputs they have, or -1 if there are no such constants.
int32_t rule_instantiate(const Rule *original, Type t, Solver *solver, Graph *graph,
                         TermId roots[SIDE_COUNT]);
