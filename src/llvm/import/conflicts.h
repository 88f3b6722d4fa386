// Accesses that `noalias` or their tags set apart, in a proof in lockstep.
#pragma once

#include "llvm/import/memory.h"

// Two accesses of different trips may conflict, and one trip cannot show that they do not. So this
// refuses a target that might have a conflict where the source has none.
void check_conflicts(const Importer *source, Importer *target);
