// What a phi of the target is, in terms of one of the source. It is guessed on entry to the loop,
// and has to hold again after a trip.
#pragma once

#include "llvm/import/pairing.h"

// Sets the partner and the relation of the next of the target's phis, and gives its value in any
// trip. NO_TERM if nothing fits.
TermId relate(Importer *importer, const Cut *source, const Cut *target, Carried *carried);
// Refuses the pair if a relation does not last, and rules it out for another try.
void check_relations(Importer *importer, const Cut *source, const Cut *target);
