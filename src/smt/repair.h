// Looks for values at which a normal form fails, by changing one variable at a time.
//
// A failure has to meet many conditions at once, which values drawn at random never do, and a SAT
// solver takes long over circuits that are easy to satisfy.
#pragma once

#include "smt/normalize.h"

// Starts from `values`, by id, and leaves the failure there if it finds one. The form is exact, and
// has no choices of ours.
bool repair_finds_failure(Normal normal, uint32_t steps, Lane *values);
