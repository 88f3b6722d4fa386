/* Builds a cover for a host that keeps to registers. Rules speak of vectors of any length, so each
 * node is cut into pieces that fill a register or half of one:
 *
 *     rshrn (umull %a, %b), 8    of 16 bytes is    %p = umull  %a, %b      LOWER
 *                                                  %q = umull  %a, %b      UPPER
 *                                                  %l = rshrn  %p, 8       LOWER
 *                                                  %r = rshrn  %l, %q, 8   UPPER
 *
 * A piece is a node too, so the host is asked about them all before any is built. */
#ifndef FOLDRY_PIECES_H
#define FOLDRY_PIECES_H

#include "dag.h"

/* The piece for a value of the host's, made of the nodes that are kept. NO_ID if there is none that
 * the host can build. */
FOLDRY_INTERNAL NodeId piece_for(Dag *dag, NodeId value);
FOLDRY_INTERNAL FoldryValue piece_build(Dag *dag, NodeId piece);

#endif
