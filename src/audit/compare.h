// Whether one function of IR refines another.
#pragma once

#include "ir/lemma.h"
#include "smt/refine.h"
#include "llvm/module.h"

enum { DEFAULT_UNROLL = 8 };

typedef struct {
    Solver *solver;
    UndefInputs undef;
    uint32_t unroll; // how often a loop may go round in a counterexample
    double seconds;
} Method;

// Calls `attempt` with the lock on the modules, and with a prover that gives up at the deadline.
void with_prover(const Method *method, Deadline deadline, void (*attempt)(void *, LemmaProver),
                 void *context);

// Other threads may compare functions of the same modules.
Proof functions_compare(const Method *method, Function *source, Function *target);
