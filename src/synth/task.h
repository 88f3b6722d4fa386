// One search for an instance of a family's pattern, and the rules that come of it.
#pragma once

#include "synth/answers.h"
#include "synth/run.h"

// An instance, for a group of types.
typedef struct {
    Run *run;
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
    GArray *found;
    Contest *contest;
    Solver *solver; // of the thread that decides it
    Standings standings;
    GPtrArray *rules;
} Task;

// Takes the programs that the search found, and enters them in the task's contest.
void task_enter(Task *task, GArray *found);
// Generalizes and proves the winners.
void task_decide(Task *task, Solver *solver);
// How far it came, which is the cause if its instance is not improved.
Cause task_cause(const Task *task);
