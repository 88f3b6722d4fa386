// The law of predicates: masks and masked accesses, in the forms that SVE has instructions for.
#pragma once

#include "llvm/access.h"
#include "llvm/host/rewriter.h"

// Whether masked accesses of fixed vectors are SVE's predicated ones.
bool predicates_are_at_hand(const Rewriter *rewriter);
// Whether that is better for a run of lanes than a plain access for each power of two in it.
bool run_is_better_predicated(const Access *access, uint32_t first, uint32_t count);
void lower_predicates(Rewriter *rewriter, LLVMBasicBlockRef block);
