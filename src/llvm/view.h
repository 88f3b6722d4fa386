// How the matcher sees LLVM's values. A root is tried in up to three ways, and each is sound for
// the rules that can match in it.
#pragma once

#include "foldry/foldry.h"
#include "llvm/machine.h"

typedef enum {
    SIGHT_CORE,
    SIGHT_SETS,       // the same, but with a chain of compares of one byte as `member`
    SIGHT_INTRINSICS, // as machine instructions on lanes of one type, with no casts between them
} Sight;

typedef struct {
    Sight sight;
    Type t; // of the intrinsics
    const Target *target;
    const GPtrArray *records; // by machine opcode; NULL where the target has no such instruction
    GHashTable *spelled;      // the instructions that spell a machine's, and so stay as they are
    LLVMValueRef root;
    bool flushes_denormals;
} Viewer;

enum { MAX_COUNTED_USES = 33 };

static inline FoldryType to_foldry_type(Type type) {
    return (FoldryType){type.bits, type.lanes};
}

// Whether it is an instruction that a match may take in.
bool viewer_reaches(const Viewer *viewer, LLVMValueRef value);
void view_core(const Viewer *viewer, LLVMValueRef value, FoldryView *view);
// False, with `view` untouched, if the value is no such chain.
bool view_set(const Viewer *viewer, LLVMValueRef value, FoldryView *view);

// The class of registers in which `root` may begin code in intrinsics, or NULL.
const RegisterClass *intrinsics_class_at(const Target *target, LLVMValueRef root);
void view_intrinsic(const Viewer *viewer, LLVMValueRef value, FoldryView *view);
// A constant as the intrinsics take it, in words or with a bit for each byte.
LLVMValueRef intrinsics_constant(const Viewer *viewer, uint32_t bits, uint64_t value);
// Reads it back as lanes of `bits`.
bool intrinsics_constant_at(LLVMValueRef value, uint32_t bits, uint64_t *lane);
