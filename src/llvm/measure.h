// What some functions of a module cost under a set of rules.
#pragma once

#include "target/assembly.h"
#include "llvm/module.h"

// The places, among module_functions, of those in which a rule would fire, as uint32_t. The module
// stays as it is.
GArray *module_find_firings(const Module *module, const Machine *machine, const uint32_t *tables);

// Bitcode in which no other function has a body.
GBytes *function_extract(const Module *module, Function *function);

// A FunctionCost for each of its functions. NULL if the back end fails.
GArray *module_costs(const Module *module, const Machine *machine, GError **error);

typedef struct {
    GArray *costs; // a FunctionCost for each; for the generic target, its IR instructions
    GArray *fired; // the rules, as uint32_t
} Measurement;

// Rewrites the module that `bitcode` holds, and appends each rule that fires to `fired`.
void module_list_firings(GBytes *bitcode, const Machine *machine, const uint32_t *tables,
                         GArray *fired);
// Rewrites just the functions at `places`, unless `tables` is NULL. Fails if the back end does.
bool module_measure(GBytes *bitcode, const GArray *places, const Machine *machine,
                    const uint32_t *tables, Measurement *measurement, GError **error);
void measurement_clear(Measurement *measurement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Measurement, measurement_clear)

// Leaves bodies only to the functions at these places in module_functions, for measuring them.
void module_keep_bodies(Module *module, const GArray *places);
