// The meaning of the accesses of rules, in core operations.
#pragma once

#include "ir/cell.h"
#include "target/target.h"

// One lane of the cell, in a graph of its own. Which lane that is, and whether it may be read or
// written, are inputs. So what holds here holds for the whole, and for any memory around it.
typedef struct Cell Cell;

// For terms of `from`, over T.
Cell *cell_new(const Target *target, const Graph *from, Type t, Graph *to);
void cell_free(Cell *cell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cell, cell_free)

// A state is given as its contents.
TermId cell_value(Cell *cell, TermId id);
// The input that is the number of the lane.
TermId cell_lane(const Cell *cell);
// Adds what the accesses under `root` need. Those of a source also vouch for their flags.
void cell_require(Cell *cell, TermId root, bool is_source, Program *program);
