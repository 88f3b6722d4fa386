// Decides whether a scalar condition can be made true for all inputs.
//
// Choices marked CHOICE_OURS are picked last, to make the condition true; every other input and
// choice is picked first, to make it false. A Solver serves one thread.
#pragma once

#include "base/clock.h"
#include "ir/eval.h"

enum { CHOICE_OURS = 1 };

typedef enum { ANSWER_HOLDS, ANSWER_FAILS, ANSWER_UNKNOWN } Answer;

typedef struct Solver Solver;

Solver *solver_new(void);
void solver_free(Solver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Solver, solver_free)

// An array of solvers, one for each thread, that frees them.
GPtrArray *solver_pool_new(uint32_t threads);

// With no solver, only concrete inputs are tried, and the answer is never ANSWER_HOLDS.
// On ANSWER_FAILS, `witness`, indexed by id, has a value for each variable under `condition`.
Answer solver_decide(Solver *solver, const Graph *graph, TermId condition, Deadline deadline,
                     Lane *witness);

static inline bool term_is_our_choice(const Term *term) {
    return term->op == OP_CHOICE && term->flags == CHOICE_OURS;
}

static inline bool term_is_their_variable(const Term *term) {
    return term->op == OP_INPUT || (term->op == OP_CHOICE && !term_is_our_choice(term));
}
