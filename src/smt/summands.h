// Two long sums, such as of a vector's lanes, are equal if their summands pair off in small groups.
#pragma once

#include "smt/normalize.h"

// Conditions in `graph` that together imply the normal form. NULL if it has no such sums.
GArray *summand_goals(Normal normal, Graph *graph);
