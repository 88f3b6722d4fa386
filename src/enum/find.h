// Finds the programs of one cost whose values on a bank's tests meet a goal.
#pragma once

#include "enum/query.h"

// Adds the programs to `graph` and their roots to `found`, in an order that does not depend on
// the number of threads.
FindReport find_programs(const FindQuery *query, Graph *graph, GArray *found);
