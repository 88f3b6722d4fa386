// The programs that a search ranges over: their inputs, constants and instructions.
#pragma once

#include "enum/spec.h"

typedef struct {
    SpaceSpec spec;
    const Kernels *kernels;
    Graph *forms;
    Operator *operators; // the leaves first, as operators with no operands
    uint32_t operator_count;
    uint32_t operator_capacity;
    GPtrArray *wirings; // of the operators
    uint32_t constant_costs[MAX_CONSTANTS];
    uint32_t other_constant_cost; // of a small one that is not in the space
} Space;

Space *space_new(const SpaceSpec *spec);
void space_free(Space *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Space, space_free)

// Appends, in words, the instructions and constants.
void space_describe(const Space *space, uint32_t max_cost, GString *out);
