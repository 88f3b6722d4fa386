// What the two functions call. Both sides take a callee for the same thing: one that does what any
// of the source's calls of it may.
#pragma once

#include "llvm/import/conduct.h"

typedef struct {
    char *name;
    Conduct conduct;
    Holders declared; // without a call
    // Calls that may stand for one through a pointer are all one callee, and show their addresses.
    bool is_by_address;
    GPtrArray *named;    // the functions that the target calls so by name
    unsigned may_return; // the index of an argument that some call says is the result, or 0
    bool has_floats;
    GString *places[SIDE_COUNT]; // where its calls stand among those with effects
    char *conventions;           // of its first call, once that is imported
} Callee;

// Of a call of either side.
Callee *callee_for(Importer *importer, LLVMValueRef call);
// Whether the two sides may call it in other places.
bool callee_has_moved(const Callee *callee);
// Whether any call of either side, other than of an intrinsic, is of a callee that is so.
bool any_callee(Importer *importer, bool (*is_so)(const Callee *callee));
