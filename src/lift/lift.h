// Machine code as terms: what a function leaves in the registers, given what they held.
//
// The lifter keeps the function's stack frame and constant pools to itself. All other memory, and
// each callee, belongs to a World. Whatever it does not know is named, never ignored.
#pragma once

#include "ir/world.h"
#include "lift/isa.h"
#include "lift/listing.h"
#include "lift/subtarget.h"

enum { MAX_STACK_ARGUMENTS = 512 }; // in bytes

// An input that stands for what the code may not rely on.
typedef struct {
    TermId value;
    char *name;
} Unknown;

// Something that the function's machine or attributes forbid, whatever the results are.
typedef struct {
    TermId condition; // under which the code does it
    char *reason;
} Violation;

// What carries values into a function, or out of it.
typedef struct {
    TermId registers[MAX_REGISTERS];
    TermId memory; // the bytes from the stack pointer up, or those of the results; or NO_TERM
} Holdings;

typedef struct {
    TermId start;
    uint32_t size;
    uint32_t alignment;
} Extent;

// Where the frame has a local of the source.
typedef struct {
    uint32_t local;
    uint32_t area; // 0 for the stack pointer on entry, and then each that the code aligns
    int64_t offset;
} Slot;

typedef struct {
    Subtarget subtarget;
    const Isa *isa;
    Graph *graph;
    bool has_vectors; // whether they travel in the vector registers
    bool has_floats;  // whether the convention for them is the usual one
    bool has_strict_alignment;
    bool stacks_variadics; // whether the variable arguments of a call take no registers
    // A bit for each general register that is not to be written, and that is to be preserved
    // beyond those of the Isa.
    uint32_t reserved;
    uint32_t preserved;
    Holdings entry;       // at first, unknowns
    Extent result_memory; // of no size if the results are in registers
    TermId aligned;       // an address that is a multiple of the size of a vector, or NO_TERM
    uint32_t bound;       // how often a loop of the source may go round
    GArray *slots; // of Slot, and not its own; or NULL. Code that adds one is to be lifted anew
    Holdings exit;
    Ending ending;
    bool makes_calls;
    GArray *tests; // the conditions on which it branches
    GArray *unknowns;
    GArray *violations;
    const char *doubt; // if not NULL, why a counterexample may be none
    char *unsupported; // if not NULL, the construct that kept the code out
} Lifted;

Lifted lifted_new(const Subtarget *subtarget, Graph *graph);
void lifted_clear(Lifted *lifted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lifted, lifted_clear)

TermId lifted_add_unknown(Lifted *lifted, Type type, const char *format, ...) G_GNUC_PRINTF(3, 4);
bool lifted_reserves(const Lifted *lifted, Register index);
// The low bytes of a register that a function has to leave as they were.
uint32_t lifted_preserved_size(const Lifted *lifted, Register index);
// Returns false. Only the first reason is kept.
bool lifted_refuse(Lifted *lifted, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Runs the code from the packet at `start` until it returns, and so fills in `exit` and all
// after it.
void lift_function(Lifted *lifted, const Listing *listing, uint32_t start, World world);
