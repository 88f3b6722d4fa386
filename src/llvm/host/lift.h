// Builds a value anew as plain IR, with each operation on its lanes in the order that its user
// wants.
//
// Code for HVX widens a vector into its even lanes and its odd ones, works on each half, and
// narrows the two together. Here that becomes an extension, one operation and a truncation.
#pragma once

#include "llvm/host/trace.h"

typedef struct Lifter Lifter;

Lifter *lifter_new(Rewriter *rewriter, LLVMBasicBlockRef block);
// Also erases the meanings of intrinsics, and whatever it has built that nothing uses.
void lifter_free(Lifter *lifter);

// Whether the instruction is built anew, if a value that is lifted needs it.
bool lifter_takes(Lifter *lifter, LLVMValueRef instruction);
// A value that refines the instruction, built just after it; or NULL. The instructions have to
// come in the order of the block.
LLVMValueRef lift(Lifter *lifter, LLVMValueRef instruction);
