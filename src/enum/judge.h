// Decides whether a program that passed the bank's tests really refines the source: first on many
// more tests, then by proof.
#pragma once

#include "enum/inputs.h"
#include "smt/refine.h"

typedef struct {
    const Space *space;
    const GArray *pool; // of Test
    Graph *graph;       // holds the source and the candidates
    Program source;
    UndefInputs undef;
    Solver *solver; // or NULL, to leave the proof to the caller
    Deadline deadline;
} Judge;

typedef enum {
    RULING_PASSES,
    RULING_FAILS,     // on a test
    RULING_UNSETTLED, // it is wrong only for poison or undef, or the solver gave up
} Ruling;

// Evaluates one program on tests.
typedef struct {
    const Graph *graph;
    Program program;
    GArray *order;
    Lane *values;
    TermId inputs[MAX_INPUTS];
} Runner;

// `program` has no calls.
Runner runner_new(const Space *space, Graph *graph, Program program);
void runner_clear(Runner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runner, runner_clear)
// Poison also where the program is undefined.
Lane runner_run(Runner *runner, const Test *test);

// A proof may need some inputs frozen; `candidate` is then replaced. A failure fills `test`.
Ruling judge_candidate(const Judge *judge, TermId *candidate, Test *test);
