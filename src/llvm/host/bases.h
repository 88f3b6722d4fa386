// Vector accesses at constant distances from each other, reached from one pointer.
#pragma once

#include "llvm/host/rewriter.h"

// Only in a loop, and only for HVX.
void share_bases(Rewriter *rewriter, LLVMBasicBlockRef block);
