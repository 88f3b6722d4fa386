// A copy of one function, which is edited step by step. Only if it ends up cheaper does the
// function itself go through the same steps.
#pragma once

#include "audit/compare.h"
#include "target/assembly.h"
#include "llvm/export.h"

typedef enum {
    EDIT_LOCALS, // variables leave memory, and what is unused goes
    EDIT_RULES,
    EDIT_VALUE, // one is replaced by a term
    EDIT_BODY,  // all are
} EditKind;

typedef struct {
    EditKind kind;
    const uint32_t *tables;
    Graph *graph;
    TermId term;
    Replacement replacement;
    bool is_scalable; // whether the term's vectors are
} Edit;

typedef struct {
    Module *module;
    Function *function;
    Machine machine;
    FunctionCost cost;
    GArray *edits;
} Draft;

// `machine` has the function's own features. False if the back end fails on it.
bool draft_open(Draft *draft, const Module *module, Function *function, const Machine *machine);
void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

// `function` is in `module`.
void edit_apply(const Edit *edit, Module *module, Function *function, const Machine *machine);
// A FunctionCost for each of the draft's module's functions; NULL if the back end fails.
GArray *draft_price_all(const Draft *draft);
// A FunctionCost for the draft after each edit. One on which the back end fails costs UINT32_MAX.
GArray *draft_price(const Draft *draft, const Edit *edits, size_t count);
// Makes a copy of the edit, and takes the loops out of `cost`.
void draft_commit(Draft *draft, const Edit *edit, FunctionCost *cost);
// Whether `function`, which is of the draft's module, is proved to be refined by the edit.
bool draft_proves(const Draft *draft, Function *function, const Edit *edit, const Method *method);
