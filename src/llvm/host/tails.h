// The mask of a row's last vector, which compares consecutive numbers with a bound.
#pragma once

#include "llvm/host/rewriter.h"

// Only for HVX, and only where the numbers fill several registers.
void narrow_tail_masks(Rewriter *rewriter, LLVMBasicBlockRef block);
