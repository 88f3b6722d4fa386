// Calls as the importer describes them to the lifter, and the lifter to the importer.
#pragma once

#include "ir/graph.h"

// An argument or a result, or one field of an aggregate. A pointer is its address.
typedef struct {
    TermId value;
    Op extension;    // that its attributes promise, or OP_NONE
    uint32_t number; // of the argument, counting from 1
    uint32_t offset; // of a field, when its aggregate is in memory
    // The first field of an array whose fields are all of one type has their count, and the
    // alignment that the array asks of the stack.
    uint32_t array_length;
    uint32_t array_alignment;
    bool is_result_address; // as `sret` marks it
    bool is_variadic;
} Passed;

typedef struct {
    GArray *arguments; // of Passed
    GArray *results;   // the same
    // Of the results, if the back end returns them in memory.
    uint32_t result_size;
    uint32_t result_alignment;
} Prototype;

static inline Prototype prototype_new(void) {
    return (Prototype){.arguments = g_array_new(FALSE, FALSE, sizeof(Passed)),
                       .results = g_array_new(FALSE, FALSE, sizeof(Passed))};
}

static inline void prototype_clear(Prototype *prototype) {
    g_clear_pointer(&prototype->arguments, g_array_unref);
    g_clear_pointer(&prototype->results, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prototype, prototype_clear)

#define TYPE_CALL_COUNT ((Type){TYPE_INT, 16, 0})

// The calls that have been made on the way to a place.
typedef struct {
    TermId made;
    uint32_t fewest;
    uint32_t most;
} CallCount;

typedef struct {
    char *symbol; // NULL for a call through a pointer
    Prototype prototype;
    TermId is_reached;
    CallCount before;
} SourceCall;

// A call in machine code, taken for one of the source's.
typedef struct {
    const SourceCall *meant;
    TermId callee; // its address, for a call through a pointer
    TermId is_reached;
    const TermId *arguments; // as the prototype lists them
    // The world advances the count, and fills in the rest.
    CallCount count;
    TermId *results;
    TermId returns;
} MachineCall;
