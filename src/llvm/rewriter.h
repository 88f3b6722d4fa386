// What the matcher's callbacks share with the loop that drives it.
#pragma once

#include "llvm/host.h"
#include "llvm/view.h"

struct Rewriter {
    Machine machine;
    const uint32_t *tables;
    GPtrArray *records;
    bool has_sets; // whether any rule may take one
    Viewer viewer;
    Overseer overseer;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    char *features; // of the function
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
