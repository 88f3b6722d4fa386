// A program on vectors as scalar operations, ready to be run on tests.
//
// A test has a number of slots, the same for all values of a search. Slot s holds lane s of a
// value, which starts again when it runs out of lanes, so a scalar fills every slot. Where all
// lanes are treated alike one slot is enough, and it stands for each lane.
#pragma once

#include "ir/eval.h"

enum { MAX_SLOTS = 256 };

typedef struct {
    Graph *graph;
    GArray *order;
    GArray *reads;   // the inputs of `graph`
    GArray *outputs; // by slot
    TermId defined;
} Circuit;

// `program` has no calls. Whatever it may choose is zero.
Circuit *circuit_new(const Graph *graph, Program program, uint32_t slots);
void circuit_free(Circuit *circuit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Circuit, circuit_free)

// What an input of a circuit's graph stands for. In slot 0 it has the position of the original.
typedef struct {
    uint32_t position;
    uint32_t slot;
} Read;

static inline Read circuit_read(const Circuit *circuit, TermId input) {
    const Bits number = circuit->graph->terms[input].imm;
    return (Read){(uint16_t)number, (uint32_t)(number >> 16)};
}

// Once `values` have been evaluated. It is poison also where the program is undefined.
static inline Lane circuit_output(const Circuit *circuit, const Lane *values, uint32_t slot) {
    return lane_is_true(values[circuit->defined]) ? values[id_at(circuit->outputs, slot)]
                                                  : (Lane){.poison = true};
}
