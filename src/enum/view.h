// How a search sees code on vectors. If the code treats all lanes alike, at some number of lanes,
// then one of them stands for all. That is tested and not proved, as it only picks the space.
#pragma once

#include "enum/spec.h"

typedef struct {
    Graph *graph;   // in which each input is an integer, or a vector of `lanes` of them
    TermId body;    // with its calls
    Program source; // without them
    GArray *leaves; // of Leaf: those given, and after them vectors of constants
    uint32_t lanes; // as in SpaceOptions
    uint32_t slots;
    uint32_t float_bits;
    Type result; // as the code has it
} View;

// The code to be seen. `body` is the result before any attribute applies.
typedef struct {
    const Target *target;
    const Graph *graph;
    Program program;
    TermId body;
    const GArray *leaves; // at positions below `position_count`
    uint32_t position_count;
} Scene;

enum { MAX_VIEWS = 2 };

// Code that moves lanes, and yet treats wider ones alike, has both views. Returns their number.
uint32_t views_open(View views[MAX_VIEWS], const Scene *scene);
void view_clear(View *view);

// A program that the search has found, over just the positions that were given.
TermId view_answer(const View *view, TermId found, uint32_t position_count);
