// Code generation, by `llc -O3` in a process of its own: a back-end failure aborts, and only llc
// itself sets every option the way llc does.
#pragma once

#include "llvm/module.h"

typedef enum { OUTPUT_ASSEMBLY, OUTPUT_OBJECT } OutputKind;

// llc replaces a module's data layout by its machine's, so whatever reasons about its code does
// too.
void codegen_adopt_layout(Module *module, const Machine *machine);

// Assembly comes back with a null after its last byte.
GBytes *codegen_run(const Module *module, const Machine *machine, OutputKind kind, GError **error);
// Assembly by any llc `program`, from the bytes that `module` was read from: an older one could not
// read them as this LLVM would write them.
GBytes *codegen_run_program(const char *program, const Module *module, const GString *bytes,
                            const Machine *machine, GError **error);
// Whether llc may select an instruction that the machine lacks.
bool codegen_may_exceed(const Machine *machine);
// Fails if `assembly` has such an instruction.
bool codegen_check_instructions(const Machine *machine, const char *assembly, GError **error);
// As llc says it, such as "22.1.8".
char *codegen_version(GError **error);
// Whether llc can be run at all, for this machine.
bool codegen_check(const Machine *machine, GError **error);
