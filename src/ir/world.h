// What machine code and its source have to do with each other: the importer offers a World of
// memory and callees, and the lifter runs the code in it.
#pragma once

#include "ir/bytes.h"
#include "ir/paths.h"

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
    uint32_t copy_alignment; // not 0 for the bytes that `byval` copies to the stack
    bool is_result_address;  // as `sret` marks it
    bool is_variadic;
    bool is_scalable;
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
    Path is_reached;
    CallCount before;
    bool is_tail; // whether it is marked so, and so reaches no local
} SourceCall;

// A call in machine code, taken for one of the source's.
typedef struct {
    const SourceCall *meant;
    TermId callee; // its address, for a call through a pointer
    Path is_reached;
    Path is_meant;           // where the source makes that call after as many others
    const TermId *arguments; // as the prototype lists them
    // The world advances the count, and fills in the rest.
    CallCount count;
    TermId *results;
    Path returns;
} MachineCall;

typedef enum { MOVE_FILLS, MOVE_APART, MOVE_OVERLAPPING } MoveKind;

// A memset, memcpy or memmove.
typedef struct {
    MoveKind kind;
    TermId to;
    TermId from; // or the byte
    TermId length;
    Path is_reached;
} MachineMove;

// An alloca of a fixed size.
typedef struct {
    TermId address; // NO_TERM if the source never gets to it
    uint64_t size;
    uint64_t alignment;
} SourceLocal;

typedef struct {
    uint32_t local;
    TermId address;
} LocalUse;

typedef struct {
    void *context;
    const Paths *paths;
    Path beyond_bound;        // where a loop of the source goes round too often to be followed
    const GArray *calls;      // of SourceCall
    const GArray *locals;     // of SourceLocal
    const GArray *local_uses; // of LocalUse: accesses whose place or length varies

    // Whether it has met something after which the rest of the code is of no use.
    bool (*has_given_up)(void *context);
    // NO_TERM for a symbol that it does not have.
    TermId (*address_of)(void *context, const char *symbol);
    // Gives the bytes that are loaded, unless it is given some to store.
    TermId (*access)(void *context, const MachineAccess *access, TermId stored);
    void (*move)(void *context, const MachineMove *move);
    void (*call)(void *context, MachineCall *call);
    // The local is at that address of the frame. Accesses to it come by its own address.
    void (*place)(void *context, uint32_t local, TermId address);

    // These may be NULL. They give what may stand for a value, or for a condition, on that path.
    TermId (*restate)(void *context, Path path, TermId value);
    Path (*restate_branch)(void *context, Path path, TermId condition);
} World;

// How the code ends.
typedef struct {
    Path is_undefined;
    Path returns;
    Path passes_bound; // where a loop goes round too often, and nothing more is known
} Ending;
