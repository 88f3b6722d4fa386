/* The law of lanes: the ways in which slices, concatenations and interleavings undo each other, and
 * pass through operations on each lane.
 *
 *     slice (add (concat %a, %b), %c), low half   is   add %a, (slice %c, low half)
 *     slice %x, every 8th from 5                  is   odd (slice %x, every 4th from 1)
 *     interleave (abs (even %x)), (abs (odd %x))  is   abs %x
 *     concat (abs %a), (abs %b)                   is   abs (concat %a, %b) */
#ifndef FOLDRY_LANES_H
#define FOLDRY_LANES_H

#include "dag.h"

/* Lanes `first`, `first + step` and so on. */
typedef struct {
    uint32_t first;
    int32_t step;
    uint32_t count;
} Slice;

static inline int is_slice(uint32_t opcode) {
    return opcode == FOLDRY_OP_EVEN || opcode == FOLDRY_OP_ODD || opcode == FOLDRY_OP_SLICE;
}

static inline Slice slice_of(const Shape *shape) {
    Slice slice;
    slice.first = shape->detail & 0xFFFF;
    slice.step = (int32_t)as_signed(shape->detail >> 16, 16);
    slice.count = shape->type.lanes;
    return slice;
}

FOLDRY_INTERNAL NodeId slice_node(Dag *dag, NodeId vector, uint32_t first, int32_t step,
                                  uint32_t count);
/* The node that takes these lanes of two vectors, in slices; NO_ID if they are too irregular. */
FOLDRY_INTERNAL NodeId shuffle_node(Dag *dag, NodeId a, NodeId b, const int32_t *lanes,
                                    uint32_t count);
/* Whether one instruction of the machine's, or a load or store, can do such a node's work. */
FOLDRY_INTERNAL int shuffle_is_simple(const Dag *dag, NodeId id);
/* A concatenation of halves that are worked out alike, as one operation. Any other node as it is.
 */
FOLDRY_INTERNAL NodeId concat_joined(Dag *dag, NodeId id);
/* Another way to move the node's lanes, or NO_ID. */
FOLDRY_INTERNAL NodeId lanes_alternative(Dag *dag, NodeId id);

#endif
