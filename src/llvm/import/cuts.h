// Loops by cut points, for any number of trips.
//
// To enter a loop is an event, and so is to go round it. Each shows the values of the phis and the
// memory. After the first, both are any that the two sides share, so the one trip that is imported
// stands for all.
#pragma once

#include "llvm/import/arrivals.h"
#include "llvm/import/outline.h"
#include "llvm/import/pairing.h"

// Makes `arrival` that of any trip. The pairing owns the result.
Cut *cut_enter(Importer *importer, const Outline *outline, FlowNode header, Arrival *arrival);
// `again` is NULL if no path goes round.
void cut_close(Importer *importer, const Outline *outline, Cut *cut, const Arrival *again);

void cut_free(Cut *cut);
void effects_free(Effects *effects);
