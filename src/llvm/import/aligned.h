// A few bytes at any address are often reached by masked accesses of the aligned vectors around
// them, and a rotation by the address. No lemma sees through that, so a proof in lockstep restates
// the target's as plain accesses. Each step is checked for every place in the vector, and only
// makes the target less defined.
#pragma once

#include "llvm/import/memory.h"

// False if it is no such access, and is still to be imported.
bool import_aligned_access(Importer *importer, const Access *access, Fields *result);
// The vector itself, unless it turns such loads back into the bytes that they were after.
TermId without_rotation(Importer *importer, TermId vector);
