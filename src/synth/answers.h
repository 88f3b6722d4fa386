// The programs that searches have found, kept by the function that they compute. Patterns that
// compute the same one share a search, as `add %x, (sext %p)` and `sub %x, (zext %p)` do.
//
// A search of bounded effort finds other programs when the variables come in another order. So
// such patterns, as two selects with inverse conditions and swapped arms, each have a search, and
// share the best of what they find.
#pragma once

#include "enum/search.h"

// A source's values on some tests, with its variables in the order that makes those least.
typedef struct {
    GBytes *key; // the same for sources of one function in like spaces, and seldom for others
    TermId variables[MAX_INPUTS];
    uint8_t places[MAX_INPUTS]; // that they have in the source's own order
    uint32_t variable_count;
} Fingerprint;

Fingerprint fingerprint_of(const Search *search);

// For the searches of one key, which one thread at a time may use.
GPtrArray *answers_new(void);

// As search_run, but it takes an earlier answer that has looked as far, if `solver` proves that
// answer's source to refine this one.
SearchResult answers_search(GPtrArray *answers, const Fingerprint *fingerprint,
                            const Search *search, Solver *solver);
// Adds to `found` the programs of the answer that is cheapest, if that is cheaper.
void answers_add_cheaper(const GPtrArray *answers, const Fingerprint *fingerprint,
                         const Search *search, Solver *solver, GArray *found);
