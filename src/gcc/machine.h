// NEON as GCC 12 has it: which machine instructions it can be given, and which it finds by itself.
#pragma once

#include "foldry/tables.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

// What the function at hand may use.
typedef struct {
    bool has_dot_products;
    bool has_rounding_doubling;
    bool may_saturate;
} Features;

// NULL if the function cannot have the instruction as assembly.
const FoldryAssembly *machine_assembly(const FoldryInstruction *instruction, Features features);
// The text as GCC's `asm` takes it. The caller frees it with `free`.
char *machine_template(const FoldryAssembly *assembly);
bool machine_is_selected(const FoldryInstruction *instruction);
// Whether a function of this name, or a piece of assembly, may read FPSR.QC.
bool machine_function_reads_status(const char *name);
bool machine_assembly_reads_status(const char *text);

#ifdef __cplusplus
}
#endif
