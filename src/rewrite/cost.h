/* What a node costs: the turns for which it keeps the machine's units busy, in sixteenths. What is
 * invariant in a loop costs next to nothing there. */
#ifndef FOLDRY_COST_H
#define FOLDRY_COST_H

#include "dag.h"

enum { TURN = FOLDRY_TURN, UNBUILDABLE = 1 << 20 };

/* Sets its cost, its unit and the lanes of its mask. Its operands have theirs. */
FOLDRY_INTERNAL void node_price(const Dag *dag, Node *node);
/* Its cost, with its share of those of its operands. */
FOLDRY_INTERNAL uint32_t flow_through(const Dag *dag, NodeId id);
/* Brings `mask_bits` up to date with the choices for its operands. */
FOLDRY_INTERNAL void node_place_mask(const Dag *dag, Node *node);
/* The width of the lanes in which a node reads a mask. With no node, for a user that is not seen.
 */
FOLDRY_INTERNAL uint32_t mask_bits_wanted(const Dag *dag, const Node *user, FoldryType mask);
/* Of moving a vector between two widths of lane. */
FOLDRY_INTERNAL uint32_t mask_resizing_cost(const Dag *dag, uint32_t lanes, uint32_t from,
                                            uint32_t to);

static inline int is_mask(FoldryType type) {
    return SEES_VECTORS && type.bits == 1 && type.lanes > 0;
}

#endif
