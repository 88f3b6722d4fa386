#include "llvm/host/splats.h"

#include "llvm/shuffle.h"

enum { MAX_STEPS = 4 };

// A division may trap, and a freeze may give each lane another value.
static bool keeps_lanes_alike(LLVMValueRef vector, Decoded *decoded) {
    return LLVMIsAInstruction(vector) && decode_instruction(vector, decoded) &&
           decoded->op != OP_FREEZE && !op_has(decoded->op, TRAIT_DIVIDES | TRAIT_READS_FLOATS);
}

static bool is_splat_within(LLVMValueRef vector, uint32_t steps) {
    if (splat_scalar(vector))
        return !LLVMIsUndef(splat_scalar(vector));
    if (LLVMIsAShuffleVectorInst(vector)) {
        for (unsigned i = 0; i < LLVMGetNumMaskElements(vector); i++)
            if (LLVMGetMaskValue(vector, i) != 0)
                return false;
        return true;
    }
    Decoded decoded;
    bool is = steps > 0 && keeps_lanes_alike(vector, &decoded);
    for (uint8_t i = 0; is && i < OPS[decoded.op].arity; i++)
        is = is_splat_within(decoded.operands[i], steps - 1);
    return is;
}

bool is_splat(LLVMValueRef vector) {
    return is_splat_within(vector, MAX_STEPS);
}

static LLVMValueRef build_lane_within(const Rewriter *rewriter, LLVMValueRef splat,
                                      uint32_t steps) {
    LLVMTypeRef lane = LLVMGetElementType(LLVMTypeOf(splat));
    Decoded decoded;
    if (splat_scalar(splat))
        return splat_scalar(splat);
    if (steps == 0 || !keeps_lanes_alike(splat, &decoded))
        return LLVMBuildExtractElement(
            rewriter->builder, splat,
            LLVMConstNull(LLVMInt32TypeInContext(LLVMGetTypeContext(lane))), "");
    for (uint8_t i = 0; i < OPS[decoded.op].arity; i++)
        if (type_is_vector(LLVMTypeOf(decoded.operands[i])))
            decoded.operands[i] = build_lane_within(rewriter, decoded.operands[i], steps - 1);
    return build_operation(rewriter->builder, rewriter->module, decoded.op, 0, lane,
                           decoded.operands);
}

// Selection may have added a few steps.
LLVMValueRef build_splat_lane(const Rewriter *rewriter, LLVMValueRef splat) {
    return build_lane_within(rewriter, splat, 2 * MAX_STEPS);
}
