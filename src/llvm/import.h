// LLVM functions as terms. Whatever is not on the allow-list is named, never ignored.
#pragma once

#include "base/clock.h"
#include "ir/lemma.h"
#include "llvm/module.h"

// The two may be of different modules.
typedef struct {
    Function *source;
    Function *target;
    uint32_t vscale; // if 0, scalable vectors are refused
} FunctionPair;

// A loop may go round `bound` times.
Pair *import_pair(FunctionPair functions, uint32_t bound, Deadline deadline);
// For any number of trips, and by small lemmas, which `prover` decides. It refutes nothing. The
// result is NULL for a proof, and else says what stood in the way.
char *prove_in_lockstep(FunctionPair functions, LemmaProver prover, bool inputs_may_be_undef);
bool function_has_loops(Function *function);
// Whether it is one block, in which nothing takes a pointer.
bool function_only_computes(Function *function);

// A function of one block that computes a number from numbers, with no arithmetic on floats. The
// intrinsics of its target stay calls.
typedef struct {
    Graph *graph;
    Program program;
    TermId body;    // the result before the attributes of the return value apply
    GArray *values; // of its parameters, with their attributes applied, and then its instructions
    uint32_t parameter_count;
    char *unsupported; // if not NULL, the construct that kept the function out
    bool is_scalable;  // whether all its vectors are, in which case the terms are for vscale 1
} Imported;

Imported import_function(Function *function, const Target *target);
void imported_clear(Imported *imported);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Imported, imported_clear)

bool functions_have_same_type(Function *a, Function *b);
// Whether it is optnone, and still has the same operations. A few passes run even on such a one.
bool function_was_skipped(Function *before, Function *after);
