// Where the law of registers applies. The back end for a machine with one size of vector moves the
// lanes of other sizes one by one, and does shuffles and masks of several registers badly.
#pragma once

#include "llvm/host/rewriter.h"

// Whether it makes or stores a vector, in a way that can be done register by register.
bool instruction_can_be_split(LLVMValueRef instruction);
// Whether the machine is of that kind, and the block lies in a loop and would not lose by it.
bool block_may_be_split(Rewriter *rewriter, LLVMBasicBlockRef block);
// Whether it has something that the back end does badly.
bool block_needs_splitting(const Rewriter *rewriter, LLVMBasicBlockRef block);
