// Empty statements of assembly, where the back end would reorder accesses that may overlap.
#pragma once

#include "llvm/access.h"

// The size of the largest object that the function names and may write, of those below `limit`.
uint32_t largest_small_object(LLVMValueRef function, uint32_t limit);
// The back end takes a masked access to touch its whole register, and so to lie in no smaller
// object. This stands on both sides of such an access, unless `pointer` is `noalias`.
void guard_small_objects(LLVMBuilderRef builder, LLVMValueRef pointer);
// The back end puts a scalar store into the packet of an earlier vector store, which then wins.
void keep_stores_in_order(LLVMBuilderRef builder, LLVMBasicBlockRef block, uint32_t register_size);
