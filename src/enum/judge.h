// Decides whether a program that passed the bank's tests really refines the source: first on many
// more tests, then by proof.
#pragma once

#include "enum/inputs.h"
#include "smt/refine.h"

// Evaluates one program on tests.
typedef struct {
    const SpaceSpec *spec;
    Circuit *circuit;
    Lane *values;
    uint8_t *inputs; // the space's, for each that the circuit reads
} Runner;

// `program` may call intrinsics, and reads no leaf but the inputs.
Runner runner_new(const Space *space, Graph *graph, Program program);
void runner_clear(Runner *runner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Runner, runner_clear)
// Gives a result for each slot of the test. They are poison where the program is undefined.
void runner_run(Runner *runner, const Test *test, Lane *results);

typedef struct {
    const Space *space;
    const GArray *pool;   // of Test
    Graph *graph;         // holds the source and the candidates
    Program source;       // which has no calls
    const GArray *leaves; // of Leaf, beyond the inputs; or NULL
    UndefInputs undef;
    Solver *solver; // or NULL, to leave the proof to the caller
    Deadline deadline;
    Lane *expected; // by slot of the pool; NULL until it is needed
} Judge;

void judge_clear(Judge *judge);
const Lane *judge_expected(Judge *judge);
// Gives the tests the values of the leaves that are no inputs.
void judge_complete_tests(const Judge *judge, GArray *tests);

typedef enum {
    RULING_PASSES,
    RULING_FAILS,     // on a test
    RULING_UNSETTLED, // it is wrong only for poison or undef, or the solver gave up
} Ruling;

// A proof may need some leaves frozen; `candidate` is then replaced. A failure fills `test`.
Ruling judge_candidate(Judge *judge, TermId *candidate, Test *test);
