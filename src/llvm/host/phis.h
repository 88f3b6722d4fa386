#pragma once

#include "llvm/host/rewriter.h"

// Whether it makes a vector of a phi and constants alone, and cannot trap. Gives the phi's
// position.
bool casts_phi(LLVMValueRef root, unsigned *position);
// If `root` casts a phi, and would cancel on the edges into that, moves it there, and says so.
bool move_across_phis(Rewriter *rewriter, LLVMValueRef root);
// A permutation on the way back to one of the block's phis moves to after the phi, where it may
// meet the one that undoes it.
void undo_shuffles_around_loop(const Rewriter *rewriter, LLVMBasicBlockRef block);
