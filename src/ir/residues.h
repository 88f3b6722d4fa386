// Terms that move bytes by the low bits of one address, worked out for each value of those bits.
#pragma once

#include "ir/eval.h"

typedef struct {
    Graph *graph;
    uint32_t modulus;   // a power of two
    TermId pointer;     // whose address it is; NO_TERM until one has been met
    GHashTable *tables; // by term
} Residues;

Residues residues_new(Graph *graph, uint32_t modulus);
void residues_clear(Residues *residues);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Residues, residues_clear)

// The lanes of the term where the address leaves that residue, given that the pointer is neither
// undef nor poison. NULL if anything else bears on them.
const Lane *residues_lanes(Residues *residues, TermId id, uint32_t residue);

// A byte that has been frozen. With NO_TERM, it has any value.
typedef struct {
    TermId vector;
    uint32_t byte;
} FrozenByte;

// Finds what each byte of the term is a copy of. False unless all have come through a freeze.
bool residues_trace(Residues *residues, TermId id, uint32_t residue, FrozenByte *bytes);
