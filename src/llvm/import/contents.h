// What a constant global holds.
#pragma once

#include "llvm/import/memory.h"

// The bytes that `access` finds in the constant, or their provenances. Those outside it are poison.
TermId constant_bytes(Importer *importer, LLVMValueRef global, const Entry *access, Plane plane);
// False unless the pointer is plainly into a constant string that has an end.
bool constant_string_length(Importer *importer, TermId pointer, uint64_t *length);
