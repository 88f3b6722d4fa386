// A claim that a target program refines a source program, and a counterexample to one.
#pragma once

#include "base/clock.h"
#include "ir/pair.h"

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

uint32_t claim_observation_count(const Claim *claim);
Observation claim_observation(const Claim *claim, uint32_t index);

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
    bool is_of_provenance; // whether the values are pointers that may differ only in their objects
    uint32_t observation;  // that differs, unless the failure is undefinedness
    GArray *inputs;        // of InputValue; a lane that is missing does not matter
    // The rest is there if the claim `explains`; the next four after the label unless the failure
    // is undefinedness.
    char *label; // of the observation, if it is not the result; or of the undefined instruction
    bool has_lanes;
    uint32_t lane;
    char *source; // one of the values that the source can give there
    char *target;
    GArray *shown_inputs; // of ShownValue
    GArray *shown[SIDE_COUNT];
} Counterexample;

void counterexample_clear(Counterexample *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Counterexample, counterexample_clear)
