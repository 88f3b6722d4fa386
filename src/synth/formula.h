// Terms over T, made ready to evaluate on one lane of T and the lanes that stand for it.
#pragma once

#include "ir/eval.h"
#include "target/target.h"

enum { MAX_GROUP = 4, MAX_FORMULA_INPUTS = 8 };

static inline bool is_lane_width(uint32_t bits) {
    return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

// A value of type T has one lane here, and one of type `<4N x i8>` has four. The rest are zero.
typedef struct {
    uint64_t lanes[MAX_GROUP];
} Group;

typedef struct Formula Formula;

// `condition` may be NO_TERM. The inputs' positions are below MAX_FORMULA_INPUTS.
Formula *formula_new(const Target *target, const Graph *graph, TermId root, TermId condition,
                     uint32_t bits);
void formula_free(Formula *formula);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Formula, formula_free)

// `inputs` go by position. Fails if the condition does, or if a lane is poison.
bool formula_evaluate(Formula *formula, const Group *const *inputs, Group *result);
