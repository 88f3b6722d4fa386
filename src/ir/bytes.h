// Memory as terms: a stretch of it is a vector of bytes, little-endian, and a store is an overlay.
#pragma once

#include "ir/graph.h"

static inline uint32_t type_byte_count(Type type) {
    return type_lane_count(type) * type.bits / 8;
}

// Each byte is poison if its lane is.
TermId bytes_of(Graph *graph, TermId value);
// Each lane of `mask`, repeated for its bytes among `size`.
TermId bytes_enabled(Graph *graph, TermId mask, uint32_t size);
// Lane i is lane i + `distance` of `above` if there is one and it is `enabled`, and else lane i of
// `below`. The distance is a scalar, which wraps and is never poison.
TermId bytes_overlay(Graph *graph, TermId below, TermId above, TermId enabled, TermId distance);

// A load or a store, as machine code makes it.
typedef struct {
    TermId address;
    uint32_t size;
    TermId mask;     // of a predicated access, for each byte; else NO_TERM
    bool needs_page; // whether it may fault though no byte is on
    TermId is_reached;
    uint32_t alignment;
    bool rounds_down; // whether the address is made aligned, rather than required to be
} MachineAccess;
