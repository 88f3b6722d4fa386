// An LLVM module, as the rest of Foldry sees it.
#pragma once

#include "target/target.h"

typedef struct Module Module;
typedef struct LLVMOpaqueValue Function;

// The machine to compile for. Its CPU and features are for the functions that name none.
typedef struct {
    const Target *target;
    const char *cpu;
    const char *features; // as in the attribute "target-features"
    const char *enabled;  // all that the two turn on, for features_have
    bool names_cpu;       // whether it was chosen, and is not the target's default
    bool names_features;
    bool overrides_triple; // whether the target's own replaces a module's
} Machine;

// Fills in the target's defaults for a NULL `cpu` or `features`.
Machine machine_for(const Target *target, const char *cpu, const char *features);
// With the features that a scalable type implies, unless its CPU or features were named.
Machine machine_implied_by(const Machine *machine, Type type);
// The machine with the function's own CPU and features. One that may run in streaming mode has no
// NEON enabled.
Machine function_machine(Function *function, const Machine *machine);
// Whether it is compiled with -Os or -Oz.
bool function_saves_size(Function *function);
// Whether any of it may run in SME's streaming mode.
bool function_may_stream(Function *function);
const char *function_cpu(Function *function, const Machine *machine);

// Reads `.ll` or `.bc`. A module with no data layout gets that of its triple or, if it has
// none, of `target`, which may be NULL.
Module *module_parse(const char *label, const GString *bytes, const Target *target, GError **error);
// For what module_bitcode gave, which needs no checks.
Module *module_from_bitcode(GBytes *bitcode);
Module *module_new(const Target *target);
void module_free(Module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Module, module_free)

const char *module_label(const Module *module);
// `chosen`, or else the target that the triple names. Fails if the two cannot go together.
const Target *module_target(const Module *module, const Target *chosen, GError **error);
const char *module_triple(const Module *module);

GBytes *module_text(const Module *module);
GBytes *module_bitcode(const Module *module);
// In the form in which it was read, which keeps the order of uses that code generation sees.
GBytes *module_bytes(const Module *module);

// The functions that have a body, in order.
GPtrArray *module_functions(const Module *module);
Function *module_function_named(const Module *module, const char *name);
const char *function_name(Function *function);
// Names the blocks and instructions that have only numbers, which any change would shift.
void function_name_values(Function *function);
// All but the returns.
uint32_t function_instruction_count(Function *function);
// Whether code generation writes it out.
bool function_is_emitted(Function *function);
// This takes time in proportion to the whole module.
char *function_text(Function *function);
// The text of each of module_functions.
GPtrArray *module_function_texts(const Module *module);
