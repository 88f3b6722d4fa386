// What is known of LLVM's values.
#pragma once

#include "ir/known.h"
#include "llvm/internal.h"

// From the instructions that compute it, as far as a fixed effort reaches. Its lanes have `bits`.
Known value_known(LLVMValueRef value, uint32_t bits);
