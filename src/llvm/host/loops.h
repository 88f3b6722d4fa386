// The loops of a function. They are worked out when first asked for, and hold while its branches
// stay as they are.
#pragma once

#include "llvm/internal.h"

typedef struct Loops Loops;

Loops *loops_new(Function *function);
void loops_free(Loops *loops);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loops, loops_free)

// The blocks that are reached, each after those that dominate it.
GPtrArray *loops_blocks(Loops *loops);
// 0 outside all loops, and for a block that is never reached.
uint32_t loops_depth(Loops *loops, LLVMBasicBlockRef block);
bool loops_reach(Loops *loops, LLVMBasicBlockRef block);
// Whether both blocks are reached, and lie in the same innermost loop or in none.
bool loops_are_level(Loops *loops, LLVMBasicBlockRef a, LLVMBasicBlockRef b);
// Whether `block` lies in the innermost loop around `inner`, which has one.
bool loops_contain(Loops *loops, LLVMBasicBlockRef inner, LLVMBasicBlockRef block);
// The branch through which alone the innermost loop around the block is entered, or NULL.
LLVMValueRef loops_entry(Loops *loops, LLVMBasicBlockRef block);
// What is built for an edge goes before its branch, so that has to be a plain one.
bool comes_by_branches(LLVMValueRef phi);
