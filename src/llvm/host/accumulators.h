// Sums that go around a loop in the lanes of a vector, and of which only the total matters.
#pragma once

#include "llvm/internal.h"

// The phi that `sum` feeds, as FoldryView's `accumulator` has it; or NULL.
LLVMValueRef accumulator_of(LLVMValueRef sum);
// A phi of fewer lanes that starts at the same total. It lacks the value that comes around.
LLVMValueRef accumulator_shorten(LLVMBuilderRef builder, LLVMValueRef phi, LLVMTypeRef type);
// Feeds `shorter` to that phi, and gives it the other uses of `sum`, which then has none.
void accumulator_replace(LLVMBuilderRef builder, LLVMValueRef sum, LLVMValueRef shorter,
                         LLVMValueRef short_phi);
