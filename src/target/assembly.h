// Reads the size of each function from the assembly that llc prints.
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

// The costs of the functions, in the order in which they are defined.
GArray *assembly_costs(const Target *target, const char *assembly);
