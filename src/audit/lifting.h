// One function and its machine code as a pair, which checking and replaying share.
#pragma once

#include "audit/code.h"
#include "lift/lift.h"

typedef struct {
    const Code *code;
    uint32_t start; // of the function, among the listing's packets
    CodePair source;
    Lifted lifted;
    TermId source_end; // the terms below it are the source's
    int32_t rounded_argument;
    uint32_t unknowns_on_entry;
    // Among the observations: those of the calling convention, and after them the violations.
    uint32_t first_register;
    uint32_t first_violation;
} Lifting;

// What is the same in each lifting of a function.
typedef struct {
    const Code *code;
    Function *function;
    Subtarget subtarget;
    GArray *slots; // of Slot: those that have been found so far
} Subject;

// The pair says if either side is unsupported. The caller holds the lock on the modules. With a
// prover, see code_pair_begin.
Lifting lifting_new(const Subject *subject, CodeCase chosen, const LemmaProver *prover);
void lifting_clear(Lifting *lifting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lifting, lifting_clear)

// If a violation refutes the code, its reason; else NULL.
const char *lifting_violation(const Lifting *lifting, const Proof *proof);

// Where a branch is proved to test a lane of a mask of the source, puts that lane in its place. A
// back end that scalarizes an access gathers the mask into a word, which would tie all lanes
// together.
void lifting_restate_branches(const Lifting *lifting, Solver *solver, Deadline deadline);
// Looks for a counterexample that QEMU can run, and runs it. The verdict, which is a refutation,
// then has that one.
void lifting_replay(Lifting *lifting, Solver *solver, double seconds, CodeVerdict *verdict);
