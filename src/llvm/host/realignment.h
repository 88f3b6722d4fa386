// Hexagon's back end groups the vector loads of one base, and copies what the later ones need to
// before the first. If that comes from another load of the group, as in
//
//     %a = load %p;  %b = select %m, %a, 0;  masked.load(%p + 128, %k, %b)
//
// LLVM 22 breaks the function and aborts. A rule that turns a masked load into a select makes this.
#pragma once

#include "llvm/internal.h"

// Keeps each such masked load out of the group, by a copy of its pointer that costs no code.
void separate_dependent_loads(LLVMBuilderRef builder, LLVMValueRef function);
// The pass that groups accesses cannot see through this call, no two are merged, and none is
// selected.
LLVMValueRef hidden_pointer(LLVMBuilderRef builder, LLVMValueRef pointer);
