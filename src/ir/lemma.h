// Small proofs about the terms of a large pair. Each looks at an excerpt around the two terms, with
// those facts of the source that bear on it, and at a larger one only if that fails. So a proof
// costs as much as the difference, and not as much as the functions.
#pragma once

#include "base/clock.h"
#include "ir/excerpt.h"

typedef enum { LEMMA_PROVED, LEMMA_FAILS, LEMMA_TOO_HARD } LemmaAnswer;

// A guess that fails costs only time, so it gets less of that than a goal does.
typedef enum { EFFORT_GUESS, EFFORT_GOAL } Effort;

// Decides whether the target of an excerpt refines its source, for inputs that are any sets.
// Excerpts that have the same key have the same answer.
typedef struct {
    LemmaAnswer (*decide)(void *context, const Pair *excerpt, GBytes *key, Effort effort);
    void *context;
    Deadline deadline; // for all of them
} LemmaProver;

// The condition is true at every use, in any run of the source that takes the path and is defined.
typedef struct {
    Path path;
    TermId condition;
} Guarded;

typedef struct {
    Excerpts excerpts;
    LemmaProver prover;
    GArray *facts;
    GHashTable *facts_near; // a term to the facts that speak of it
    GHashTable *known;      // a condition to the path on which it is a fact
    uint32_t horizon;       // facts of this rank or more are not used
} Lemmas;

Lemmas lemmas_new(const Paths *paths, LemmaProver prover, bool inputs_may_be_undef);
void lemmas_clear(Lemmas *lemmas);

// One with a rank above 0 may be withdrawn, by the number that is returned.
uint32_t lemmas_add_fact(Lemmas *lemmas, Guarded fact, uint32_t rank);
void lemmas_withdraw(Lemmas *lemmas, uint32_t number);

bool lemma_holds(Lemmas *lemmas, Guarded goal, Effort effort);
// With `source_chooses`, the source's term makes its own choice as suits this proof. No other
// proof may then do the same.
bool lemma_refines(Lemmas *lemmas, Path path, const TermId values[SIDE_COUNT], bool source_chooses,
                   Effort effort);
