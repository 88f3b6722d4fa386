// How values lie in memory, as vectors of bytes in the order of their addresses.
#pragma once

#include "llvm/import/memory.h"

bool is_big_endian(const Importer *importer);
// Keeps the bytes that the value would have in memory.
TermId reinterpret(Importer *importer, TermId value, Type type);

uint32_t stored_size(Type type);
// Of a pointer, those of its address.
TermId value_bytes(Importer *importer, TermId value);
// For each byte; NO_TERM unless the value is of pointers.
TermId value_provenances(Importer *importer, TermId value);
// The provenances are read only for a pointer.
TermId value_from_bytes(Importer *importer, Type type, TermId bytes, TermId provenances);

// Where each of an aggregate's fields starts.
void field_offsets(LLVMTargetDataRef layout, LLVMTypeRef type, uint32_t offsets[MAX_FIELDS]);
// `count` lanes of a vector, from `first` on.
TermId lanes_from(Graph *graph, TermId vector, uint32_t first, uint32_t count);
// The vector, with `part` in the place of its lanes from `first` on.
TermId with_lanes(Graph *graph, TermId vector, TermId part, uint32_t first);

// A pointer to that address, of any one object. Null has none.
TermId pointer_from_number(Importer *importer, TermId address);
