// Finds the rules that do one operation in lanes of half the width, where its values fit those.
#pragma once

#include "synth/tiles.h"

// Whether `source` is one operation on variables of type T.
bool can_be_narrowed(const Graph *graph, TermId source);
// A rule for values that fit as signed numbers and one for unsigned, where there is one.
GPtrArray *narrowing_find_rules(TileSearch *search);
