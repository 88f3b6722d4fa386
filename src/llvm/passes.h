// LLVM's optimizer, in this process.
#pragma once

#include "llvm/module.h"

// As `opt -passes=PIPELINE` does.
bool module_run_passes(Module *module, const char *pipeline, GError **error);
// For a pipeline that is known to be right, and with no machine.
void function_run_passes(Function *function, const char *pipeline);
