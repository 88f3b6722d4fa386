// The pass plugin's work, in C. `pass.cpp` only registers it and carries its messages to LLVM.
#pragma once

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct PluginVoice {
    void (*remark)(const char *rule, LLVMValueRef root);
    void (*warn)(LLVMModuleRef module, const char *message);
};

// Rewrites the functions for which that has not been done. `cpu` and `features` serve functions
// that name none. Returns whether it changed anything.
int plugin_run(LLVMModuleRef module, const char *cpu, const char *features,
               const struct PluginVoice *voice);

#ifdef __cplusplus
}
#endif
