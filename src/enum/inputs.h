// Test inputs: seeded, and heavy in edge values and in inputs that equal or nearly equal another.
#pragma once

#include "enum/space.h"

// A value for each leaf of a space. A test of several slots is as many of these in a row.
typedef struct {
    uint64_t values[MAX_LEAVES];
} Test;

// So many slots, with values for the inputs. The same space always gets the same tests.
GArray *tests_generate(const SpaceSpec *spec, uint32_t count);
