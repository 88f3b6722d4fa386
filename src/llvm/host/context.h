// What the code around a match does to the worth of a rule, which was measured without it.
#pragma once

#include "llvm/host/view.h"

// Whether it is a scalar condition that a branch reads, alone or as a part of a larger one. The
// back end splits such a branch and lays out the blocks by it, and other code for it wins as often
// as not.
bool decides_branch(LLVMValueRef value);
// Whether it extends a scalar load that has other users. A freeze would keep the back end from
// doing that in the load.
bool extends_shared_load(LLVMValueRef value);
// The compare that the root already has for `record` on these operands, or NULL. A new one might
// have them in the other order, and that alone can upset a schedule.
LLVMValueRef find_own_compare(const Viewer *viewer, const Record *record,
                              const LLVMValueRef *operands);
