// Membership of a set of bytes. `member a, low, high, n` is true if `a` is below 128 and that bit
// of high:low is set. It stands for code that asks the same with `n` compares, which is no part of
// its value but tells what a rule can save.
#pragma once

#include "ir/graph.h"

enum { SET_LIMIT = 128 };

// Whether `byte` equals one of the members, of which there is at least one.
TermId set_as_compares(Graph *graph, TermId byte, Bits members);
// Rewrites each `member` of an input under `root` in core operations. One whose set is not known
// is a scalar.
TermId sets_expand(Graph *graph, TermId root);
