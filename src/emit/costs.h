// What selection needs to know of a machine, in the words of rewrite/layout.h.
#pragma once

#include "target/target.h"

// Of the core operations, and then of `instructions`, which are records.
GArray *costs_list(const Target *target, const GPtrArray *instructions);
uint32_t costs_registers(const Target *target);
uint32_t costs_units(const Target *target);
// Of a core operation on one register.
uint32_t costs_turns(const Target *target, Op op, Type type);
