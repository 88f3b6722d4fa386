// Both sides of a claim as scalar terms in one graph, under one model of undef inputs.
#pragma once

#include "ir/scalarize.h"
#include "smt/claim.h"

// One lane of one use of an observation.
typedef struct {
    TermId values[SIDE_COUNT];
    uint32_t observation;
    uint32_t lane;
} LanePair;

// The scalar terms behind one read of an input lane.
typedef struct {
    TermId input;
    uint32_t lane;
    TermId value;
    TermId is_undef; // NO_TERM unless the model is UNDEF_WHOLE
} InputRead;

typedef struct {
    const Claim *claim;
    UndefInputs model;
    Graph *graph;
    GArray *lanes;                  // of LanePair
    GArray *conditions[SIDE_COUNT]; // for being defined
    GArray *reads;
    Scalarizer *scalarizers[SIDE_COUNT];
    Scalarizer *anchors;
    GHashTable *facts;         // the scalars that a proof may first take for inputs
    GHashTable *reads_of_lane; // (input, lane) to an array of InputRead
    Side side;                 // that is being lowered
    bool can_only_refute;      // whether two uses may hide a difference that more would show
    bool target_rereads; // whether the target reads an input lane that may be undef more than once
    bool overflowed;
} Lowered;

Lowered *lower_claim(const Claim *claim, UndefInputs model);
// With only those behaviours of the source that mirror the target. That can prove, but not refute.
Lowered *lower_mirrored(const Claim *claim, UndefInputs model);
void lowered_free(Lowered *lowered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lowered, lowered_free)

const GArray *lowered_reads_of(const Lowered *lowered, TermId input, uint32_t lane);
// A lane of any term of the claim, as that side first read it. It may add to the graph.
TermId lowered_peek(const Lowered *lowered, Side side, TermId id, uint32_t lane);
