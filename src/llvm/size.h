// Under -Os and -Oz a function is rewritten only if it gets no larger. No model of costs foretells
// that as well as llc does, so copies of the function are compiled both ways.
#pragma once

#include "llvm/host.h"

#include <llvm-c/Types.h>

// The functions among `candidates` that the rules change, and do not make larger. `observer` is
// that of the trial. Fails if llc cannot be run.
GHashTable *functions_that_shrink(LLVMModuleRef module, GHashTable *candidates,
                                  const Machine *machine, const uint32_t *tables, Observer observer,
                                  GError **error);
