// Folds of loads and stores, plain and masked.
#pragma once

#include "llvm/host/rewriter.h"

// Shows an access or a mask of a special form as that, and any other value as a core operation.
void inspect_memory(void *context, FoldryValue handle, FoldryView *view);
// At the viewer's root.
bool fold_access(Rewriter *rewriter);
