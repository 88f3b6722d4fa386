#pragma once

#include "llvm/host/rewriter.h"

// Whether it makes a vector of a phi and constants alone, and cannot trap. Gives the phi's
// position.
bool casts_phi(LLVMValueRef root, unsigned *position);
// If `root` casts a phi, and would cancel on the edges into that, moves it there, and says so.
bool move_across_phis(Rewriter *rewriter, LLVMValueRef root);
