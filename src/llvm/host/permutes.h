// Any shuffle of one register.
#pragma once

#include "llvm/host/rewriter.h"

enum { MAX_REGISTER_LANES = 256 };

// Lane `i` of the result is lane `lanes[i]` of the source, or may be anything for POISON_LANE.
LLVMValueRef build_permute(const Rewriter *rewriter, LLVMValueRef source, const int32_t *lanes,
                           Type t);
