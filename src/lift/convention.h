// The C calling convention: where a function finds its arguments, and what it has to leave behind.
#pragma once

#include "ir/pair.h"
#include "lift/lift.h"

// Puts the arguments in the entry's registers and on the stack. Bits that the convention leaves
// open stay unknown.
void convention_pass(Lifted *lifted, const Prototype *prototype);

// The Observations of a call that ends with these holdings: each result, and then each register
// that has to be preserved. Their labels are the caller's to free.
GArray *convention_observe(Lifted *lifted, const Prototype *prototype, const Holdings *holdings);
