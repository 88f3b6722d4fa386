// The operand bundles of llvm.assume. Behaviour is undefined unless each holds where it stands.
#pragma once

#include "llvm/import/importer.h"

void require_bundles(Importer *importer, LLVMValueRef call);
