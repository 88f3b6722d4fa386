// The matcher's host for LLVM IR.
#pragma once

#include "llvm/module.h"

typedef struct Rewriter Rewriter;

// It serves the functions of one module.
Rewriter *rewriter_new(const Machine *machine, const uint32_t *tables);
void rewriter_free(Rewriter *rewriter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewriter, rewriter_free)

// Has a say in each rewrite, and is told of it while the root is still there.
typedef struct {
    bool (*allows)(void *context, uint32_t rule);
    void (*notice)(void *context, uint32_t rule, struct LLVMOpaqueValue *root);
    void *context;
    GHashTable *spared; // if not NULL, the blocks in which no rewrite may start
} Observer;

void rewriter_set_observer(Rewriter *rewriter, Observer observer);

// Whether it could see, or show to another, that a NEON instruction has saturated.
bool function_sees_saturation(Function *function);

// Applies the rules. Returns the index of each rule fired, in order, as uint32_t.
GArray *rewriter_run(Rewriter *rewriter, Function *function);
