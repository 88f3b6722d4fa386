// The host of selection by cost.
#pragma once

#include "llvm/host/rewriter.h"

// With `splits`, the block's vectors will be cut into registers. Returns whether it has changed.
bool select_block(Rewriter *rewriter, LLVMBasicBlockRef block, bool splits);
// What it would cost once selected and split; see foldry_estimate().
uint32_t estimate_block(Rewriter *rewriter, LLVMBasicBlockRef block);
