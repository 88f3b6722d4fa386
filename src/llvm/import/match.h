// Finds the value of the source that a value of the target refines.
#pragma once

#include "llvm/import/pairing.h"

// Each gives the source's term in place of the target's, where there is one. Of the source's own
// they take note.
Fields match_value(Importer *importer, LLVMValueRef instruction, Fields value);
// This one does nothing unless the proof is in lockstep. `owner` is as a Candidate has it.
TermId match_use(Importer *importer, Use use, TermId term, TermId owner);

// A lemma for the target, which may rest on the invariants of the source's loops.
bool target_refines(Importer *importer, Path path, TermId source, TermId target, Effort effort);
bool target_holds(Importer *importer, Guarded goal);
