// Both sides of a claim as scalar terms in one graph, under one model of undef inputs.
#pragma once

#include "smt/refine.h"

typedef struct {
    GArray *lanes;      // of the result; twice over when `Lowered.reads_twice`
    GArray *conditions; // for being defined
} LoweredSide;

// The scalar variables behind one read of an input lane.
typedef struct {
    TermId input;
    uint32_t lane;
    TermId value;
    TermId is_undef; // NO_TERM unless the model is UNDEF_WHOLE
} InputRead;

typedef struct {
    Graph *graph;
    LoweredSide source;
    LoweredSide target;
    GArray *reads;
    bool reads_twice;
    bool can_only_refute; // whether two reads may hide a difference that more would show
    bool target_rereads;  // whether the target reads an input lane that may be undef more than once
    bool overflowed;
} Lowered;

Lowered *lower_claim(const Claim *claim, UndefInputs model);
void lowered_free(Lowered *lowered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lowered, lowered_free)
