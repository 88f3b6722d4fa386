// Terms as LLVM functions. Machine instructions are spelled as their records say.
#pragma once

#include "llvm/module.h"

typedef struct {
    const Target *target;
    const Graph *graph;
    TermId root;
    Type t; // of the machine instructions, and of any parameter that the term does not read
} Export;

// The function has a parameter for each position up to the last input in the graph. It returns
// the term's value or, if it `branches`, makes a call when that condition holds. `%mem` is a
// pointer, and a state of memory is not returned.
void export_function(Module *module, const char *name, const Export *term, bool branches);
// Replaces the body of `function`, whose parameters are the term's inputs.
void export_body(Module *module, Function *function, const Export *term);

// By the numbers of values.h.
typedef struct {
    uint32_t value;
    GArray *inputs;    // the value for each of the term's positions; NULL for just that number
    uint32_t contents; // as a Cone has it
} Replacement;

// Puts the term in the place of a value or a store, and deletes what is then unused.
void export_value(Module *module, Function *function, const Replacement *replacement,
                  const Export *term);
// The same as export_function, for one side of a rule: a symbolic constant is a `noundef`
// parameter, and `assumed`, unless it is NO_TERM, goes to `llvm.assume`.
void export_claim_side(Module *module, const char *name, const Export *term, TermId assumed);
