// The intrinsics that count, number or move lanes. Scalable vectors have them in place of constants
// and shuffles.
#pragma once

#include "llvm/import/importer.h"

// `name` is without `llvm.` and the types.
bool is_lane_intrinsic(const char *name);
Fields import_lane_intrinsic(Importer *importer, LLVMValueRef call, const char *name,
                             const TermId *arguments);
