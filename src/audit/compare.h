// Whether one function of IR refines another.
#pragma once

#include "smt/refine.h"
#include "llvm/module.h"

enum { DEFAULT_UNROLL = 8 };

typedef struct {
    Solver *solver;
    UndefInputs undef;
    uint32_t unroll; // how often a loop may go round in a counterexample
    double seconds;
} Method;

// Other threads may compare functions of the same modules.
Proof functions_compare(const Method *method, Function *source, Function *target);
