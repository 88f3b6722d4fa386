// The table of objects, for the files that add to it.
#pragma once

#include "ir/value.h"
#include "llvm/import/memory.h"

typedef enum { FIELD_START, FIELD_SIZE, FIELD_DEAD, FIELD_CONSTANT } Field;

// The object that `root` points into. One that `may_be_new` may take the place of one that is
// freed.
guint object_index(Importer *importer, TermId root, const char *name, bool may_be_new);
Value provenance_at(const Importer *importer, guint index);
// With a number, whether that call frees it. The object of null is empty.
TermId field_of(Importer *importer, guint index, Field field, uint32_t number);
bool is_global(const Importer *importer, TermId root);
// Whether it is a parameter or a global.
bool is_given(const Importer *importer, TermId root);
void add_region(Importer *importer, TermId root, Region region);

// It holds of every run, on both sides.
void assume(Importer *importer, Value condition);
// Like `suppose`, wherever control is.
void suppose_throughout(Importer *importer, TermId condition, const char *reason);
