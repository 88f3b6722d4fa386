// One item of `verify` or `audit`, and printing its outcome.
#pragma once

#include "audit/blame.h"
#include "cli/cli.h"

// A form that is cheaper than the compiler's, and proved.
typedef struct {
    uint32_t compiler_cost;
    uint32_t cost;
    char *program;
} Missed;

typedef struct {
    char *name;
    const char *origin; // the file, and for a rule its line
    const Rule *rule;   // or else a pair
    Pair *pair;
    const char *text; // of a source that needs nothing else of its module; or NULL
    Proof proof;
    char *at_type; // of a rule: where it failed
    double seconds;
    Blame blame;
    Pair *cheaper; // the source and `missed.program`, yet to be proved
    Missed missed;
} Outcome;

// An array of Outcome that clears them.
GArray *outcome_list_new(void);

void outcome_print(const Options *options, const Outcome *outcome);
// How it is refuted, why it is undecided or what its proof leaves out; or NULL.
const char *outcome_reason(const Outcome *outcome);
// As indented lines.
char *counterexample_text(const Counterexample *found);

extern const char *const VERDICT_NAMES[];
