// LLVM's optimizer, in this process.
#pragma once

#include "llvm/module.h"

// As `opt -passes=PIPELINE` does.
bool module_run_passes(Module *module, const char *pipeline, GError **error);
// Whether the optimizer knows this declaration for a function of the C or C++ library.
bool function_is_in_library(Function *declaration);
