// The law of predicates: masks and masked accesses, in the forms that SVE has instructions for.
#pragma once

#include "llvm/access.h"
#include "llvm/host/rewriter.h"

// Whether one predicated access beats a plain one for each power of two in the run of lanes.
bool run_is_better_predicated(const Access *access, uint32_t first, uint32_t count);
void lower_predicates(Rewriter *rewriter, LLVMBasicBlockRef block);
