// The two crossings of a call: the arguments go to the callee, and the results come back.
#pragma once

#include "lift/layout.h"
#include "lift/lifter.h"

typedef struct {
    Lifter *lifter;
    State *state;
    const char *callee; // for messages
    const Prototype *prototype;
    Convention convention;
    TermId *arguments; // as the callee finds them
    TermId *results;   // for the callee to fill in
} Crossing;

// The arguments mean nothing if the prototype is refused.
Crossing crossing_enter(Lifter *lifter, State *state, const char *callee,
                        const Prototype *prototype);
// Hands the results over. All else that the callee may change becomes unknown.
void crossing_return(const Crossing *crossing);
void crossing_clear(Crossing *crossing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Crossing, crossing_clear)
