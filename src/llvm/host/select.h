// The host of selection by cost.
#pragma once

#include "llvm/host/rewriter.h"

void select_block(Rewriter *rewriter, LLVMBasicBlockRef block);
