// A value of a function together with what computes it, as a small function of its own.
//
// The value of a store is what it leaves in memory. There, and for a masked load, the contents that
// were at the address are one more parameter, and each masked access is a select.
#pragma once

#include "llvm/values.h"

typedef struct {
    Function *function; // at the end of the same module. It returns the value
    // These two have a uint32_t for each of its values. The first is the number of the original, or
    // NO_VALUE for contents that are not loaded. The second has a bit for each instruction that
    // serves only the value, and that this one is or needs.
    GArray *origins;
    GArray *keeps;
    uint32_t root;      // the value's own number in it
    uint32_t own_count; // of the instructions that serve only the value, with itself
    uint32_t contents;  // the number of that parameter; or NO_VALUE
} Cone;

// With `is_whole`, it goes on through instructions that have other users too, and has those beside
// it that are made of its values. False if there is nothing to search for.
bool cone_open(Cone *cone, Function *function, uint32_t value, bool is_whole);
// Deletes its function.
void cone_clear(Cone *cone);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cone, cone_clear)
