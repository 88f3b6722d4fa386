// The state of one thread of a search: the instructions that it has peeled off the top of the
// program, and what they ask of the term below them.
#pragma once

#include "enum/query.h"

enum {
    INVERSION_EFFORT = 16, // in scanned candidates, about what an inversion or a new term takes
    WIRING_EFFORT = 32,    // and a chunk of a wiring
    MAX_SHARED_VALUES = 8,
    NO_OPERAND = MAX_ARITY,
};

typedef struct Goal {
    const Cube *cube; // a term outside it cannot do
    const struct Goal *parent;
    const struct Goal *anchor; // the nearest goal upwards, or this, whose cube is exact
    const Operator *op;        // with this goal's term in its hole, it has to meet the parent
    const Entry *operands[MAX_ARITY];
    uint8_t hole;
    ClassId class;
    uint8_t shared_uses; // how often the instructions so far may use the newest shared value
    // A tree of n binary instructions has n + 1 leaves, and each shared value needs two of them.
    // So many are left for others.
    int8_t spare_leaves;
    bool is_claimed;
    bool is_open; // whether its cube asks for nothing

    // An instruction may take the term of the lowest goal too, perhaps through a free one.
    uint8_t reuse; // that operand, or NO_OPERAND
    const Operator *via;
    ClassId reused_class; // MAX_CLASSES unless one here or above does
    uint8_t term_cost;    // of that term
} Goal;

// All threads walk the same top level and deal its items out by ticket. The lowest ticket with a
// program wins, which is the program that one thread would have found first.
typedef struct {
    const FindQuery *query;
    _Atomic uint64_t next_ticket;
    _Atomic uint64_t winning_ticket;
    GMutex lock;
    Graph *graph;
    GArray *found;
    FindReport report;
} Race;

typedef struct {
    Race *race;
    const FindQuery *query;
    const Kernels *kernels;
    size_t chunks;
    const Bank *bank; // the newest overlay, if any
    Bank *overlays[MAX_SHARED_VALUES];
    const Entry *shared[MAX_SHARED_VALUES];
    // In halves, how many more leaves each instruction may bring, as it has three operands.
    uint8_t extra_leaves;
    uint8_t test_order[MAX_COLUMNS]; // those that have ruled out most of late come first
    uint64_t items_seen;
    uint64_t ticket;
    uint64_t next_check;
    uint64_t effort_limit;
    FindReport report;
    Graph *graph;
    GArray *found;
    bool skims;
    bool stopped;
} Finder;

void finder_check_limits(Finder *finder);

static inline void spend(Finder *finder, uint64_t candidates, uint64_t effort) {
    finder->report.candidates += candidates;
    finder->report.effort += effort;
    if (finder->report.effort >= finder->next_check)
        finder_check_limits(finder);
}

// Whether the next top-level item is this thread's.
bool finder_claim(Finder *finder);

// Streams of the goal's known operands, with `hole` in its hole and wherever there is no operand.
static inline void fill_hole(const Goal *goal, Stream hole, size_t step, Stream *streams) {
    for (uint8_t i = 0; i < MAX_ARITY; i++)
        streams[i] = goal->operands[i] ? (Stream){entry_row(goal->operands[i]), step} : hole;
}

// The same for the operand that takes the `lowest` term again. `scratch` has `count` chunks.
static inline void fill_reuse(const Goal *goal, Stream lowest, Chunk *scratch, size_t count,
                              Stream *streams) {
    if (goal->reuse == NO_OPERAND)
        return;
    if (goal->via)
        operator_run(goal->via, scratch, (Stream[]){lowest, lowest, lowest}, count);
    streams[goal->reuse] = goal->via ? (Stream){scratch, 1} : lowest;
}

// Keeps the program that has `entry` in the goal's hole, if it passes every test.
void goal_try(Finder *finder, const Goal *goal, const Entry *entry);
