/* The law of orders. A machine may widen a register into one of its even lanes and one of its odd
 * lanes, and narrow two such registers into one. An operation on each lane does not mind where the
 * lanes lie, so they stay dealt from a widening to the narrowing that undoes it.
 *
 * A value's order is the number of times that its lanes have been dealt. With 4 lanes to a
 * register:
 *
 *     order 0    0 1 2 3     4 5 6 7      8 9 10 11    12 13 14 15
 *     order 1    0 2 4 6     1 3 5 7      8 10 12 14   9 11 13 15
 *     order 2    0 4 8 12    2 6 10 14    1 5 9 13     3 7 11 15
 *
 * A node's mode is the order of its widest values. Its narrower ones have been dealt once less. */
#ifndef FOLDRY_ORDER_H
#define FOLDRY_ORDER_H

#include "dag.h"

enum { MAX_ORDERED_LANES = 1024 };

/* Changes of order are cheap only where the host joins them with other shuffles, or is told of each
 * step. */
static inline int may_deal(const Dag *dag) {
    return (dag->block->splits_vectors || dag->block->is_scalable) && law_is_on(dag, LAW_ORDERS);
}

/* Gives each node of the cover a mode, of at most `most`. Returns the cost of all changes of order.
 */
FOLDRY_INTERNAL uint32_t order_block(Dag *dag, uint32_t most);
/* Of moving the lanes of a node's result to their places, if its instruction deals. */
FOLDRY_INTERNAL uint32_t order_keeping_cost(const Dag *dag, const Node *node);
/* The order in which a node is built, or takes one of its operands. */
FOLDRY_INTERNAL uint32_t order_built(const Dag *dag, const Node *node, const Node *value);
/* Whether it is built as an instruction that deals lanes, or gathers them. */
FOLDRY_INTERNAL int order_changes_in(const Dag *dag, const Node *node);
FOLDRY_INTERNAL uint32_t order_register_lanes(const Dag *dag, const Node *node);
/* For each lane of the node's value in order `to`, where it lies in order `from`. */
FOLDRY_INTERNAL void order_shuffle(const Dag *dag, const Node *node, uint32_t from, uint32_t to,
                                   int32_t *lanes);

#endif
