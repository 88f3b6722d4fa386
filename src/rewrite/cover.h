/* Chooses one alternative for each node that is needed, so that the block costs least.
 *
 * The best cover of a graph with shared values is hard to find. As technology mapping does, this
 * starts from each node's cheapest flow, and then tries one change at a time at its exact cost. It
 * does the same from what the back end would make of the block, and takes the better. */
#ifndef FOLDRY_COVER_H
#define FOLDRY_COVER_H

#include "dag.h"

/* Sets each node's `choice` and `users`. Returns whether that is a clear gain, and gives the cost
 * of the cover if it is, or else that of the block as it stands. */
FOLDRY_INTERNAL int cover_block(Dag *dag, int64_t *cost);

#endif
