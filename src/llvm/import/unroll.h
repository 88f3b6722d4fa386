// Loops as so many copies of their blocks, up to the pair's bound. What is found is exact, so a
// counterexample is one.
#pragma once

#include "llvm/import/arrivals.h"
#include "llvm/import/outline.h"

typedef struct Unrolling Unrolling;

Unrolling *unrolling_new(Importer *importer, const Outline *outline, FlowNode header);
void unrolling_free(Unrolling *loop);

// Whether to make this trip, to which `arrival` leads.
bool unrolling_goes_on(Unrolling *loop, const Arrival *arrival, uint32_t trip);
// Control leaves the loop at this place, and no loop around it.
void unrolling_exit(Unrolling *loop, Place place);
// After the last trip: each value is the one of the trip that left the loop.
void unrolling_end(Unrolling *loop);
