// Memory in rules: the cell, which is the T at one address. `%mem` is its state before all else.
//
//     store %state, %value, %mask              the next state
//     load %state, %mask, %otherwise           a value
//     after %load                              the state that this load saw, now known to be read
//     store.run %state, %value, first, count   a plain store of just those lanes
//     load.run %state, %otherwise, first, count
//     span first, count                        a constant mask of those lanes
#pragma once

#include "ir/graph.h"

#define MEMORY_NAME "%mem"

static inline bool op_is_access(Op op) {
    return op >= OP_LOAD && op <= OP_STORE_RUN && op != OP_AFTER;
}

static inline bool op_loads(Op op) {
    return op == OP_LOAD || op == OP_LOAD_RUN;
}

// The position of the mask of a load or store.
static inline uint8_t mask_position(Op op) {
    return op == OP_LOAD ? 1 : 2;
}

bool cell_is_state(const Graph *graph, TermId id);
// The input `%mem`, if `root` is made of it; or NO_TERM.
TermId cell_memory_of(const Graph *graph, TermId root);
// The state in which `root` is worked out: that which its last access starts from. NO_TERM if it
// has none.
TermId cell_state_before(const Graph *graph, TermId root);
// The earliest state that has the same contents for sure: loads change nothing.
TermId cell_last_written(const Graph *graph, TermId state);
// A load or a store, with FLAG_MASKED as its mask needs.
TermId cell_access(Graph *graph, Op op, uint16_t flags, const TermId *operands);
enum { MASKED_WEIGHT = 3 };

// A guide to what the term costs.
uint32_t cell_weight(const Term *term);
// A span of literals as the matcher would find it: cut to the lanes, and a literal if it has all or
// none. NO_TERM for any other term.
TermId cell_fold_span(Graph *graph, const Term *term);

// For a stretch of code rather than a rule: the flags of a `%mem` that is what these accesses say
// of it; and a value together with the accesses before it, which stay when it is rewritten.
uint16_t cell_known_flags(const Graph *graph);
TermId cell_keep(Graph *graph, TermId state, TermId value);

// What is wrong, or NULL.
const char *cell_term_problem(const Graph *graph, TermId id);
const char *cell_source_problem(const Graph *graph, TermId source);
