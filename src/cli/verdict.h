// One item of `verify` or `audit`, and printing its outcome.
#pragma once

#include "audit/blame.h"
#include "audit/code.h"
#include "cli/cli.h"

// A form that is cheaper than the compiler's, and proved.
typedef struct {
    uint32_t compiler_cost;
    uint32_t cost;
    char *program;
    char *compiler_program;
    char *rule; // that explains it
    char *kind; // of that rule, once the findings are grouped
} Missed;

typedef struct {
    char *name;
    const char *origin;  // the file, and for a rule its line
    const char *pattern; // the title of a family's pattern, or NULL
    const Rule *rule;    // or else a function, and its target or its code
    Function *function;
    Function *target;
    char *unsupported; // if not NULL, why there is nothing to compare it with
    const Code *code;
    const char *text; // of a source that needs nothing else of its module; or NULL
    Proof proof;
    char *at_type; // of a rule: where it failed
    double seconds;
    Blame blame;
    Function *cheaper;        // `missed.program`, yet to be proved
    const Code *cheaper_code; // or machine code that has it
    Missed missed;
    CodeVerdict of_code; // its proof has moved to the one above
    char *assembly;      // of a function whose code is refuted
    json_t *findings;    // whose examples come from it; or NULL
} Outcome;

// An array of Outcome that clears them.
GArray *outcome_list_new(void);
// One with an item for each function of the module for which code is generated.
GArray *outcome_list_of_code(const Module *module, const Code *code);
// Keeps only the item that --function names, if it is given. Fails if there is none.
bool outcome_list_pick(GArray *outcomes, const Options *options, GError **error);
void outcome_list_print_counts(FILE *stream, const GArray *outcomes);

// Whether there is more to say than that it is proved.
bool outcome_is_notable(const Outcome *outcome);
void outcome_print(const Options *options, const Outcome *outcome);
void outcome_print_text(FILE *stream, const Outcome *outcome);
json_t *outcome_json(const Outcome *outcome);
// How it is refuted, why it is undecided or what its proof leaves out; or NULL.
const char *outcome_reason(const Outcome *outcome);
// As indented lines.
char *counterexample_text(const Counterexample *found);

// What QEMU made of a counterexample, as a sentence; or NULL.
char *replay_text(const CodeVerdict *verdict);

extern const char *const VERDICT_NAMES[];
