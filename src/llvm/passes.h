// LLVM's optimizer, in this process.
#pragma once

#include "llvm/module.h"

// As `opt -passes=PIPELINE` does.
bool module_run_passes(Module *module, const char *pipeline, GError **error);
