// The C calling convention: where a function finds its arguments, and what it has to leave behind.
#pragma once

#include "ir/pair.h"
#include "lift/lift.h"

// Puts an array of Passed in the entry's registers and on the stack. Bits that the convention
// leaves open stay unknown. Refuses `results` that would move the arguments, by being returned in
// memory.
void convention_pass(Lifted *lifted, const GArray *arguments, const GArray *results);

// The Observations of a call that ends with `registers`: each of `results`, an array of Passed, and
// then each register that has to be preserved. Their labels are the caller's to free.
GArray *convention_observe(Lifted *lifted, const GArray *results, const TermId *registers);
