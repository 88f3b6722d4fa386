// LLVM's loads and stores, plain and masked, and what can be seen of their addresses.
#pragma once

#include "llvm/internal.h"

#include <llvm-c/Target.h>

typedef struct {
    LLVMValueRef instruction;
    LLVMValueRef pointer;
    LLVMValueRef value; // that is stored, or passed through; NULL for a plain load
    LLVMValueRef mask;  // NULL if it is plain
    LLVMTypeRef type;
    uint64_t alignment;
    bool writes;
} Access;

// Volatile and atomic ones too.
bool access_decode(LLVMValueRef instruction, Access *access);
bool access_is_simple(const Access *access);
// Whether rules were proved for such an access: a simple one, little-endian, in the usual address
// space, and with no fast-math flags.
bool access_is_ordinary(const Access *access);
// Whether each lane of a constant is true or false.
bool mask_is_defined(LLVMValueRef mask);
// The name of the intrinsic that it calls, without `llvm.` and the types; or "".
const char *intrinsic_called(LLVMValueRef instruction);
// Of the function that holds it.
LLVMTargetDataRef layout_around(LLVMValueRef instruction);

// NEON's ld2, st3lane, ld4r, ld1x2 and their kin.
typedef enum { LAYOUT_INTERLEAVED, LAYOUT_CONSECUTIVE, LAYOUT_LANE, LAYOUT_REPEATED } Layout;

typedef struct {
    uint32_t count; // of registers
    Layout layout;
    bool writes;
} Structured;

bool structured_decode(LLVMValueRef instruction, Structured *structured);

// Its size with padding. False if that is not fixed.
bool type_size_in(LLVMTargetDataRef layout, LLVMTypeRef type, uint64_t *size);

// ---- !tbaa

// NULL if it has none.
LLVMValueRef tag_of(LLVMValueRef instruction);
void tag_set(LLVMValueRef instruction, LLVMValueRef tag);
bool tag_is_scalar(LLVMValueRef tag);
// Whether it names a base type, a scalar and an offset, and does not call the memory constant.
bool tag_is_plain(LLVMValueRef tag);
// Whether both are plain, have one root, and neither names a part of what the other does.
bool tags_are_apart(LLVMValueRef a, LLVMValueRef b);
// Equal for tags of the same structure, whatever their modules; "" for NULL. Also of !tbaa.struct.
char *tag_key(LLVMValueRef tag);

typedef struct {
    uint64_t offset;
    uint64_t size;
    LLVMValueRef tag;
} TaggedField;

// Its !tbaa.struct, or NULL.
LLVMValueRef struct_tag_of(LLVMValueRef instruction);
// An array of TaggedField, cut to an access of that size.
GArray *tagged_fields(LLVMValueRef struct_tag, uint64_t size);

// ---- Pointers

// An instruction or a constant.
bool is_gep(LLVMValueRef value);

// Whether it is its first operand, moved or not.
bool passes_pointer_on(LLVMValueRef value);

// What one index of a getelementptr adds: itself times `scale`, or with no index just that.
typedef struct {
    LLVMValueRef index;
    uint64_t scale;
} GepStep;

// An array of GepStep. NULL where sizes are not fixed, or the pointer is a vector.
GArray *gep_steps(LLVMValueRef gep, LLVMTargetDataRef layout);
// The same, but an index or the pointer may be a vector. Unless `vscale` is 0, it may step over
// scalable vectors.
GArray *gep_lane_steps(LLVMValueRef gep, LLVMTargetDataRef layout, uint32_t vscale);
// The values that a pointer may come from through getelementptr, select and phi.
GPtrArray *pointer_origins(LLVMValueRef pointer);
// Whether anything is done with it, or with what comes from it, but to access memory there.
bool pointer_escapes(LLVMValueRef pointer, bool may_be_chosen);

// ---- access_build.c

// Where, and as what, the accesses of a rule are made.
typedef struct {
    LLVMBuilderRef builder;
    LLVMValueRef pointer;
    LLVMTypeRef type;
    uint64_t alignment;
    LLVMValueRef tag; // or NULL
} Site;

// One of the operations of ir/cell.h, but for `after`. `operands[0]` is not read for an access.
LLVMValueRef build_access(const Site *site, Op op, uint16_t flags, const LLVMValueRef *operands);
// The same, for a record that is a store.
LLVMValueRef build_machine_store(const Site *site, const Target *target, const Record *record,
                                 const LLVMValueRef *operands);
LLVMValueRef build_span(LLVMContextRef context, uint32_t lanes, uint64_t first, uint64_t count);
