// Tries rules on the very functions that they were mined from. Alone, a slice says nothing of what
// the back end makes of the code around it.
#pragma once

#include "mine/cache.h"
#include "rules/rule.h"
#include "llvm/module.h"

typedef struct {
    const Module *module;
    GBytes *bitcode; // of the same
} Specimen;

typedef struct {
    Machine machine;
    const GArray *specimens;
    const GPtrArray *kept; // the rules that are applied either way
    uint32_t threads;
} Trial;

// The rules pass if they make some function better, and none worse as a whole or in any loop. The
// outcome then has those of them that fired. False if the back end failed.
bool trial_run(const Trial *trial, const GPtrArray *rules, Outcome *outcome);
// Removes from `rules`, which are among the trial's own, those that later ones keep from firing.
void trial_drop_idle(const Trial *trial, GPtrArray *rules);
