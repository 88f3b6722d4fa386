// The patterns that a run leaves as they are, and why.
#pragma once

#include "ir/type.h"

// A pattern that has met several of these is put down to the last.
typedef enum {
    CAUSE_NO_TYPE,
    CAUSE_BACK_END_FAILS,
    CAUSE_FREE,
    CAUSE_NOT_FOUND,
    CAUSE_NO_GAIN,
    CAUSE_LIMIT,
    CAUSE_UNPROVED,
    CAUSE_HARMS,
    CAUSE_MISCOMPILED,
    CAUSE_COUNT
} Cause;

typedef struct {
    const char *name;  // interned. It spells out the pattern, as a rule's does its source
    const char *title; // of its `Pattern:`
    TypeList types;    // at which it was tried
    Cause cause;
} Miss;

// One word, for JSON.
const char *cause_name(Cause cause);
const char *cause_text(Cause cause);
