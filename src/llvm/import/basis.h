// Which parameter a pointer is based on, as `noalias`, `readonly` and their kin need to know.
//
// Mostly that is plain to see. Where it is not, as the parameter is stored, passed on or chosen
// among others, the parameter gets a tag: one of the high bits of its provenance. The tag goes
// wherever the pointer goes, and is no part of the object's identity.
#pragma once

#include "llvm/import/importer.h"

// Before either side is imported.
void choose_tags(Importer *importer);
// What is left names the object.
TermId without_tags(const Importer *importer, TermId provenance);
// Of the parameter at that position; 0 if it has none.
uint64_t parameter_tag(const Importer *importer, unsigned position);
// The pointer, which has those origins in the IR, is read at its anchor.
TermId is_based_on(Importer *importer, TermId pointer, const GPtrArray *origins, unsigned position);
// The tags of a pointer that is accessed.
TermId tags_of(Importer *importer, TermId pointer);
// Of a parameter, or with 0 of a global.
void assume_tags(Importer *importer, TermId pointer, uint64_t tags);
