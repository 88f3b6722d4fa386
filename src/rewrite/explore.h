/* Gives each node its alternatives: what the rules and the laws make of it, and their alternatives
 * in turn. A node's operands are explored before it, so a rule sees every form that they have.
 *
 * It ends, as a node is explored once, the depth is limited and the scratch is finite. No
 * alternative reads the node that it is for, as one that would is dropped. */
#ifndef FOLDRY_EXPLORE_H
#define FOLDRY_EXPLORE_H

#include "dag.h"

/* Returns whether any node has more than one. */
FOLDRY_INTERNAL int explore_block(Dag *dag);

#endif
