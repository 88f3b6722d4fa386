// Two functions as terms over the same inputs, and all that a caller can see of them.
#pragma once

#include "ir/graph.h"

typedef enum { SIDE_SOURCE, SIDE_TARGET, SIDE_COUNT } Side;

// A value that the target has to refine: a result, an argument of a call, or whether one is made.
typedef struct {
    char *label;
    TermId values[SIDE_COUNT];
} Observation;

// A value to show in a counterexample, if control reaches it.
typedef struct {
    char *name;
    TermId value;
    TermId is_reached;
} NamedValue;

typedef struct {
    Graph *graph;
    TermId defined[SIDE_COUNT];
    GArray *observations;
    GArray *named[SIDE_COUNT];
    GArray *demands;   // of NamedValue: the target's conditions, named by their instructions
    char *unsupported; // if not NULL, the construct that kept the functions out
    bool timed_out;    // whether that is only the time limit
    char *doubt;       // if not NULL, why a counterexample may be none; a proof still holds
    TermId usual;      // a counterexample is none unless it meets this condition, for this reason
    const char *unusual;
    // Where a side would go round a loop more than `bound` times, and is followed no further.
    TermId passes_bound[SIDE_COUNT];
    uint32_t bound;
    char *within_bound;  // says that a proof holds only up to it; NULL while nothing passes it
    const char *vacuity; // if not NULL, why a proof says little
    const char *caveat;  // if not NULL, what a proof leaves out
} Pair;

Pair *pair_new(void);
void pair_free(Pair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pair, pair_free)

// That side goes no further where `condition` holds, as a loop has used up the pair's bound.
void pair_pass_bound(Pair *pair, Side side, TermId condition);

// An array of NamedValue that frees their names.
GArray *named_values_new(void);
