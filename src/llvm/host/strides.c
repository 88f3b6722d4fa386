#include "llvm/host/strides.h"

#include "llvm/host/gathers.h"
#include "llvm/host/ramps.h"
#include "llvm/host/scatters.h"

enum { MIN_LANE_MOVES = 7 };

static bool may_hold_chain(LLVMBasicBlockRef block) {
    uint32_t count = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at && count < MIN_LANE_MOVES;
         at = LLVMGetNextInstruction(at)) {
        const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
        count += opcode == LLVMInsertElement || opcode == LLVMExtractElement ||
                 (opcode == LLVMStore && LLVMIsAExtractElementInst(LLVMGetOperand(at, 0)));
    }
    return count == MIN_LANE_MOVES;
}

// Stores go first: a load then has fewer to pass.
bool join_strides(Rewriter *rewriter, LLVMBasicBlockRef block) {
    const bool has_hvx = features_have(rewriter->features, "hvx");
    const bool has_neon = features_have(rewriter->features, "neon") &&
                          !features_have(rewriter->features, "strict-align");
    if (!rewriter->tables[HEADER_LAWS] || (!has_hvx && !has_neon) || !may_hold_chain(block))
        return false;
    g_autoptr(Addresses) addresses = addresses_new(LLVMGetModuleDataLayout(rewriter->module));
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    bool must_split = false;
    const Chains chains = {rewriter, block, addresses, unused, has_hvx, &must_split};
    join_stores(&chains);
    join_loads(&chains);
    join_ramps(&chains);
    erase_unused(rewriter, unused);
    return must_split;
}
