// The machine that one function is compiled for, and what its attributes ask of its code.
#pragma once

#include "target/target.h"

typedef enum { SIGN_NEVER, SIGN_IF_STORED, SIGN_ALWAYS } Signing;

// Of AArch64, as -mbranch-protection asks for it.
typedef struct {
    bool needs_landing_pad;
    Signing signing; // of the return address
    bool uses_b_key;
    bool uses_pc; // as a second modifier
} Protection;

typedef struct {
    const Target *target;
    const char *triple;
    const char *cpu;
    const char *features; // all that the CPU has, in any mode
    uint32_t vscale;      // 0 for code that has nothing scalable
    bool may_stream;      // without all the instructions that it has otherwise
    bool always_streams;  // and so has SME's vectors, even without SVE
    Protection protection;
    // The places of the listing's packets that it cannot run, to the assembler's words; or NULL.
    GHashTable *refusals;
} Subtarget;
