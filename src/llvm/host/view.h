// How the matcher sees LLVM's values. A root is tried in several ways, and each is sound for
// the rules that can match in it.
#pragma once

#include "foldry/foldry.h"
#include "llvm/access.h"
#include "llvm/host/loops.h"
#include "llvm/machine.h"

typedef enum {
    SIGHT_CORE,
    SIGHT_SETS,       // the same, but with a chain of compares of one byte as `member`
    SIGHT_BYTES,      // a masked access and its constant mask, as if its lanes were bytes
    SIGHT_GROUPS,     // an ldN or stN, as a plain access of one register that stands for all
    SIGHT_ZIPS,       // an stN as the zip that it stores, and an ldN as an unzip
    SIGHT_INTRINSICS, // as machine instructions on lanes of one type, with no casts between them
} Sight;

typedef struct {
    Sight sight;
    Type t; // of the intrinsics
    const Target *target;
    const GPtrArray *records; // by machine opcode; NULL where the target has no such instruction
    GHashTable *spelled;      // the instructions that spell a machine's, and so stay as they are
    Loops *loops;             // or NULL, to reach into every block
    LLVMValueRef root;
    bool flushes_denormals;
} Viewer;

enum { MAX_COUNTED_USES = 33 };

static inline FoldryType to_foldry_type(Type type) {
    return (FoldryType){type.bits, type.lanes};
}

// Whether it is an instruction that a match may take in. Its work then moves to the root, which
// runs no more often than it does.
bool viewer_reaches(const Viewer *viewer, LLVMValueRef value);
// The same, within the root's block, as an access has to be.
bool viewer_reaches_in_block(const Viewer *viewer, LLVMValueRef value);
uint32_t count_direct_uses(LLVMValueRef value);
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

// False, with `view` untouched, if the value is neither an access nor a mask of a special form.
bool view_memory(const Viewer *viewer, LLVMValueRef value, FoldryView *view);
// Whether SIGHT_BYTES shows the root in another way.
bool has_byte_sight(const Viewer *viewer);
// As the host's callbacks.
LLVMValueRef effect_before(LLVMValueRef instruction);
FoldryAlias accesses_alias(LLVMValueRef a, LLVMValueRef b);
// Whether all its lanes could be loaded, wherever it stands.
bool is_readable(const Access *access);
// For an access that takes the place of these two.
Site site_replacing(LLVMBuilderRef builder, LLVMValueRef last, LLVMValueRef first, bool loads);

// Whether it makes a vector of a phi and constants alone, and cannot trap. Gives the phi's
// position.
bool casts_phi(LLVMValueRef root, unsigned *position);

// ---- view_groups.c

// An ldN, stN, ld1xN or st1xN, as an access of an array of its registers.
bool group_decode(LLVMValueRef instruction, Access *access, Structured *form);
// False, with `view` untouched, if the value is neither one of those nor their registers.
bool view_group(const Viewer *viewer, LLVMValueRef value, FoldryView *view);
void view_zip(const Viewer *viewer, LLVMValueRef value, FoldryView *view);
// Another access like the root; a store takes the registers of `value`.
LLVMValueRef build_group(LLVMBuilderRef builder, LLVMValueRef root, LLVMValueRef value);
// The registers of `value`, as the root, a load, gives them.
LLVMValueRef build_group_result(LLVMBuilderRef builder, LLVMValueRef root, LLVMValueRef value);
// For an stN of the registers of an ldN: the same two accesses without the interleaving.
void build_group_copy(LLVMBuilderRef builder, LLVMValueRef root);
