#include "llvm/host/invariants.h"

#include "llvm/host/build.h"

void hoist_invariants(const Rewriter *rewriter, LLVMBasicBlockRef block) {
    LLVMValueRef entry = loops_depth(rewriter->viewer.loops, block) > 0
                             ? loops_entry(rewriter->viewer.loops, block)
                             : NULL;
    for (LLVMValueRef at = entry ? LLVMGetFirstInstruction(block) : NULL, next = NULL; at;
         at = next) {
        next = LLVMGetNextInstruction(at);
        Decoded decoded;
        bool moves = LLVMIsAShuffleVectorInst(at) || LLVMIsABitCastInst(at) ||
                     LLVMIsAInsertElementInst(at) || LLVMIsAExtractElementInst(at) ||
                     (decode_instruction(at, &decoded) && !op_has(decoded.op, TRAIT_DIVIDES));
        for (unsigned i = 0; moves && i < (unsigned)LLVMGetNumOperands(at); i++) {
            LLVMValueRef operand = LLVMIsAInstruction(LLVMGetOperand(at, i));
            moves = !operand || !loops_contain(rewriter->viewer.loops, block,
                                               LLVMGetInstructionParent(operand));
        }
        if (!moves)
            continue;
        drop_promises(at);
        LLVMInstructionRemoveFromParent(at);
        LLVMPositionBuilderBefore(rewriter->builder, entry);
        LLVMInsertIntoBuilder(rewriter->builder, at);
    }
}
