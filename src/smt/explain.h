// Turns the values that defeat a goal into a counterexample that a person can read.
#pragma once

#include "smt/choose.h"
#include "smt/goals.h"

// Makes the values simpler, for as long as they still defeat `holds`.
void witness_shrink(Solver *solver, const Lowered *lowered, TermId holds, Witness *witness);

// False if the evaluator does not see the failure.
bool witness_replay(const Lowered *lowered, const Conjunct *goal, TermId holds, Witness *witness,
                    Counterexample *found);
