// Builds the shuffles that move lanes in regular ways, in the forms that LLVM's back ends know.
// All but build_shuffle take scalable vectors too, within the limits of llvm/scalable.h.
#pragma once

#include <llvm-c/Core.h>
#include <stdint.h>

enum { POISON_LANE = -1 };

// Without `second`, that operand is poison.
LLVMValueRef build_shuffle(LLVMBuilderRef builder, LLVMValueRef first, LLVMValueRef second,
                           const int32_t *lanes, uint32_t count);
// Lanes `first`, `first + step` and so on. Those that `vector` lacks are poison.
LLVMValueRef build_slice(LLVMBuilderRef builder, LLVMValueRef vector, uint32_t first, int32_t step,
                         uint32_t count);
// The parts have one type.
LLVMValueRef build_concat(LLVMBuilderRef builder, const LLVMValueRef *parts, uint32_t count);
// A lane of each field in turn.
LLVMValueRef build_interleave(LLVMBuilderRef builder, const LLVMValueRef *fields, uint32_t count);
LLVMValueRef build_pairsum(LLVMBuilderRef builder, LLVMValueRef vector);
LLVMValueRef build_splat(LLVMBuilderRef builder, LLVMValueRef scalar, uint32_t count);
// With the shape of `vector`, whatever its lanes are.
LLVMValueRef build_splat_like(LLVMBuilderRef builder, LLVMValueRef scalar, LLVMTypeRef vector);
// The value of each lane of a constant or a shuffle that is plainly a splat; or else NULL.
LLVMValueRef splat_scalar(LLVMValueRef vector);
