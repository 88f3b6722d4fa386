// Code generation, by `llc -O3` in a process of its own: a back-end failure aborts, and only llc
// itself sets every option the way llc does.
#pragma once

#include "llvm/module.h"

typedef enum { OUTPUT_ASSEMBLY, OUTPUT_OBJECT } OutputKind;

// Assembly comes back with a null after its last byte.
GBytes *codegen_run(const Module *module, const Machine *machine, OutputKind kind, GError **error);
// As llc says it, such as "22.1.8".
char *codegen_version(GError **error);
// Whether llc can be run at all, for this machine.
bool codegen_check(const Machine *machine, GError **error);
