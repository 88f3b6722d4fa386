// What the matcher's callbacks share with the loop that drives it.
#pragma once

#include "llvm/host.h"
#include "llvm/host/view.h"

// A probe finds out whether a rule would fire, and changes nothing.
typedef enum {
    MODE_REWRITE,
    MODE_PROBE,
    MODE_PROBE_CANCELLING, // only for a rule that builds no instruction
} Mode;

typedef enum { RULES_ORDINARY, RULES_NARROWING } RuleKind;

struct Rewriter {
    Machine machine;
    const uint32_t *tables;
    GPtrArray *records;
    bool has_sets; // whether any rule may take one
    Viewer viewer;
    Overseer overseer;
    Mode mode;
    bool would_fire;
    GArray *fired; // in the function
    LLVMModuleRef module;
    GHashTable *seeing_saturation; // the module's functions; NULL until it matters
    Function *function;
    LLVMBuilderRef builder;
    const char *features; // that are enabled in the function
    GPtrArray *worklist;
    GHashTable *pending; // the worklist's instructions that still exist
    GHashTable *copies;  // that have taken the place of instructions during this rewrite
};

static inline LLVMValueRef from_handle(FoldryValue value) {
    return (LLVMValueRef)value; // NOLINT(performance-no-int-to-ptr): it was a pointer
}

static inline LLVMValueRef current_value(const Rewriter *rewriter, FoldryValue handle) {
    LLVMValueRef copy = g_hash_table_lookup(rewriter->copies, from_handle(handle));
    return copy ? copy : from_handle(handle);
}

static inline bool is_store(LLVMValueRef instruction) {
    Access access;
    Structured form;
    return (access_decode(instruction, &access) || group_decode(instruction, &access, &form)) &&
           access.writes;
}

static inline void push(Rewriter *rewriter, LLVMValueRef value) {
    if (LLVMIsAInstruction(value) && g_hash_table_add(rewriter->pending, value))
        g_ptr_array_add(rewriter->worklist, value);
}

FoldryHost host_callbacks(Rewriter *rewriter);

// Whether the function at hand may be given an instruction that sets FPSR.QC.
bool rewriter_may_saturate(Rewriter *rewriter);
bool rewriter_probe(Rewriter *rewriter, LLVMValueRef root, RuleKind kind, Mode mode);
// Returns what has taken the place of the root, or NULL if no rule fires.
LLVMValueRef rewriter_try(Rewriter *rewriter, LLVMValueRef root, RuleKind kind);
// Erases `root`, and the operations that only it kept alive.
void rewriter_erase(Rewriter *rewriter, LLVMValueRef root);

// ---- narrow.c

// Whether a region of wide lanes may end in this instruction.
bool may_end_region(LLVMValueRef instruction);
// Narrows the regions that end in `sinks`, which it empties. They have to be pending.
void narrow_regions(Rewriter *rewriter, GPtrArray *sinks);

// ---- phis.c

// If `root` casts a phi, and would cancel on the edges into that, moves it there, and says so.
bool move_across_phis(Rewriter *rewriter, LLVMValueRef root);
