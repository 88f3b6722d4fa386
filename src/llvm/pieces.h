// Compiles some functions of a module by themselves, with several runs of llc at a time.
#pragma once

#include "target/assembly.h"
#include "llvm/module.h"

// What llc made of one function.
typedef struct {
    FunctionCost cost; // whose `loops` is NULL if it is not known
    char *listing;     // without comments, and what is there only for the linker or the unwinder
    char *failure;
} FunctionCode;

// An array of FunctionCode, with an empty one for each of module_functions.
GArray *function_codes_new(const Module *module);
// Fills it in from the assembly of the whole module.
void function_codes_read(GArray *codes, const Module *module, const Target *target,
                         GBytes *assembly);

typedef struct {
    const Module *module;
    const GArray *places;  // in module_functions, ascending, as uint32_t. Each has to be emitted
    bool locates_failures; // whether a `failure` is only for a function that fails by itself
    bool tries_whole;      // whether to compile the whole module instead, if llc can
    GArray *codes;         // gets the results
    GBytes *whole;         // gets the assembly of the whole module
} CodeRequest;

void compile_in_pieces(CodeRequest *requests, size_t count, const Machine *machine,
                       uint32_t threads);
