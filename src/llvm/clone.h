// What LLVM's C API cannot do to a function.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// A copy at the end of the same module.
struct LLVMOpaqueValue *function_clone(struct LLVMOpaqueValue *function);

#ifdef __cplusplus
}
#endif
