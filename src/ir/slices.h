// Joins bits of scalars into one, as a bitcast does. A machine's permutes take lanes apart into
// bytes and put them together again, and a lane that comes out whole is its own term once more.
#pragma once

#include "ir/graph.h"

typedef struct {
    TermId scalar;
    uint32_t low;
    uint32_t count;
} Slice;

// What is known of the terms of one graph.
typedef struct {
    GHashTable *parts;           // of each join, an array of Slice
    GByteArray *is_never_poison; // by id
} Joins;

Joins joins_new(void);
void joins_clear(Joins *joins);

// The first slice gives the lowest bits. The result is poison if any of the scalars is.
TermId slices_join(Joins *joins, Graph *graph, const GArray *slices);
