// Test inputs: seeded, and heavy in edge values and in inputs that equal or nearly equal another.
#pragma once

#include "enum/space.h"

// A value for each input of a space.
typedef struct {
    uint64_t values[MAX_INPUTS];
} Test;

// An array of Test. The same space always gets the same tests.
GArray *tests_generate(const SpaceSpec *spec, uint32_t count);
