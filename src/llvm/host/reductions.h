// Reductions of a vector that has been cut into registers.
#pragma once

#include "llvm/host/rewriter.h"

// The operation with which the call joins the lanes of a vector of integers, or OP_NONE.
Op reduction_of(LLVMValueRef instruction);
// Replaces and erases such a call, whose operand these registers hold. False for any other.
bool reduce_registers(const Rewriter *rewriter, LLVMValueRef call, const GPtrArray *registers);
