// Proves a list of rules, pairs or machine code on all threads, and prints the outcomes in order.
#pragma once

#include "cli/verdict.h"

typedef struct {
    const Options *options;
    GArray *outcomes;
    bool lists_proved_pairs; // as text; JSON lists everything
    bool is_silent;          // whether the caller prints, if anything
    const Inquiry *inquiry;  // if not NULL, how to look into a refuted pair
} Batch;

ExitStatus batch_run(const Batch *batch);
