// A module's machine code, and the verdict on a function of it.
#pragma once

#include "audit/subtargets.h"
#include "smt/refine.h"
#include "llvm/import_code.h"

typedef enum {
    REPLAY_NONE,       // it was not asked for, or nothing is refuted
    REPLAY_CONFIRMED,  // QEMU gives the wrong result too
    REPLAY_IMPOSSIBLE, // QEMU cannot show this, or is not there
    REPLAY_DIFFERS,    // QEMU does not do as the counterexample says
} Replay;

typedef struct {
    Proof proof;
    Strays strays; // that a proof allows
    Replay replay;
    char *replay_note; // what QEMU gave, or why it was not run
} CodeVerdict;

void code_verdict_clear(CodeVerdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodeVerdict, code_verdict_clear)

// Whether `a` goes no further than `b`.
static inline bool strays_within(Strays a, Strays b) {
    return a.reads <= b.reads && a.stores <= b.stores;
}

// Assembly for a machine that is not the generic one. While any thread checks a function of a
// module, nothing else may use that module.
typedef struct {
    Machine machine;
    Listing *listing;
    Subtargets *subtargets;
} Code;

Code *code_new(const Machine *machine, const char *assembly);
void code_free(Code *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Code, code_free)

// LLVM's objects are for one thread at a time, which holds this lock while it reads them.
GMutexLocker *code_lock_modules(void);
// A module with just the function, as text.
char *code_source_text(Function *function);
// The function's instructions and constants; NULL if the assembly has none.
char *code_excerpt(const Code *code, const char *function);
