// The search for tiles: programs of one or two instructions, on lanes of their real widths, that do
// the work of a pattern. Selection puts longer programs together from them.
//
// A tile is priced by the records, in the best surroundings. There a truncation of a variable meets
// an extension, and an extension of the result meets a truncation, so both are free.
#pragma once

#include "rules/prove.h"
#include "synth/formula.h"

typedef struct {
    const Rule *pattern; // without a replacement. Its types all have lanes of one width
    Prover *prover;
    uint64_t candidate_count;
    const char *features; // that all CPUs of interest have; or NULL
} TileSearch;

// Proved rules without names: the cheapest tile and, if that is not always at hand, the next best.
GPtrArray *tiles_find(TileSearch *search);
