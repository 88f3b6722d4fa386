// Reads attributes, module flags and metadata.
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

LLVMAttributeRef function_attribute(LLVMValueRef function, LLVMAttributeIndex index,
                                    const char *name);
// The value of one such as "target-features", or NULL.
char *function_text_attribute(LLVMValueRef function, const char *name);
unsigned attribute_kind(const char *name);
// The attribute that says how the function flushes denormals, or NULL if it does not.
char *function_denormal_mode(LLVMValueRef function);

unsigned parameter_position(LLVMValueRef parameter);

// Whether the module has the flag, and not as 0.
bool module_flag_is_set(LLVMModuleRef module, const char *name);
unsigned metadata_kind(LLVMValueRef beside, const char *name);
LLVMValueRef metadata_operand(LLVMValueRef node, unsigned position);
