// Allocators: functions that LLVM knows as such, or that have `allockind`, `allocsize` or a
// `noalias` result.
#pragma once

#include "llvm/import/reach.h"
#include "llvm/import/site.h"

// An allocation that the target has done away with is a local of the source, and to free it is
// nothing. False for any other call.
bool import_elided(Importer *importer, const CallSite *call, Fields *result);
// Before the event: the contents of a block that is freed no longer matter.
void begin_freeing(const CallSite *call, Reach *reach);
// After it: the size and the contents of the new block.
void end_allocating(const CallSite *call, TermId result);
// Whether no counterexample rests on what else the callee, as an allocator, is known to do.
bool allocator_is_modelled(Importer *importer, const Callee *callee);
// Whether the callee says that the pointer is to an object of its own.
bool is_fresh_result(Importer *importer, LLVMValueRef value);
// Once both sides are in.
void assume_allocations_fresh(Importer *importer);
