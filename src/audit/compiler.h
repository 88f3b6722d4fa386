// The optimizer under audit: LLVM's passes in this process, or any `opt` program.
#pragma once

#include "llvm/module.h"

typedef struct {
    const char *passes;
    const char *program; // NULL for the LLVM that Foldry is built with
    uint32_t seconds;    // for one run of the program; 0 for no limit
} Compiler;

// What the passes make of `input`, which is text or bitcode.
Module *compiler_run(const Compiler *compiler, const char *label, const GString *input,
                     GError **error);

typedef struct {
    char *pass;
    GString *text; // the module after it
} Step;

// An array with a Step for each pass that changes `input`; empty if the program cannot tell.
GArray *compiler_trace(const Compiler *compiler, const GString *input);
