// Reads the size of each function, and of its loops, from the assembly that llc prints.
#pragma once

#include "target/target.h"

// A static count, without returns and padding. Packets are 0 on a machine that has none.
typedef struct {
    uint32_t packets;
    uint32_t instructions;
} Cost;

static inline Cost cost_add(Cost a, Cost b) {
    return (Cost){a.packets + b.packets, a.instructions + b.instructions};
}

// Packets decide first, as they are what takes time.
static inline bool cost_less(Cost a, Cost b) {
    return a.packets != b.packets ? a.packets < b.packets : a.instructions < b.instructions;
}

static inline bool cost_within(Cost a, Cost b) {
    return a.packets <= b.packets && a.instructions <= b.instructions;
}

#define TIMED_TRIPS 50

typedef struct {
    Cost cost;       // with the loops within it
    char *code;      // of an innermost loop, an instruction to a line; or NULL
    uint32_t cycles; // for TIMED_TRIPS trips, if it was timed; or 0
    uint32_t nest;   // the name of the outermost loop around it, or its own
    uint32_t name;   // a hash of that of its header in the IR
} LoopCost;

typedef struct {
    Cost whole;
    GArray *loops;           // of LoopCost, in the order of their headers
    uint32_t constant_bytes; // in its pool, and in the words that extend Hexagon's immediates
} FunctionCost;

void function_cost_clear(FunctionCost *cost);
// Whether `after` is dearer than `before`, as a whole or in any loop. A faster innermost loop makes
// up for growth around it, such as its constants. Loops are paired by name, then by order. Those
// that are left over are compared by their sums.
bool function_got_worse(const FunctionCost *before, const FunctionCost *after);

// In bytes, with its constants.
bool function_got_larger(const FunctionCost *before, const FunctionCost *after);

// A FunctionCost for each function, in the order in which they are defined.
GArray *assembly_costs(const Target *target, const char *assembly);
