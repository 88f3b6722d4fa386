// The driver behind every search, whether for a family, a slice or a function. The programs that
// were found are priced by the back end, and at each type the cheapest that pays is proved.
//
// The meter has to settle after candidates are entered, and again after the shortlist.
#pragma once

#include "synth/meter.h"

// What a candidate has to do at one type. An empty price asks nothing.
typedef struct {
    Price most;    // it may be no dearer than this
    Price to_beat; // and has to be cheaper than this
} Bar;

// What a contest is about. Candidates go by the order of their entry, and types by their index.
typedef struct {
    // Asks for a price at each of `types`, as bits.
    void (*price)(void *subject, guint candidate, uint32_t types, Price *prices);
    // Takes the candidate at those of `types` where it is proved, and returns the rest.
    uint32_t (*adopt)(void *subject, guint candidate, uint32_t types);
    uint32_t attempts; // at each type
} Referee;

typedef struct Contest Contest;

Contest *contest_new(const Referee *referee, const TypeList *types);
void contest_free(Contest *contest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contest, contest_free)

// Enters a candidate that can be written at `types`, and prices it at one of them.
void contest_enter(Contest *contest, void *subject, uint32_t types);
// Prices the cheapest few at every type.
void contest_shortlist(Contest *contest, void *subject);

// Sets of types.
typedef struct {
    uint32_t paying;  // where some candidate cleared its bar
    uint32_t adopted; // and was proved
    uint32_t lacking; // where some candidate cannot be written
} Standings;

// `bars` has one for each type.
Standings contest_decide(Contest *contest, void *subject, const Bar *bars);
