// What the attributes of a function and of its parameters say about its own accesses.
#pragma once

#include "llvm/import/importer.h"

typedef enum { PERMISSION_GRANTED, PERMISSION_DENIED, PERMISSION_UNSURE } Permission;

// Whether the attribute `memory` lets the function make that access, MAY_READ or MAY_WRITE, there.
Permission permission_at(Importer *importer, LLVMValueRef pointer, unsigned access);
