// A call of an intrinsic on words as plain IR, built from the meaning of its record.
#pragma once

#include "llvm/host/rewriter.h"

// Builds it before the call, which stays. The result is right only where no operand is undef.
// NULL if the call has predicates or lanes of 64 bits, or moves lanes in a way that is not
// constant. Without `may_compute`, also if it does more than move them.
LLVMValueRef build_meaning(Rewriter *rewriter, LLVMValueRef call, bool may_compute);
// Whether it calls an intrinsic on words.
bool calls_on_words(LLVMValueRef instruction);
// Builds an operation of a meaning, without flags, in the form that a compiler would give it.
LLVMValueRef build_plainly(const Rewriter *rewriter, Op op, LLVMTypeRef type,
                           LLVMValueRef *operands);
