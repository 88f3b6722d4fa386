// A load or a store of any length, as accesses of whole registers.
#pragma once

#include "llvm/access.h"
#include "llvm/host/rewriter.h"

// Whether it is plain, or a store whose mask is constant and has its first and last lane on.
bool access_can_be_split(const Access *access);
// Registers of type `t`. Lanes beyond the load's own may be anything.
GPtrArray *load_registers(Rewriter *rewriter, const Access *load, Type t);
void store_registers(Rewriter *rewriter, const Access *store, const GPtrArray *registers, Type t);
