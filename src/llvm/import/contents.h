// What a constant global holds.
#pragma once

#include "llvm/import/memory.h"

// The bytes that `access` finds in the constant, or their provenances. Those outside it are poison.
TermId constant_bytes(Importer *importer, LLVMValueRef global, const Entry *access, Plane plane);
