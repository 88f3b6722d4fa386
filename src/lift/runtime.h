// The routines that a back end calls of its own accord: for an operation that the machine lacks, or
// to fill or copy memory. Each is trusted to do what it is named for.
#pragma once

#include "lift/lifter.h"

bool is_runtime_routine(const char *symbol);
// Leaves `state` as it is on the routine's return.
void run_runtime_routine(Lifter *lifter, const char *symbol, State *state);
