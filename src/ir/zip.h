// Terms that interleave the lanes of several registers.
#pragma once

#include "ir/graph.h"

static inline bool graph_zips(const Graph *graph, TermId root) {
    return graph_has_op(graph, root, OP_ZIP) || graph_has_op(graph, root, OP_UNZIP);
}

// The number of registers, which is the same throughout the graph. 0 unless the graph has only
// variables, that number from 2 to 4, and zips.
uint32_t zip_register_count(const Graph *graph);
// `root` in core operations, with T as that many of `t`.
TermId zips_expand(const Graph *from, TermId root, Type t, Graph *to);
