// Proves a list of rules, pairs or machine code on all threads, and prints the outcomes in order.
#pragma once

#include "cli/verdict.h"
#include "rules/proved.h"

typedef struct {
    const Options *options;
    GArray *outcomes;
    bool lists_proved_pairs; // as text; JSON lists everything
    bool is_silent;          // whether the caller prints, if anything
    const Inquiry *inquiry;  // if not NULL, how to look into a refuted pair
    ProvedRules *proved;     // gets each rule that is proved; NULL if there are no rules
} Batch;

void batch_add_rule(GArray *outcomes, const Rule *rule);
ExitStatus batch_run(const Batch *batch);
