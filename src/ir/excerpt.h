// A few terms of a large graph, as a graph of their own.
//
// Whatever lies beyond them becomes an input that may be poison or any set of values, so what is
// proved of an excerpt holds in the large graph. The source's choices lie beyond, too: the proof
// then holds however they are made, and they are left for another to settle.
#pragma once

#include "ir/pair.h"
#include "ir/paths.h"

// What excerpts of one graph have in common.
typedef struct {
    const Paths *paths;
    TermId first_of_target; // the terms before it are the source's
    bool inputs_may_be_undef;
    GHashTable *loads;  // values under which there is memory, and seldom anything of use
    GByteArray *traits; // by id
} Excerpts;

Excerpts excerpts_new(const Paths *paths, bool inputs_may_be_undef);
void excerpts_clear(Excerpts *excerpts);

// False of a vector whose undef lanes may go together, as those of an input do not.
bool excerpts_may_cut(Excerpts *excerpts, TermId id);

// How far an excerpt goes. Casts and the like are not counted.
typedef struct {
    uint8_t own;           // into what only one side has
    uint8_t shared;        // into what both have
    bool stops_at_settled; // unless only one of two values has it
    bool has_loads;        // whether it looks under a load that only one side has
    bool has_all;          // or under any, and into the distances between accesses
} Depth;

typedef struct {
    TermId term;
    uint8_t depth;
} Premise;

typedef struct {
    TermId values[SIDE_COUNT]; // with NO_TERM for the source's, the target's is to be true
    bool source_chooses;       // whether the source's value may still make its own choice
    GArray *premises;          // of Premise: each is true at every use
    GHashTable *settled;       // values that are neither undef nor poison
} Conjecture;

// The terms that the excerpt would have, inputs included, in descending order. NULL if too many.
GArray *excerpt_terms(Excerpts *excerpts, const Conjecture *conjecture, Depth depth);
// Its one observation is of the two values. NULL if it would be too large.
Pair *excerpt_pair(Excerpts *excerpts, const Conjecture *conjecture, Depth depth);
