// `compile --check`: proves the final machine code, and gives up the rewrites of a function whose
// code is refuted.
#pragma once

#include "cli/verdict.h"

typedef struct {
    GArray *outcomes; // for each function, of its final code
    GArray *rejected; // of the code that was given up
    json_t *fields;   // for print_changes
    ExitStatus status;
} Check;

// As module_compile, but that `original` stays as it is.
GBytes *compile_checked(const Options *options, const Module *original,
                        const Compilation *compilation, GArray **changes, Check *check,
                        GError **error);
// On standard error.
void check_print(const Check *check);
void check_clear(Check *check);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Check, check_clear)
