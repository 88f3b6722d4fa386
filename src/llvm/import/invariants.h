// What holds of the source's phis in every trip, such as that a counter is not negative.
#pragma once

#include "llvm/import/pairing.h"

// Once the source is in: adds those that it can prove to the facts. A guess gets those about bits,
// and a goal those about ranges too. False if there is none that is new.
bool add_invariants(Importer *importer, Effort effort);
