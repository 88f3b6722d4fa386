/* Makes the nodes of replacements. It works out what is constant, and applies the laws that always
 * simplify, so that fewer nodes are explored. */
#ifndef FOLDRY_SIMPLIFY_H
#define FOLDRY_SIMPLIFY_H

#include "dag.h"

/* A node that refines one of this shape. It may change the shape. */
FOLDRY_INTERNAL NodeId simplified(Dag *dag, Shape *shape, uint32_t arity);
/* Of an operation without flags whose operands have the result's type. */
FOLDRY_INTERNAL NodeId simplified_binary(Dag *dag, uint32_t opcode, NodeId a, NodeId b);
FOLDRY_INTERNAL NodeId simplified_pairsum(Dag *dag, NodeId vector);

#endif
