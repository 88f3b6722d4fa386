// What the parts of the law of strides share. A chain builds a vector, or takes one apart, a lane
// at a time.
#pragma once

#include "llvm/host/addresses.h"
#include "llvm/host/rewriter.h"

enum { MAX_STRIDE = 8, NO_LANE = INT32_MIN };

// The work on one block.
typedef struct {
    Rewriter *rewriter;
    LLVMBasicBlockRef block;
    Addresses *addresses;
    GPtrArray *unused; // values that may have lost their last use, to be erased at the end
    bool has_hvx;      // or else NEON
    bool *must_split;  // whether the block has been given what the back end would get wrong
} Chains;

// rewriter_may_fire, for the law of strides.
bool chains_may_fire(const Chains *chains, LLVMValueRef root);
// The same, for an access. `size` is the most bytes that it or its shuffles have.
bool chains_may_access(const Chains *chains, LLVMValueRef root, uint64_t size, bool is_masked);
void chains_replace(const Chains *chains, LLVMValueRef old, LLVMValueRef value);
// The size in bytes of a lane of this type. 0 if vectors of such lanes do not pay.
uint32_t chains_lane_size(const Chains *chains, LLVMTypeRef type);

// The constant lane that an insertelement or an extractelement names.
bool lane_named(LLVMValueRef instruction, uint32_t *lane);
// If `last` ends a chain of insertions, returns the first, and gives the scalar that each lane
// gets, or NULL. Otherwise returns NULL.
LLVMValueRef inserted_lanes(LLVMValueRef last, LLVMValueRef lanes[MAX_LANES]);

// Every `period` places, a sequence goes on by `step`.
typedef struct {
    uint32_t period;
    int32_t step;
} Stride;

// Finds the shortest period, if it is short. NO_LANE fits anywhere.
bool stride_of(const int32_t *places, uint32_t count, Stride *stride);
// Lanes of both vectors, of which the second may be NULL. NO_LANE is poison.
LLVMValueRef build_picked(LLVMBuilderRef builder, LLVMValueRef first, LLVMValueRef second,
                          const int32_t *lanes, uint32_t count);

// One scalar access of a chain, or the lane of a vector's.
typedef struct {
    LLVMValueRef instruction;
    int64_t start;  // the offset of the instruction's pointer
    int64_t offset; // that of the lane
} Link;

// Whether they say the same about what they may alias.
bool have_same_metadata(LLVMValueRef a, LLVMValueRef b);
// The address at `offset`, from the pointer of a link.
LLVMValueRef build_address(LLVMBuilderRef builder, Link from, int64_t offset);
// What an array of Link, all of which are reached, shows of the address at `offset`.
uint32_t alignment_at(const GArray *links, int64_t offset);
// For an access of just the bytes of the links.
void copy_shared_metadata(const GArray *links, LLVMValueRef access);
