// The law of intrinsics: code on words is lifted to plain IR, if selection can do that for less.
#pragma once

#include "llvm/host/rewriter.h"

// Returns whether it has been. The block must then be split.
bool reselect_intrinsics(Rewriter *rewriter, LLVMBasicBlockRef block);
