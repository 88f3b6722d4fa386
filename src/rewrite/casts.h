/* The law of casts. A cast of a vector goes in steps that halve or double its lanes' width, as the
 * machine's do, and a cast that undoes another is left out:
 *
 *     trunc (zext i8 %a to i32) to i16   is   zext %a to i16 */
#ifndef FOLDRY_CASTS_H
#define FOLDRY_CASTS_H

#include "dag.h"

FOLDRY_INTERNAL NodeId cast_node(Dag *dag, uint32_t opcode, NodeId operand, uint32_t bits);

#endif
