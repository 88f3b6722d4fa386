// A function that treats all lanes alike, seen as a term on one lane. That is only a way to find
// programs: what is found has to be proved on the whole.
#pragma once

#include "target/target.h"

// The type T of such a view of `root`. False if there is none.
bool one_lane_type(const Target *target, const Graph *graph, TermId root, Type *t);
// In core operations. NO_TERM if `root` has no view at `t`.
TermId one_lane_copy(const Target *target, const Graph *from, TermId root, Type t, Graph *to);
// The way back, for a term that may hold calls. `whole` has the function's inputs.
TermId one_lane_widen(const Graph *lane, TermId root, Type t, Graph *whole, Type result);
