#include "llvm/host/reductions.h"

#include "llvm/access.h"
#include "llvm/shuffle.h"

Op reduction_of(LLVMValueRef instruction) {
    static const Op JOINS[] = {OP_ADD, OP_AND, OP_OR, OP_XOR, OP_SMIN, OP_SMAX, OP_UMIN, OP_UMAX};
    static const char STEM[] = "vector.reduce.";
    const char *name = intrinsic_called(instruction);
    Type type;
    if (!g_str_has_prefix(name, STEM) ||
        !type_from_llvm(LLVMTypeOf(LLVMGetOperand(instruction, 0)), &type) || type.bits == 1 ||
        type.lanes & (type.lanes - 1))
        return OP_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(JOINS); i++)
        if (g_str_equal(name + sizeof STEM - 1, OPS[JOINS[i]].text))
            return JOINS[i];
    return OP_NONE;
}

// The registers are joined first, and then the halves of what is left, down to one lane.
bool reduce_registers(const Rewriter *rewriter, LLVMValueRef call, const GPtrArray *registers) {
    const Op op = reduction_of(call);
    if (op == OP_NONE)
        return false;
    LLVMBuilderRef builder = rewriter->builder;
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef both[MAX_OPERANDS] = {registers->pdata[0]};
    LLVMTypeRef type = LLVMTypeOf(both[0]);
    const uint32_t each = LLVMGetVectorSize(type);
    for (guint i = 1; i < registers->len; i++) {
        both[1] = registers->pdata[i];
        both[0] = build_operation(builder, rewriter->module, op, 0, type, both);
    }
    for (uint32_t half = MIN(each, LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(call, 0)))) / 2;
         half > 0; half /= 2) {
        int32_t turned[MAX_LANES];
        for (uint32_t i = 0; i < each; i++)
            turned[i] = (int32_t)((i + half) % each);
        both[1] = build_shuffle(builder, both[0], NULL, turned, each);
        both[0] = build_operation(builder, rewriter->module, op, 0, type, both);
    }
    LLVMReplaceAllUsesWith(
        call,
        LLVMBuildExtractElement(
            builder, both[0], LLVMConstNull(LLVMInt32TypeInContext(LLVMGetTypeContext(type))), ""));
    LLVMInstructionEraseFromParent(call);
    return true;
}
