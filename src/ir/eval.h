// The reference evaluator. It works on scalar terms; ir/scalarize.h turns vectors into those.
#pragma once

#include "ir/graph.h"

// Applies one operation to `operands`, the first of which is `width` bits wide.
// A freeze of poison gives 0.
Lane eval_term(const Term *term, uint32_t width, const Lane *operands);

// Fills in `values`, indexed by id, for the terms in `order`. The caller has set the values of
// the inputs and choices, none of which is wide.
void eval_terms(const Graph *graph, const GArray *order, Lane *values);
