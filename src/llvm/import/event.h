// What a function does that others see as it runs: a call, or a volatile access. The target's n-th
// event has to be the source's n-th, and show values that refine the source's. What comes of an
// event is an input that both sides share.
//
// In lockstep, events are numbered by where they stand in the source instead.
#pragma once

#include "llvm/import/importer.h"

typedef struct {
    Importer *importer;
    const char *name;
    const char *key; // all else that two events have to agree on
    // The numbers that it may have, counting from 1.
    uint32_t first;
    uint32_t last;
    uint32_t depth; // in lockstep, the most events that the source has before it
} Event;

// `abi` is the part of `key` that a counterexample names. The strings have to outlive the event.
Event event_begin(Importer *importer, const char *name, const char *abi, const char *key);
void event_shows(const Event *event, const char *what, TermId value);
TermId event_outcome(const Event *event, const char *what, Type type, uint16_t flags);
TermId event_happens(const Event *event, const char *what);
// It sees all memory that can be reached, and may change it.
void event_exposes_memory(const Event *event, bool may_free);
// What follows an event that does not return is not run, and so may not be undefined too soon.
void stop_if(Importer *importer, TermId stops);
void event_end(const Event *event);

// For a pairing.
GArray *sites_new(void);
