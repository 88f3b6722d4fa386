// Printing the outcome of a proof.
#pragma once

#include "cli/cli.h"
#include "smt/refine.h"

typedef struct {
    char *name;
    const char *origin; // the file, and for a rule its line
    Proof proof;
    char *reason; // if unsupported
    Graph *graph; // what the counterexample refers to
    Type result_type;
    char *at_type; // of a rule: where it failed
    double seconds;
} Outcome;

void outcome_clear(Outcome *outcome);
void outcome_print(const Options *options, const Outcome *outcome);

extern const char *const VERDICT_NAMES[];
