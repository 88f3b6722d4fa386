// One question to Z3: can a scalar condition fail, however we choose?
#pragma once

#include "base/clock.h"
#include "ir/graph.h"

typedef enum { ANSWER_HOLDS, ANSWER_FAILS, ANSWER_UNKNOWN } Answer;

typedef struct Theory Theory;

// Z3's context, which serves one thread.
typedef struct Session Session;

Session *session_new(void);
void session_free(Session *session);
// Gives back the memory that its largest query took.
void session_close(Session *session);
// How many of its answers were ANSWER_UNKNOWN for want of memory.
uint32_t session_memory_failures(const Session *session);

// A few one-bit choices of ours are written out in every combination, and any others are left to a
// quantifier.
typedef struct {
    const Graph *graph;
    TermId condition;
    GArray *order;
    GArray *choices;
    bool is_quantified;
} Query;

Query query_new(const Graph *graph, TermId condition);
void query_clear(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

typedef struct {
    Deadline deadline;
    uint32_t steps; // by Z3's own count, which does not depend on the machine; 0 for any number
} Budget;

// A failure is put in `values`, by id, unless they are NULL; no variable may then be poison. It
// need be no real one if the theory does not know every term.
Answer query_ask(Session *session, const Query *query, const Theory *theory, Budget budget,
                 Lane *values);
// Appends SMT-LIB commands whose one `check-sat` is unsat just if the condition holds.
void query_print(Session *session, const Query *query, const Theory *theory, GString *out);
