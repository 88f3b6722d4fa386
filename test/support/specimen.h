// Random functions with loops, locals and calls, their mutants, and a search for a run on which two
// of them differ. This uses LLVM, and nothing of Foldry's but its random numbers.
#pragma once

#include "base/random.h"

#include <llvm-c/Core.h>
#include <stdbool.h>

// The parameters of each: `p` and `q` point to numbers, and `slot` to a pointer.
enum { PARAMETER_P, PARAMETER_Q, PARAMETER_SLOT, PARAMETER_X, PARAMETER_N, PARAMETER_COUNT };

// A module in which @src and @tgt are the same.
LLVMModuleRef specimen_new(LLVMContextRef context, Random *random);
void specimen_optimize(LLVMValueRef function, const char *passes);
// A valid copy of the module, with one thing changed in the function of that name.
LLVMModuleRef specimen_mutant(LLVMModuleRef module, const char *name, Random *random);
// True only if @tgt surely does not refine @src.
bool specimen_differs(LLVMModuleRef module);
