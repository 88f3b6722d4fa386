// The checks on casts that have to wait until T is known.
#pragma once

#include "ir/graph.h"

// Why the terms of `graph` make no sense when T is `t`, or NULL if they do.
const char *graph_type_error(const Graph *graph, Type t);
