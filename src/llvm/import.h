// LLVM functions as terms. Whatever is not on the allow-list is named, never ignored.
#pragma once

#include "llvm/module.h"

typedef struct {
    Program program;
    TermId body;        // the result before the attributes of the return value apply
    GArray *parameters; // each input, with its attributes applied
    char *unsupported;  // if not NULL, the construct that kept the function out
} Imported;

// The inputs are those of `source`, which is `function` itself or the function that it refines.
Imported import_function(Graph *graph, Function *function, Function *source);
void imported_clear(Imported *imported);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Imported, imported_clear)

bool functions_have_same_type(Function *a, Function *b);
