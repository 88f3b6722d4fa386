// The ways to write a term with operands in the other order.
#pragma once

#include "ir/graph.h"

enum { MAX_SWAPS = 8 };

// An arrangement is a number below `1 << count`, whose bit i swaps the operands of `terms[i]`.
typedef struct {
    TermId terms[MAX_SWAPS];
    uint32_t count;
} Swaps;

// A constant stays on the right, where compilers keep it.
Swaps swaps_under(const Graph *graph, TermId root);
Term swaps_arrange(const Swaps *swaps, uint32_t arrangement, const Graph *graph, TermId id);

// Like graph_key, but also the same for all arrangements of `root`.
GBytes *graph_canonical_key(const Graph *graph, TermId root);
