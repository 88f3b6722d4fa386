// A predicate register has a bit for each byte of a vector. That of a lane is its first byte's.
#pragma once

#include "ir/graph.h"

// The condition on so many lanes that a whole register holds.
TermId predicate_lanes(Graph *graph, TermId whole, uint32_t lanes);
// A whole register that holds the condition, and has the other bits of `rest`.
TermId predicate_filled(Graph *graph, TermId condition, TermId rest);
