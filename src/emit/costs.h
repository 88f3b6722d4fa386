// What selection needs to know of a machine, in the words of rewrite/layout.h.
#pragma once

#include "emit/columns.h"
#include "target/target.h"

// For vectors of that kind, TYPE_INT or TYPE_SCALABLE. It has the core operations, and then
// `instructions`, which are records. Gives the row of the COSTS_ words.
uint32_t costs_write(Columns *columns, const Target *target, TypeKind vectors,
                     const GPtrArray *instructions);
// Of a core operation on one register.
uint32_t costs_turns(const Target *target, Op op, Type type);
