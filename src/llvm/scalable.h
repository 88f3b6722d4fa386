// Moves the lanes of scalable vectors, which takes intrinsics where fixed vectors have shuffles.
// Numbers of lanes are those for each vscale.
#pragma once

#include "llvm/internal.h"

// Either a run of lanes that begins at a multiple of its length, or every `step`-th of all lanes.
LLVMValueRef build_scalable_slice(LLVMBuilderRef builder, LLVMValueRef vector, uint32_t first,
                                  uint32_t step, uint32_t count);
LLVMValueRef build_scalable_concat(LLVMBuilderRef builder, const LLVMValueRef *parts,
                                   uint32_t count);
LLVMValueRef build_scalable_interleave(LLVMBuilderRef builder, const LLVMValueRef *fields,
                                       uint32_t count);
// Whether it is such a call, of at most four operands.
bool moves_scalable_lanes(LLVMValueRef value);
