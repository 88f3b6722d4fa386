// Folds of code in intrinsics on words.
#pragma once

#include "llvm/host/rewriter.h"

// Tries the viewer's root at each width of lane. `host` says what may be built.
bool match_intrinsic(Rewriter *rewriter, FoldryHost host, FoldryRewrite *rewrite);
bool fold_intrinsic(Rewriter *rewriter);
