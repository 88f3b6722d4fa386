// Runs a function of LLVM IR from one call of an unknown function to the next.
//
// It errs only towards finding no difference. What LLVM leaves open, such as undef, is poison in a
// source, and in a target is one of the values that it may be.
#pragma once

#include "base/random.h"

#include <glib.h>
#include <llvm-c/Core.h>
#include <stdbool.h>

enum { MAX_OBJECTS = 32, MAX_OBJECT_SIZE = 48, POINTER_SIZE = 8 };

// A number, or a pointer as its offset into an object. Object 0 is none.
typedef struct {
    uint64_t bits;
    uint8_t object;
    bool is_poison;
} Datum;

#define POISON ((Datum){.is_poison = true})

typedef struct {
    Datum datum;  // 8 bits of a number, or all of a pointer
    uint8_t part; // of that pointer
} Byte;

typedef struct {
    uint64_t size;
    uint64_t alignment; // 0 for all that is ever asked for
    bool is_local;
    bool is_dead;
    Byte bytes[MAX_OBJECT_SIZE];
    // For each byte, a bit for each tag under which it has been.
    uint8_t accessed[MAX_OBJECT_SIZE];
    uint8_t written[MAX_OBJECT_SIZE];
} Allocation;

typedef enum {
    RUN_GOES_ON,
    RUN_CALLS,
    RUN_RETURNS,
    RUN_IS_UNDEFINED,
    RUN_IS_UNCLEAR, // as it is too long, or needs what the interpreter lacks
} RunState;

typedef struct {
    bool is_source;
    RunState state;
    LLVMValueRef at;
    GHashTable *values;
    Random choices;
    uint32_t step_count;
    LLVMValueRef tags[2];
    uint8_t object_count;
    Allocation objects[MAX_OBJECTS];
} Run;

// ---- interpreter.c

Run *run_new(LLVMValueRef function, bool is_source, uint64_t seed);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

void run_define(Run *run, LLVMValueRef value, Datum datum);
Datum run_operand(Run *run, unsigned position);
// Until the state is another than RUN_GOES_ON.
void run_on(Run *run);
void run_return_from_call(Run *run, Datum result);

// Keeps the first reason to stop, and gives poison.
Datum run_stop(Run *run, RunState state);
// Some number of so many bits.
Datum run_choose(Run *run, uint32_t bits);

static inline uint64_t low_bits(uint64_t value, uint32_t bits) {
    return bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
}

static inline int64_t as_signed(uint64_t value, uint32_t bits) {
    const uint32_t above = -bits % 64;
    return (int64_t)(value << above) >> above;
}

// 0 for a pointer, and for any type that the interpreter lacks.
static inline uint32_t width_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64
               ? LLVMGetIntTypeWidth(type)
               : 0;
}

// ---- interpreter_numbers.c. Each of these, and of the next, runs the instruction at hand.

Datum run_binary(Run *run);
Datum run_cast(Run *run);
Datum run_compare(Run *run);
Datum run_min_or_max(Run *run, bool is_signed, bool is_max);

// ---- interpreter_memory.c

Datum run_alloca(Run *run);
Datum run_gep(Run *run);
Datum run_load(Run *run);
void run_store(Run *run);
// One of the things that @peek and @bump may do by their attributes: they give the byte at their
// argument, and the second adds 1 to it.
Datum run_peek(Run *run, bool bumps);
void run_lifetime(Run *run, bool ends);
void run_memset(Run *run);
void run_memmove(Run *run, bool may_overlap);

void bytes_put(Byte *bytes, uint64_t size, Datum datum);
