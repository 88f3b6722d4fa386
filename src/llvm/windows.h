// Cuts windows from a function: each small piece of code that one rule could replace.
#pragma once

#include "ir/known.h"
#include "llvm/module.h"

enum { WINDOW_SIZE = 5, MAX_WINDOW_INPUTS = 16 };

// Its instructions have no users outside it, but for the root. All its values have as many lanes.
typedef struct {
    const Graph *graph;
    TermId root;
    Type intrinsics_at;              // T, if it is made of calls of records; else of no bits
    Known inputs[MAX_WINDOW_INPUTS]; // by position
    Known result;
    uint32_t loop_depth;
} Window;

typedef void (*WindowVisitor)(void *context, const Window *window);

void function_cut_windows(Function *function, const Target *target, WindowVisitor visit,
                          void *context);
