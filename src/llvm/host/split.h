// The law of registers: each vector is cut into whole registers, and the last is padded.
#pragma once

#include "llvm/host/rewriter.h"

// Each comes after those that dominate it.
void split_blocks(Rewriter *rewriter, const GPtrArray *blocks);
