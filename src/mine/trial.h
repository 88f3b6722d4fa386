// Tries rules on the very functions that they were mined from. Alone, a slice says nothing of what
// the back end makes of the code around it.
#pragma once

#include "emit/tables.h"
#include "mine/cache.h"
#include "llvm/module.h"

typedef struct {
    const Module *module;
    GBytes *bitcode; // of the same
} Specimen;

typedef struct {
    Machine machine;
    const GArray *specimens;
    uint32_t threads;
    GPtrArray *kept; // the rules that are applied either way
    Tables *tables;  // of those
} Trial;

// Adds rules to those that are applied either way. They stay the caller's.
void trial_keep(Trial *trial, const GPtrArray *rules, guint first);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

// The rules pass if they fire at least so often, and make some function better and none worse, as a
// whole or in any loop. The outcome then has those of them that fired. False if the back end
// failed.
bool trial_run(const Trial *trial, const GPtrArray *rules, uint32_t least_firings,
               Outcome *outcome);
// Removes from `rules`, which are among the trial's own, those that later ones keep from firing.
void trial_drop_idle(const Trial *trial, GPtrArray *rules);
