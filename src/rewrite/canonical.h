/* The rules are written for code as LLVM's InstCombine leaves it. Other compilers prefer other
 * spellings, which are read as those:
 *
 *     mul %a, 8          is   shl %a, 3
 *     sub %a, 8          is   add %a, -8
 *     sle %a, 8          is   slt %a, 9
 *     ashr %a, 0         is   %a
 *     ashr %a, 8         is   lshr %a, 8    where %a is not negative
 *     select %p, -1, 0   is   sext %p */
#ifndef FOLDRY_CANONICAL_H
#define FOLDRY_CANONICAL_H

#include "dag.h"

/* The node for an instruction of the host's. */
FOLDRY_INTERNAL NodeId canonical_node(Dag *dag, const Shape *shape, uint32_t arity);

#endif
