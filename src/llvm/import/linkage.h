// What the linker and the loader may do with a variable or a function.
#pragma once

#include "llvm/internal.h"

// Whether only this module can name it.
bool global_is_local(LLVMValueRef global);
// This and the next are false of a function.
bool variable_is_constant(LLVMValueRef variable);
// Whether its size and its first contents are the ones that this module gives it.
bool variable_is_final(LLVMValueRef variable);
// The alignment that its address is sure to have.
uint64_t global_alignment(LLVMValueRef global);
// Whether a compiler may give it more.
bool variable_can_be_realigned(LLVMValueRef variable);
// Whether the body that runs is this one.
bool function_is_exact(Function *function);
bool function_has_address_taken(Function *function);
// Whether a definition that is nothing like this one may take its place.
bool global_is_interposable(LLVMValueRef global);
// Whether the two names may come to stand for one object, or for parts of one.
bool globals_may_be_one(LLVMValueRef a, LLVMValueRef b);
