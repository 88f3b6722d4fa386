// The state of rewriting one function, and the edits that all ways of rewriting make.
#pragma once

#include "rewrite/layout.h"
#include "llvm/host.h"
#include "llvm/host/view.h"

typedef struct Selection Selection;

struct Rewriter {
    Machine machine;
    const uint32_t *tables;
    GPtrArray *records;
    Observer observer;
    LLVMModuleRef module;
    GHashTable *seeing_saturation; // the module's functions; NULL until it matters
    void *scratch;                 // for selection
    size_t scratch_size;

    Function *function;
    const char *features;       // that are enabled in it
    bool may_exceed;            // whether llc may select an instruction that the CPU lacks
    uint32_t register_bits;     // of a vector, or 0 if it has none
    uint32_t scalable_bits;     // the same for a scalable vector, for each vscale
    bool has_one_size;          // of vector
    bool predicates_fixed;      // whether masked accesses of fixed vectors become SVE's
    uint32_t small_object_size; // see barriers.h; known while blocks are split
    uint64_t buildable[256];    // instructions and types, each with the answer in its low bit
    Viewer viewer;
    LLVMBuilderRef builder;
    Selection *selection; // of the block at hand, or NULL
    GArray *fired;
    GPtrArray *worklist;
    GHashTable *pending; // the worklist's instructions that still exist
    GHashTable *copies;  // that have taken the place of instructions during this rewrite
};

static inline LLVMValueRef current_value(const Rewriter *rewriter, FoldryValue handle) {
    LLVMValueRef copy = g_hash_table_lookup(rewriter->copies, from_handle(handle));
    return copy ? copy : from_handle(handle);
}

// For the kind of vector that the viewer sees.
static inline uint32_t rewriter_register_bits(const Rewriter *rewriter) {
    return rewriter->viewer.is_scalable ? rewriter->scalable_bits : rewriter->register_bits;
}

static inline void push(Rewriter *rewriter, LLVMValueRef value) {
    if (LLVMIsAInstruction(value) && g_hash_table_add(rewriter->pending, value))
        g_ptr_array_add(rewriter->worklist, value);
}

// NULL when the worklist is empty.
LLVMValueRef rewriter_pop(Rewriter *rewriter);
// Whether the function at hand may be given an instruction that sets FPSR.QC.
bool rewriter_may_saturate(Rewriter *rewriter);
bool rewriter_allows_law(const Rewriter *rewriter, Law law);
void rewriter_notice(Rewriter *rewriter, uint32_t rule, LLVMValueRef root);
void rewriter_notice_law(Rewriter *rewriter, Law law, LLVMValueRef root);
// Asks the observer and, if it agrees, tells it.
bool rewriter_may_fire(Rewriter *rewriter, Law law, LLVMValueRef root);
// Gives the uses of `root`, and its name, to `value`, which may have its bits in another type.
void rewriter_hand_over(const Rewriter *rewriter, LLVMValueRef root, LLVMValueRef value);
// Finishes a fold of the viewer's root. Without `value`, that has no uses.
void rewriter_commit(Rewriter *rewriter, const FoldryRewrite *rewrite, LLVMValueRef value);
// Erases `root`, and the operations that only it kept alive.
void rewriter_erase(Rewriter *rewriter, LLVMValueRef root);
// Erases the block's operations that nothing uses.
void rewriter_sweep(Rewriter *rewriter, LLVMBasicBlockRef block);
// Erases those of the values that nothing uses, with all that only they kept alive.
// It empties the array.
void erase_unused(Rewriter *rewriter, GPtrArray *unused);
bool only_computes(LLVMValueRef value);
