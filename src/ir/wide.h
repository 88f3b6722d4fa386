// Evaluates the terms that are wider than MAX_BITS, or that have such an operand.
#pragma once

#include "ir/graph.h"

// The values of the wide terms so far.
typedef struct WideValues WideValues;

WideValues *wide_values_new(void);
void wide_values_free(WideValues *wide);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WideValues, wide_values_free)

// The lane of a wide term has its low bits.
Lane wide_eval(WideValues *wide, const Graph *graph, TermId id, const Lane *values);
// Appends the signed decimal value of `width` bits, given MAX_BITS at a time from the lowest.
void wide_print(GString *out, const Lane *pieces, uint32_t width);
// The constant that a signed decimal number gives at `type`, which may be wide.
TermId graph_parse_const(Graph *graph, Type type, const char *digits);
