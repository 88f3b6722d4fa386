// LLVM functions as terms. Whatever is not on the allow-list is named, never ignored.
#pragma once

#include "ir/pair.h"
#include "llvm/module.h"

// The two may be of different modules.
Pair *import_pair(Function *source, Function *target);

// A function of one block that computes a number from numbers, in the operations of rules. The
// intrinsics of its target stay calls.
typedef struct {
    Graph *graph;
    Program program;
    TermId body;        // the result before the attributes of the return value apply
    GArray *parameters; // each input, with its attributes applied
    char *unsupported;  // if not NULL, the construct that kept the function out
} Imported;

Imported import_function(Function *function, const Target *target);
void imported_clear(Imported *imported);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Imported, imported_clear)

bool functions_have_same_type(Function *a, Function *b);
// Whether it is optnone, and still has the same operations. A few passes run even on such a one.
bool function_was_skipped(Function *before, Function *after);
