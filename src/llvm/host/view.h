// LLVM's values as core operations, as the rewriter sees them.
#pragma once

#include "foldry/foldry.h"
#include "llvm/host/loops.h"
#include "llvm/machine.h"

typedef struct {
    const Target *target;
    const GPtrArray *records; // by machine opcode; NULL where the target has no such instruction
    GHashTable *spelled;      // the instructions that spell a machine's, and so stay as they are
    Loops *loops;             // or NULL, to reach into every block
    LLVMValueRef root;
    Type t; // at which code in intrinsics is read
    bool flushes_denormals;
    bool is_scalable; // whether it sees scalable vectors, and nothing else; or all but those
} Viewer;

enum { MAX_COUNTED_USES = 33 };

static inline FoldryType to_foldry_type(Type type) {
    return (FoldryType){type.bits, type.lanes};
}

static inline Type from_foldry_type(FoldryType type) {
    return type_vector(type.lanes, type.bits);
}

// What the viewer's rewriter means by it.
static inline Type viewer_type(const Viewer *viewer, FoldryType type) {
    return (Type){viewer->is_scalable && type.lanes ? TYPE_SCALABLE : TYPE_INT, type.bits,
                  type.lanes};
}

static inline LLVMValueRef from_handle(FoldryValue value) {
    return (LLVMValueRef)value; // NOLINT(performance-no-int-to-ptr): it was a pointer
}

// Whether it is an instruction that a match may take in. Its work then moves to the root, which
// runs no more often than it does.
bool viewer_reaches(const Viewer *viewer, LLVMValueRef value);
// The same, within the root's block, as an access has to be.
bool viewer_reaches_in_block(const Viewer *viewer, LLVMValueRef value);
// False for a type that it does not see.
bool viewer_sees(const Viewer *viewer, LLVMTypeRef llvm, Type *type);
uint32_t count_direct_uses(LLVMValueRef value);
void view_core(const Viewer *viewer, LLVMValueRef value, FoldryView *view);
