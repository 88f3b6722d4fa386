// The expressions of a user's module, each as a small function for a sweep.
#pragma once

#include "audit/sweep.h"

// Adds a probe for each distinct expression of the function. It is numbered `number`, and counts
// how often the module has it. `seen` is a table that frees its keys, and is at first empty.
void expressions_add_to_sweep(Function *function, uint32_t number, GHashTable *seen, Sweep *sweep);
