// Folds of NEON's loads and stores of several registers.
#pragma once

#include "llvm/host/rewriter.h"

// At the viewer's root.
bool fold_group(Rewriter *rewriter);
