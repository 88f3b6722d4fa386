// Rewriting a whole module, and generating its code.
#pragma once

#include "ir/pair.h"
#include "target/assembly.h"
#include "llvm/codegen.h"

// What happened to one function.
typedef struct {
    char *name;
    GArray *fired;      // the rules, by index
    GByteArray *blocks; // a BlockState for each
    bool was_tried_again;
    bool was_kept;  // whether the original was kept, as it is better or the other failed
    char *failure;  // how llc failed once it was rewritten, so that it is not; or NULL
    bool has_costs; // whether the guard measured it
    FunctionCost before;
    FunctionCost after;
    // Without and with the rules, if it was asked for and the function is emitted. The costs are
    // then set too, whether or not the guard ran.
    char *assembly[SIDE_COUNT];
} Change;

// How many of its blocks the guard has left alone, to keep the gains in the others.
uint32_t change_spared_blocks(const Change *change);

// The first rule that fired and is no law, or else the first law. There has to be one.
uint32_t change_main_rule(const Change *change, const uint32_t *tables);

// An array with a Change for each function that has a body.
GArray *module_rewrite(Module *module, const Machine *machine, const uint32_t *tables);

typedef struct {
    const char *label;
    const GString *input; // what `module` was parsed from
    Machine machine;
    const uint32_t *tables;
    OutputKind output;
    bool guards;         // whether to keep a function's original code where the rewritten is worse
    bool lists_assembly; // whether each Change gets its `assembly`
    GHashTable *spared;  // if not NULL, the names of functions that are not to be rewritten
    uint32_t threads;
} Compilation;

// Rewrites `module` and generates its code. A function stays as it was if llc then fails on it, or
// selects an instruction that its CPU lacks. The caller owns `*changes`.
GBytes *module_compile(Module *module, const Compilation *compilation, GArray **changes,
                       GError **error);
