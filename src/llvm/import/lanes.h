// The intrinsics that count, number or move lanes. Scalable vectors have them in place of constants
// and shuffles.
#pragma once

#include "llvm/import/importer.h"

// `name` is without `llvm.` and the types.
bool is_lane_intrinsic(const char *name);
Fields import_lane_intrinsic(Importer *importer, LLVMValueRef call, const char *name,
                             const TermId *arguments);
// A partial reduction deals its operands' lanes out in any way. `any` is an unknown function of
// them, whose first lane is set so that the total is theirs.
TermId keeping_total(Importer *importer, TermId any, TermId first, TermId second);
