// What attributes leave a function free to do.
#pragma once

#include "llvm/import/importer.h"

enum { MAY_READ = 1, MAY_WRITE = 2, MAY_ACCESS = MAY_READ | MAY_WRITE };

typedef enum {
    MEMORY_ARGUMENT,
    MEMORY_INACCESSIBLE,
    MEMORY_ERRNO,
    MEMORY_OTHER,
    MEMORY_TARGET_0,
    MEMORY_TARGET_1,
    MEMORY_KIND_COUNT
} MemoryKind;

// A set. Its low bits are those of the attribute `memory`: two for each kind.
typedef uint32_t Deeds;

enum {
    DEED_READS = 0x555,
    DEED_WRITES = 0xAAA,
    DEED_ACCESSES = DEED_READS | DEED_WRITES,
    DEED_FREES = 1 << 12,
    DEED_SYNCHRONIZES = 1 << 13,
    DEED_RECURSES = 1 << 14,
    DEED_CALLS_BACK = 1 << 15,
    DEED_DIVERGES = 1 << 16,
    DEED_STALLS = 1 << 17,
    DEED_UNWINDS = 1 << 18,
    DEED_HANGS = 1 << 19,
    DEED_RETURNS = 1 << 20,
    ALL_DEEDS = (1 << 21) - 1
};

static inline Deeds deeds_in(MemoryKind kind, unsigned access) {
    return access << 2 * kind;
}

// Those on memory that the caller can see too.
static inline Deeds deeds_in_sight(unsigned access) {
    return deeds_in(MEMORY_ARGUMENT, access) | deeds_in(MEMORY_ERRNO, access) |
           deeds_in(MEMORY_OTHER, access);
}

// What it may do with one pointer. The low bits are those of the attribute `captures`: four for
// the result, and four for any other way.
typedef uint16_t Uses;

enum {
    CAPTURE_NULLNESS = 0x1,
    CAPTURE_ADDRESS = 0x3,
    CAPTURE_PROVENANCE = 0xC,
    CAPTURE_ALL = 0xF,
    CAPTURE_ELSEWHERE = 4, // a shift
    USE_CAPTURES = 0xFF,
    USE_READS = 1 << 8,
    USE_WRITES = 1 << 9,
    USE_FREES = 1 << 10,
    ALL_USES = (1 << 11) - 1
};

static inline Uses uses_for(unsigned access) {
    return (Uses)(access * USE_READS);
}

enum { MAX_ARGUMENTS = 64 };

typedef struct {
    Deeds deeds;
    Uses uses[MAX_ARGUMENTS]; // none for an argument that is no pointer, or is passed by value
    unsigned returned;        // the index of the argument that is the result, or 0
} Conduct;

// All whose attributes speak of one call.
typedef struct {
    LLVMValueRef call;       // or NULL
    LLVMValueRef callee;     // NULL for assembly, and for a call through a pointer
    LLVMValueRef library;    // LLVM's own declaration of the callee, or NULL
    LLVMValueRef definition; // for the source, the callee as the target's module has it, or NULL
} Holders;

// NULL for assembly, and for a call through a pointer or of another type than the function's.
LLVMValueRef callee_of(LLVMValueRef call);
// Whether the function is compiled as if the library had no such one.
bool opts_out_of(Function *function, Function *builtin);
// `callee` is the function that the call is taken to reach, or NULL.
Holders holders_of(Importer *importer, Side side, LLVMValueRef call, LLVMValueRef callee);
// The first that any of them has.
LLVMAttributeRef held_attribute(const Holders *holders, LLVMAttributeIndex index, const char *name);

// What one function or call says, and no more.
Deeds deeds_stated(LLVMValueRef holder);
Uses uses_stated(LLVMValueRef holder, LLVMAttributeIndex index);
// Without those that the rest rule out: what writes nothing frees nothing.
Deeds deeds_implied(Deeds deeds, bool is_convergent);
// `call` gives the arguments. Its attributes count only if it is among the holders.
Conduct conduct_of(Importer *importer, const Holders *holders, LLVMValueRef call);
