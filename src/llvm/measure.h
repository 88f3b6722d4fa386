// What some functions of a module cost under a set of rules.
#pragma once

#include "target/assembly.h"
#include "llvm/module.h"

// The places, among module_functions, of those in which a rule would fire, as uint32_t. The module
// stays as it is.
GArray *module_find_firings(const Module *module, const Machine *machine, const uint32_t *tables);

// Bitcode in which no other function has a body.
GBytes *function_extract(const Module *module, Function *function);

// A FunctionCost for each of its functions; for the generic target, its IR instructions. NULL if
// the back end fails.
GArray *module_costs(const Module *module, const Machine *machine, GError **error);

typedef struct {
    uint32_t place; // of the function
    uint32_t rule;
} Firing;

// Rewrites the functions at `places` of the module that `bitcode` holds, or all if that is NULL.
GArray *module_list_firings(GBytes *bitcode, const GArray *places, const Machine *machine,
                            const uint32_t *tables);
// The module_costs of just those functions, once they are rewritten.
GArray *module_measure(GBytes *bitcode, const GArray *places, const Machine *machine,
                       const uint32_t *tables);

// Leaves bodies only to the functions at these places in module_functions, for measuring them.
void module_keep_bodies(Module *module, const GArray *places);
