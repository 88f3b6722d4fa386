// The attribute `initializes` on a parameter of the function itself.
#pragma once

#include "llvm/internal.h"

// Whether each path writes all of the ranges through the parameter before it returns, and before
// anything may read them through it. The attribute then changes nothing.
bool parameter_is_initialized(LLVMValueRef function, unsigned position);
