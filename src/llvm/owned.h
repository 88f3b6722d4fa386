// What Foldry owns of LLVM's: a module with its context, and the strings that it is handed.
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

struct Module {
    LLVMContextRef context;
    LLVMModuleRef module;
    char *label;
    bool was_text;
};

// Copies and frees one of LLVM's strings.
static inline char *take_message(char *message) {
    char *copy = g_strdup(message);
    LLVMDisposeMessage(message);
    return copy;
}
