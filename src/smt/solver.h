// Asks Z3 whether a scalar condition holds for all values of its variables. A Solver serves one
// thread.
#pragma once

#include "base/clock.h"
#include "ir/eval.h"
#include "ir/scalarize.h"
#include "smt/query.h"

typedef struct Solver Solver;

Solver *solver_new(void);
void solver_free(Solver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Solver, solver_free)

// An array of solvers, one for each thread, that frees them.
GPtrArray *solver_pool_new(uint32_t threads);

// Choices marked CHOICE_OURS are picked last, to make the condition true; all other variables are
// picked first, to make it false. Concrete values are tried before Z3; with no solver only they
// are, and the answer is never ANSWER_HOLDS.
//
// On ANSWER_FAILS, `witness`, indexed by id, has a value for each of their variables.
Answer solver_decide(Solver *solver, const Graph *graph, TermId condition, Deadline deadline,
                     Lane *witness);

// How many of its answers were ANSWER_UNKNOWN for want of memory; 0 for no solver.
uint32_t solver_memory_failures(const Solver *solver);

// Conditions that hold are remembered by graph_key, so that equal lanes are proved once.
bool solver_knows(const Solver *solver, GBytes *key);
void solver_remember(Solver *solver, GBytes *key);

// Appends SMT-LIB commands whose one `check-sat` is unsat just if the condition holds.
void solver_print_query(Solver *solver, const Graph *graph, TermId condition, GString *out);
