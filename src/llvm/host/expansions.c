#include "llvm/host/expansions.h"

#include "llvm/access.h"
#include "llvm/shuffle.h"

// A true mask is -1, so this is (a > b) - (a < b). It is worked out in the operands' lanes.
static LLVMValueRef build_three_way(LLVMBuilderRef builder, LLVMValueRef call, bool is_signed) {
    LLVMValueRef a = LLVMBuildFreeze(builder, LLVMGetOperand(call, 0), "");
    LLVMValueRef b = LLVMBuildFreeze(builder, LLVMGetOperand(call, 1), "");
    const LLVMIntPredicate above = is_signed ? LLVMIntSGT : LLVMIntUGT;
    LLVMValueRef less =
        LLVMBuildSExt(builder, LLVMBuildICmp(builder, above, b, a, ""), LLVMTypeOf(a), "");
    LLVMValueRef more =
        LLVMBuildSExt(builder, LLVMBuildICmp(builder, above, a, b, ""), LLVMTypeOf(a), "");
    return LLVMBuildIntCast2(builder, LLVMBuildSub(builder, less, more, ""), LLVMTypeOf(call), true,
                             "");
}

static LLVMValueRef build_byte_swap(LLVMBuilderRef builder, LLVMValueRef call, Type type) {
    const uint32_t size = type.bits / CHAR_BIT;
    const Type bytes = type_vector(type.lanes * size, CHAR_BIT);
    int32_t lanes[MAX_LANES];
    for (uint32_t i = 0; i < bytes.lanes; i++)
        lanes[i] = (int32_t)(i ^ (size - 1));
    LLVMValueRef operand =
        LLVMBuildBitCast(builder, LLVMGetOperand(call, 0),
                         type_to_llvm(LLVMGetTypeContext(LLVMTypeOf(call)), bytes), "");
    return LLVMBuildBitCast(builder, build_shuffle(builder, operand, NULL, lanes, bytes.lanes),
                            LLVMTypeOf(call), "");
}

// NULL for any other instruction, and for a vector that general registers hold.
static LLVMValueRef build_expansion(const Rewriter *rewriter, LLVMValueRef call) {
    const char *name = intrinsic_called(call);
    const bool swaps = g_str_equal(name, "bswap");
    Type type;
    if ((!swaps && !g_str_equal(name, "scmp") && !g_str_equal(name, "ucmp")) ||
        !type_from_llvm(LLVMTypeOf(LLVMGetOperand(call, 0)), &type) || type.lanes < 8 ||
        (type.bits != 8 && type.bits != 16 && type.bits != 32) ||
        type.lanes * type.bits / CHAR_BIT > MAX_LANES)
        return NULL;
    LLVMPositionBuilderBefore(rewriter->builder, call);
    return swaps ? build_byte_swap(rewriter->builder, call, type)
                 : build_three_way(rewriter->builder, call, *name == 's');
}

bool expand_operations(Rewriter *rewriter, LLVMBasicBlockRef block) {
    bool has_any = false;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block), next = NULL; at; at = next) {
        next = LLVMGetNextInstruction(at);
        LLVMValueRef value = build_expansion(rewriter, at);
        if (!value)
            continue;
        LLVMReplaceAllUsesWith(at, value);
        LLVMInstructionEraseFromParent(at);
        has_any = true;
    }
    return has_any;
}
