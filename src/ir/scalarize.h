// Turns terms over vectors, undef, freeze and defined operations into core scalar terms with
// explicit choices.
//
// Each use of a value that may be undef can see another value, so such a value is expanded anew
// for every path that leads to it. A freeze is expanded once, however often it is used.
#pragma once

#include "base/clock.h"
#include "ir/eval.h"

// The flags of a choice.
enum {
    CHOICE_OURS = 1, // the source makes it, and so makes it as suits the proof
    CHOICE_NAN = 2,  // of a payload
};

// Gives a scalar term for one read of one lane of an input.
typedef TermId (*ReadInput)(void *context, TermId input, uint32_t lane);

typedef struct Scalarizer Scalarizer;

typedef struct {
    bool inputs_may_be_undef; // if not, each input lane is read once and shared
    bool is_source;
    ReadInput read_input;
    void *context;
    Scalarizer *anchors;      // reads the operands of OP_ANCHOR, unless it is NULL
    bool is_anchor;           // whether this is that one, to which undef is zero
    const Deadline *deadline; // if given, the expansion overflows then
    GHashTable *facts;        // if given, gets the scalars of each OP_FACT
} ScalarizeOptions;

Scalarizer *scalarizer_new(const Graph *from, Graph *to, ScalarizeOptions options);
void scalarizer_free(Scalarizer *scalarizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scalarizer, scalarizer_free)

// Goes on to expand the source, which from here on chooses just as the target did wherever the
// two have a term in common. That is one of the source's behaviours, and often the one that
// matches.
void scalarizer_mirror(Scalarizer *scalarizer, const GArray *source);

// A lane of the first use of `id`.
TermId scalarize_first_use(Scalarizer *scalarizer, TermId id, uint32_t lane);
// Appends the lanes of one more use of `id` to `lanes`. A mirrored source prefers the choices that
// the target made for the same place in its array.
void scalarize_use(Scalarizer *scalarizer, TermId id, GArray *lanes);
// Appends the scalar conditions that must all hold for a program's `defined` to hold.
void scalarize_conditions(Scalarizer *scalarizer, TermId defined, GArray *conditions);
// Sets in `terms` each term of which a lane was read as a scalar that is set in `scalars`.
void scalarizer_mark_terms(const Scalarizer *scalarizer, const bool *scalars, bool *terms);
// Whether two uses of `id` may see different values.
bool scalarizer_may_vary(const Scalarizer *scalarizer, TermId id);
// Whether the expansion grew past its limit, which leaves the results meaningless.
bool scalarizer_overflowed(const Scalarizer *scalarizer);

// An input or a choice that no other term of `graph` shares. A wide one is joined from pieces.
TermId graph_variable(Graph *graph, Op op, uint32_t bits, uint16_t flags);

// The one choice that all lanes and both sides share.
static inline bool term_is_machine_payload(const Term *term) {
    return term->op == OP_CHOICE && term->imm == ~(Bits)0;
}

typedef Bits (*InputLookup)(void *context, TermId input, uint32_t lane);

// The value of each lane of `id`, as an array of Lane. Any choice is taken to be 0.
GArray *scalarize_under(const Graph *graph, TermId id, InputLookup look_up, void *context);
// The same, with 0 for each input too.
GArray *scalarize_constant(const Graph *graph, TermId id);

static inline bool term_is_our_choice(const Term *term) {
    return term->op == OP_CHOICE && term->flags & CHOICE_OURS;
}

static inline bool term_is_their_variable(const Term *term) {
    return term->op == OP_INPUT || (term->op == OP_CHOICE && !term_is_our_choice(term));
}
