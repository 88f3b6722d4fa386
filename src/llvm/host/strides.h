// The law of strides: what a block does a lane at a time, at a constant stride, is done to vectors.
#pragma once

#include "llvm/host/rewriter.h"

// Returns whether it has made an access that has to be split.
bool join_strides(Rewriter *rewriter, LLVMBasicBlockRef block);
