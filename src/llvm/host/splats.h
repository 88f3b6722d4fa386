// Vectors whose lanes are all alike.
#pragma once

#include "llvm/host/rewriter.h"

// Also if it is worked out from such vectors in a few steps.
bool is_splat(LLVMValueRef vector);
// The value of its lanes. That is worked out on scalars, where it can be.
LLVMValueRef build_splat_lane(const Rewriter *rewriter, LLVMValueRef splat);
