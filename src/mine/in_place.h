// Improves one function of any size: by the built-in rules, window by window, and by a search for
// the whole of it.
#pragma once

#include "mine/cache.h"
#include "synth/superopt.h"

typedef struct {
    SuperoptOptions search;
    const uint32_t *tables; // the built-in ones; or NULL, for the search of the whole alone
    Cache *cache;           // which saves searching a slice again for each function
} InPlaceOptions;

SuperoptResult improve_in_place(Module *module, Function *function, const InPlaceOptions *options);
