// Builds slices in the forms of which LLVM makes good code.
#pragma once

#include "foldry/foldry.h"
#include "llvm/internal.h"

// `vector` is the slice's operand. If it `is_loaded`, its load may be made again in parts.
LLVMValueRef build_selected_slice(LLVMBuilderRef builder, LLVMValueRef vector, bool is_loaded,
                                  const FoldryInstruction *slice, uint32_t register_bits);
// A FOLDRY_OP_SHUFFLE of a scalable vector.
LLVMValueRef build_change_of_order(LLVMBuilderRef builder, LLVMValueRef vector,
                                   const FoldryInstruction *shuffle);
