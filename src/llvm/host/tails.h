// The mask of a row's last vector, which compares consecutive numbers with a bound.
#pragma once

#include "llvm/host/rewriter.h"

typedef struct {
    Op op; // of the first number and the bound: less, or less or equal
    LLVMValueRef first;
    LLVMValueRef bound;
    uint32_t lanes; // for each vscale, if it is scalable
} Tail;

// Only where the numbers do not wrap.
bool tail_decode(LLVMValueRef mask, Tail *tail);
// Only for HVX, and only where the numbers fill several registers.
void narrow_tail_masks(Rewriter *rewriter, LLVMBasicBlockRef block);
