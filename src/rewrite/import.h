/* Reads a block into the graph, with the values that it takes from earlier blocks. */
#ifndef FOLDRY_IMPORT_H
#define FOLDRY_IMPORT_H

#include "dag.h"

/* Returns 0 if the scratch is too small. */
FOLDRY_INTERNAL int import_block(Dag *dag);

#endif
