// Addresses as an origin and a constant offset, so that the distance between two is known.
#pragma once

#include "llvm/access.h"

// It remembers values, so none that it has seen may be erased while it is in use.
typedef struct Addresses Addresses;

Addresses *addresses_new(LLVMTargetDataRef layout);
void addresses_free(Addresses *addresses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Addresses, addresses_free)

// A pointer plus multiples of some integers. Equal origins are one object.
typedef struct Origin Origin;

// The bytes from `low` up to `high`. Two extents of one origin lie in one allocated object, if both
// are accessed: their pointers are based on the same one, with or without `inbounds`.
typedef struct {
    const Origin *origin;
    int64_t low;
    int64_t high;
} Extent;

// False unless the access is an ordinary one, of a fixed size.
bool extent_of(Addresses *addresses, const Access *access, Extent *extent);
// Whether no byte is in both. An instruction lends its metadata to the extent, and may be NULL.
bool extents_are_apart(Extent a, LLVMValueRef at_a, Extent b, LLVMValueRef at_b);
