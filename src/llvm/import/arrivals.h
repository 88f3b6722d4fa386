// The ways by which control has come to a place, and what each brings along.
#pragma once

#include "llvm/import/importer.h"

typedef struct {
    Place place;
    GArray *values; // of Fields: one for each phi. Any may have no fields, and is then not used
} Arrival;

void arrival_clear(Arrival *arrival);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arrival, arrival_clear)

// An array of Arrival that clears them.
GArray *arrivals_new(void);
// Takes them all out as one, whose values are selects. False if there is none.
bool arrivals_merge(Importer *importer, GArray *arrivals, Arrival *merged);
