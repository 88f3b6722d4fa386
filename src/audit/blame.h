// Finds the pass that miscompiled a function, and a small case that shows it.
#pragma once

#include "audit/compare.h"
#include "audit/compiler.h"

typedef struct {
    const Compiler *compiler; // NULL if only its output is known
    const GString *input;
    const GString *output;
    const char *name; // of a function that was refuted
    Method method;    // its time is for reducing, and for each proof
} Inquiry;

typedef struct {
    char *pass;       // the first whose own step is refuted; NULL if none is
    char *reproducer; // `@src` and `@tgt`: the function just before and after that pass
} Blame;

Blame blame_function(const Inquiry *inquiry);
void blame_clear(Blame *blame);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Blame, blame_clear)
