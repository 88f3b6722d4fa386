// The search for the cheapest programs that refine a source, in order of cost.
//
// A candidate that passes the bank's tests but is wrong gives a counterexample, which joins the
// tests before that cost is searched again. So when a cost is searched to its end with no
// candidate left, the space has no program of that cost.
#pragma once

#include "enum/find.h"
#include "enum/judge.h"

// Tests and terms that many searches in one space start from. It does not change once made.
typedef struct {
    Space *space;
    GArray *pool;
    GArray *tests;
    Bank *bank;
} Stock;

Stock *stock_new(const SpaceSpec *spec, MemoryBudget *budget);
void stock_free(Stock *stock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stock, stock_free)

typedef struct {
    Graph *graph;
    Program source;       // with no calls
    const GArray *leaves; // those that the space was given
    const SpaceSpec *spec;
    ClassId class;
    const Stock *stock; // or NULL, for tests chosen to suit this source
    uint32_t min_cost;
    uint32_t max_cost;
    uint32_t total_to_beat; // if not 0: by its cost plus the instructions that its leaves keep
    uint32_t wanted; // programs; the next cost is tried too if the least gives under half of them
    uint64_t effort; // if not 0, a limit for each pass: quick, but not exhaustive
    bool solves_constants;
    bool leaves_hopeless; // whether to stop at a cost that it cannot search in the time left
    UndefInputs undef;
    uint32_t threads;
    Deadline deadline;
    MemoryBudget *budget;
    Solver *solver; // or NULL, for programs that are tested but not proved
} Search;

typedef struct {
    TermId root;
    uint32_t cost;
} Found;

typedef enum {
    END_SETTLED, // no program in the space is cheaper than the first found, or within `max_cost`
    END_TIME,
    END_MEMORY,
    END_INCONCLUSIVE, // the search was quick, or a candidate was neither proved nor failed
} SearchEnd;

typedef struct {
    GArray *found; // of Found, cheapest first
    SearchEnd end;
    uint32_t ruled_out; // the space has no program that costs less than this
    uint64_t candidates;
    char *space; // in words; NULL if the effort was limited
} SearchResult;

SearchResult search_run(const Search *search);
void search_result_clear(SearchResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SearchResult, search_result_clear)
