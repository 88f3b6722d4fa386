// A function's type, or a call's, as a back end sees it: a list of fields, each with what its
// attributes say of how it is passed.
#pragma once

#include "ir/world.h"
#include "llvm/import/importer.h"

// `holder` is a function or a call. An argument that is `byval` is given as its bytes. Refuses a
// convention other than that of C.
Prototype import_prototype(Importer *importer, LLVMValueRef holder, const Fields *arguments,
                           const Fields *result);
