// The ranges of LLVM's values, through phis and shuffles too.
#pragma once

#include "foldry/foldry.h"
#include "llvm/internal.h"

// Leaves `range` as it is for anything but integers of up to 64 bits.
void value_range(LLVMValueRef value, FoldryKnown *range);
