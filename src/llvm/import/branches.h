// The conditions under which a terminator takes each of its edges.
#pragma once

#include "llvm/import/importer.h"

// An array of Path, one for each successor of a `br` or a `switch`.
GArray *import_branch(Importer *importer, LLVMValueRef terminator);
