// The order and the addresses of accesses, as far as they are certain.
#pragma once

#include "foldry/foldry.h"
#include "llvm/access.h"

// An ldN, stN, ld1xN or st1xN, as an access of an array of its registers.
bool group_decode(LLVMValueRef instruction, Access *access, Structured *form);
LLVMTypeRef group_register_type(LLVMValueRef call, Structured form);
bool is_store(LLVMValueRef instruction);
// Whether it touches no memory, and always goes on to the next instruction.
bool has_no_effect(LLVMValueRef instruction);

// As the host's callbacks.
LLVMValueRef effect_before(LLVMValueRef instruction);
FoldryAlias accesses_alias(LLVMValueRef a, LLVMValueRef b);
// A set of those of these accesses, which are in order, that come after another to their address,
// where either is a store.
GHashTable *accesses_meeting_stores(const GPtrArray *accesses);
// Whether all its lanes could be loaded, wherever it stands.
bool is_readable(const Access *access);
// For an access that takes the place of these two.
Site site_replacing(LLVMBuilderRef builder, LLVMValueRef last, LLVMValueRef first, bool loads);
