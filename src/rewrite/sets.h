/* Sees a chain of compares of one byte as a test for a set, whatever its shape. */
#ifndef FOLDRY_SETS_H
#define FOLDRY_SETS_H

#include "dag.h"

/* The FOLDRY_OP_MEMBER that refines the node, or NO_ID. */
FOLDRY_INTERNAL NodeId set_tested_by(Dag *dag, NodeId id);

#endif
