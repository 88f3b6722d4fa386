// Follows a byte of a value back through all that only moves it: shuffles, bitcasts, and the
// meanings of intrinsics. A lane of a mask counts as a byte.
#pragma once

#include "llvm/host/rewriter.h"

// Without a value it is poison.
typedef struct {
    LLVMValueRef value;
    uint32_t offset;
} Byte;

typedef struct {
    Rewriter *rewriter;
    LLVMBasicBlockRef block; // elsewhere, an intrinsic that computes is a source
    GHashTable *meanings;    // of the calls that have been met; NULL for one that has none
    GHashTable *loaded;      // for each value that is truncated, whether it comes from a load
} Tracer;

// Of integers, a vector of integers or a mask. Any other value has no bytes.
uint32_t lane_size_of(LLVMValueRef value);
uint32_t byte_count_of(LLVMValueRef value);
// Whether its bytes can be followed further.
bool is_traced(const Tracer *tracer, LLVMValueRef value);
// It may move the builder.
Byte trace_byte(const Tracer *tracer, Byte byte);
