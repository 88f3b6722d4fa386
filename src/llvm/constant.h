// Integer constants as their bytes, the lowest first. LLVM's builder does not regroup a constant.
#pragma once

#include "llvm/internal.h"

// One that is undef or poison is read as 0. False if the constant is an expression.
bool constant_byte(LLVMValueRef constant, uint32_t offset, uint8_t *byte);
// `type` is a vector whose lanes have whole bytes, and at most 8.
LLVMValueRef constant_of_bytes(LLVMTypeRef type, const uint8_t *bytes);
// The same bits as `type`, for a vector of numbers on a little-endian machine. Otherwise NULL.
LLVMValueRef constant_regrouped(LLVMModuleRef module, LLVMValueRef value, LLVMTypeRef type);
