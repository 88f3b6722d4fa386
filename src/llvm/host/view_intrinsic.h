// Code in intrinsics on words, seen as instructions on lanes of the viewer's T.
#pragma once

#include "llvm/host/view.h"

// The class of registers in which `root` may begin code in intrinsics, or NULL.
const RegisterClass *intrinsics_class_at(const Target *target, LLVMValueRef root);
void view_intrinsic(const Viewer *viewer, LLVMValueRef value, FoldryView *view);
// A constant as the intrinsics take it, in words or with a bit for each byte.
LLVMValueRef intrinsics_constant(const Viewer *viewer, uint32_t bits, uint64_t value);
// Reads it back as lanes of `bits`.
bool intrinsics_constant_at(LLVMValueRef value, uint32_t bits, uint64_t *lane);
