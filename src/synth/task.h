// One search, and the candidates that it gave.
#pragma once

#include "rules/generalize.h"
#include "synth/answers.h"
#include "synth/run.h"

typedef struct {
    TermId root;
    uint32_t types; // of the task's, those that have its instructions
    Price prices[MAX_LISTED_TYPES];
} Candidate;

// An instance, for a group of types.
typedef struct {
    Instance *instance;
    uint32_t types; // a bit for each of the run's types
    uint32_t max_cost;
    uint32_t least_cost; // of any program found, or else past `max_cost`
    bool is_cut_short;
    GBytes *key;
    Fingerprint fingerprint;
    Graph *graph;
    TermId source;
    SpaceSpec spec;
    ClassId class;
    Stock **stock;
    GArray *candidates;
    GPtrArray *rules;
} Task;

// The meter has to settle between these steps. The first prices a candidate at one type.
void task_add_candidate(const Run *run, Task *task, TermId root);
// Keeps the cheapest, and prices those at every type.
void task_shortlist(const Run *run, Task *task);
// Generalizes and proves the winners.
void task_make_rules(Run *run, Task *task, Solver *solver);

// How far it came, which is the cause if its instance is not improved.
Cause task_cause(const Task *task);
// The types that won nothing, and lack the instructions of some candidate.
uint32_t task_types_left_out(const Task *task);
