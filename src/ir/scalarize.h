// Turns terms over vectors, undef and freeze into scalar terms with explicit choices.
//
// Each use of a value that may be undef can see another value, so such a value is expanded anew
// for every path that leads to it. A freeze is expanded once, however often it is used.
#pragma once

#include "ir/graph.h"

// Gives a scalar term for one read of one lane of an input.
typedef TermId (*ReadInput)(void *context, TermId input, uint32_t lane);

typedef struct {
    bool inputs_may_be_undef; // if not, each input lane is read once and shared
    uint16_t choice_flags;    // put on every choice, to tell whose it is
    ReadInput read_input;
    void *context;
} ScalarizeOptions;

typedef struct Scalarizer Scalarizer;

Scalarizer *scalarizer_new(const Graph *from, Graph *to, ScalarizeOptions options);
void scalarizer_free(Scalarizer *scalarizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scalarizer, scalarizer_free)

// Appends the lanes of one more use of `id` to `lanes`.
void scalarize_use(Scalarizer *scalarizer, TermId id, GArray *lanes);
// Appends the scalar conditions that must all hold for a program's `defined` to hold.
void scalarize_conditions(Scalarizer *scalarizer, TermId defined, GArray *conditions);
// Whether two uses of `id` may see different values.
bool scalarizer_may_vary(const Scalarizer *scalarizer, TermId id);
// Whether the expansion grew past its limit, which leaves the results meaningless.
bool scalarizer_overflowed(const Scalarizer *scalarizer);

// A choice that no other term of `graph` shares.
TermId graph_choice(Graph *graph, Type type, uint16_t flags);
