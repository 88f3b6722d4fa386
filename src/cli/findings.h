// The missed folds of an audit, in groups that one kind of rule explains.
#pragma once

#include "cli/batch.h"

typedef struct {
    char *name;             // as kind_of_rule gives it
    const Outcome *example; // the member with the shortest source
    uint32_t member_count;
    uint32_t saving; // in instructions, of the example
    uint32_t uses;   // of such rules in real code
    char *module;    // the example, as a file that needs no options
    char *command;   // that shows what the compiler makes of that file
} Finding;

// What its source ends in and what it builds, as in "add-to-cmhi-sub". Rules of one kind differ in
// their compares, their constants or their types.
char *kind_of_rule(const char *name);

// A table from kinds of rule to counts.
GHashTable *uses_new(void);
// Returns the new count.
uint32_t uses_add(GHashTable *uses, const char *rule, uint32_t count);

// The best first. `program` is the compiler with its options. Each outcome learns its group.
GArray *findings_of(GArray *outcomes, GHashTable *uses, const Machine *machine,
                    const char *program);

// Runs a batch whose items may be missed folds, and prints it with its findings, which it returns.
// As JSON, nothing is printed before those are known.
GArray *findings_run(Batch batch, const Machine *machine, const char *program, ExitStatus *status);

// ---- findings_output.c

// As text, with the first in full. It prints nothing for JSON.
void findings_print(const Options *options, const GArray *findings);
// Gives each item the JSON of those whose example has its name.
void findings_attach(const GArray *findings, GArray *outcomes);
// Adds a comment on each to `comments`, and its module, which stays the finding's, to `modules`.
void findings_list_examples(const GArray *findings, GString *comments, GPtrArray *modules);
void findings_report(const GArray *findings, Report *report);
