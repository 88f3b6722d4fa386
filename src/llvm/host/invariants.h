// Moves operations that do not change in a loop to its entry.
#pragma once

#include "llvm/host/rewriter.h"

// The back end would leave some in the loop, such as the move of a lane to a general register.
void hoist_invariants(const Rewriter *rewriter, LLVMBasicBlockRef block);
