// Where the C calling convention puts the arguments and results of a prototype.
#pragma once

#include "lift/lift.h"

enum { MAX_PARTS = 8 };

// How a value travels. It has no parts if it cannot.
typedef struct {
    Type holder; // the value, with lanes as wide as the registers have them
    FileKind file;
    uint32_t part_count;
    uint32_t part_size;
    uint32_t span; // the registers of one part, which start at a multiple of that
} Carriage;

typedef struct {
    Register first; // NO_REGISTER in memory
    uint32_t offset;
} Home;

typedef struct {
    Passed passed;
    Carriage carriage;
    Home homes[MAX_PARTS];
} Placement;

// The arguments, or the results. Their memory is the stack, or what the caller gives for results.
typedef struct {
    GArray *placements;
    uint32_t memory_size;
} Layout;

typedef struct {
    Layout arguments;
    Layout results;
    Register result_address; // NO_REGISTER unless the results are in memory
} Convention;

// Refuses a type whose place is not known.
Convention convention_new(Lifted *lifted, const Prototype *prototype);
void convention_clear(Convention *convention);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Convention, convention_clear)

static inline const Placement *layout_at(const Layout *layout, guint index) {
    return &g_array_index(layout->placements, Placement, index);
}

// The value with all the bits that both ends can count on.
TermId placement_promise(const Lifted *lifted, const Placement *placement, TermId value);
// The same bits, as they are found.
TermId placement_read(const Lifted *lifted, const Placement *placement, const Holdings *holdings);
// Bits that the convention leaves open become an unknown, which is named after `what`.
void placement_write(Lifted *lifted, const Placement *placement, TermId value, const char *what,
                     Holdings *holdings);
