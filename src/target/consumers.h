// A term as the functions in which its machine code is judged. No register passes a condition, so
// one that is an input becomes a compare, and one that is the result gets its typical consumers: a
// select, an extension and, if it is a scalar, a branch. In intrinsics it has only the select.
#pragma once

#include "target/target.h"

enum { MAX_CONSUMERS = 3 };

// How the calls in a term are written for the back end.
typedef enum { WRITE_SPELLINGS, WRITE_INTRINSICS } Writing;

typedef struct {
    Graph *graph;
    TermId root;
    bool branches;    // on the root, rather than returning it
    const char *name; // empty if the term needs no consumer
} Consumed;

typedef struct {
    Consumed at[MAX_CONSUMERS];
    uint32_t count;
} Consumers;

// `root` has T as `t`, and inputs at positions below `input_count`. Terms are added to `graph`.
Consumers consumers_of(const Target *target, Writing writing, Graph *graph, TermId root, Type t,
                       uint32_t input_count);
void consumers_clear(Consumers *consumers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Consumers, consumers_clear)
