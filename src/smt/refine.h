// Proves that a target program refines a source program: wherever the source is defined, the
// target is too, and gives in each lane a value that the source could give, or anything where the
// source gives poison.
#pragma once

#include "ir/pair.h"
#include "smt/solver.h"

typedef enum { VERDICT_PROVED, VERDICT_REFUTED, VERDICT_UNKNOWN, VERDICT_UNSUPPORTED } Verdict;

// What a lane of an input may be, besides a value or poison.
typedef enum {
    UNDEF_NEVER,
    UNDEF_WHOLE,   // undef: any value at each use
    UNDEF_ANY_SET, // one of any set of values at each use, as the result of `or undef, 1` is
} UndefInputs;

typedef struct {
    const Graph *graph;
    Program source;
    Program target;
    UndefInputs undef;
    Deadline deadline;
    const Pair *pair; // if given, its observations are compared instead of the results
    bool explains;    // whether a counterexample is made small and put into words
} Claim;

typedef enum { FAILURE_UNDEFINED, FAILURE_POISON, FAILURE_VALUE } Failure;

// A lane that is one of a set has an entry for each member.
typedef struct {
    TermId input;
    uint32_t lane;
    Lane value;
} InputValue;

typedef struct {
    char *name;
    char *text;
    char *lane_text; // of a vector of which only the failing lane matters; or NULL
} ShownValue;

typedef struct {
    Failure failure;
    bool is_of_pointer;   // whether the values that differ are pointers
    uint32_t observation; // that differs, unless the failure is undefinedness
    GArray *inputs;       // of InputValue; a lane that is missing does not matter
    // The rest is there if the claim `explains`; the first five unless the failure is
    // undefinedness.
    char *label; // of the observation, if it is not the result
    bool has_lanes;
    uint32_t lane;
    char *source; // one of the values that the source can give there
    char *target;
    GArray *shown_inputs; // of ShownValue
    GArray *shown[SIDE_COUNT];
} Counterexample;

typedef struct {
    Verdict verdict;
    const char *reason; // why it is unknown, or what a proof leaves out
    Counterexample counterexample;
    bool is_vacuous; // whether it is proved only as there was nothing to prove; `reason` says why
    bool has_caveat; // whether it leaves out what the pair's caveat says
} Proof;

// With no solver, the claim is only tested, and so is refuted or unknown.
Proof refine_prove(Solver *solver, const Claim *claim);
// Whether it is proved that no input meets the condition. This is for a note on a proof that took
// `seconds`, and takes not much longer than that.
bool refine_never_holds(Solver *solver, Graph *graph, TermId condition, double seconds,
                        Deadline deadline);
// A counterexample that the pair has a doubt about gives `unknown`. The reason may be the pair's.
Proof refine_prove_pair(Solver *solver, const Pair *pair, UndefInputs undef, Deadline deadline);
void proof_clear(Proof *proof);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Proof, proof_clear)
