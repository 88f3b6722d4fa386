// If the sum does not wrap, a first run of lanes is on. Its length is worked out on scalars:
//
//     splat(x) + <0, 1, ...> <= splat(y)    is    <0, 1, ...> < splat(x <= y ? y - x + 1 : 0)
//
// Bounded by the number of lanes, it fits the narrow lanes of one register.
#include "llvm/host/tails.h"

#include "llvm/access.h"
#include "llvm/host/chains.h"
#include "llvm/shuffle.h"

static LLVMValueRef lane_numbers(LLVMTypeRef lane, uint32_t count) {
    LLVMValueRef numbers[MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = LLVMConstInt(lane, i, false);
    return LLVMConstVector(numbers, count);
}

static bool are_lane_numbers(LLVMValueRef vector, Type type, bool is_signed) {
    const uint32_t last = type.lanes * (type_is_scalable(type) ? MAX_SVE_VSCALE : 1U) - 1;
    return last <= bits_mask(type.bits - is_signed) &&
           (type_is_scalable(type)
                ? g_str_equal(intrinsic_called(vector), "stepvector")
                : vector == lane_numbers(type_of_lane(LLVMTypeOf(vector)), type.lanes));
}

bool tail_decode(LLVMValueRef mask, Tail *tail) {
    Decoded compare;
    Decoded sum;
    Type type;
    if (!LLVMIsAICmpInst(mask) || !decode_instruction(mask, &compare) ||
        !type_or_scalable_from_llvm(LLVMTypeOf(compare.operands[0]), &type) || !type.lanes ||
        type.bits < CHAR_BIT || type.bits > 64 || type.bits & (type.bits - 1))
        return false;
    const bool is_turned = splat_scalar(compare.operands[0]);
    LLVMValueRef numbers = compare.operands[is_turned];
    *tail = (Tail){is_turned ? OPS[compare.op].swapped : compare.op,
                   LLVMConstNull(type_of_lane(LLVMTypeOf(numbers))),
                   splat_scalar(compare.operands[!is_turned]), type.lanes};
    const uint16_t promise = tail->op == OP_SLT || tail->op == OP_SLE   ? FLAG_NSW
                             : tail->op == OP_ULT || tail->op == OP_ULE ? FLAG_NUW
                                                                        : 0;
    if (LLVMIsAInstruction(numbers) && decode_instruction(numbers, &sum) && sum.op == OP_ADD &&
        sum.flags & promise) {
        const bool starts_second = !splat_scalar(sum.operands[0]);
        tail->first = splat_scalar(sum.operands[starts_second]);
        numbers = sum.operands[!starts_second];
    }
    return promise && tail->first && tail->bound &&
           are_lane_numbers(numbers, type, promise == FLAG_NSW);
}

static bool is_wide(const Rewriter *rewriter, Tail tail) {
    return LLVMGetIntTypeWidth(LLVMTypeOf(tail.first)) == WORD_BITS && !LLVMIsNull(tail.first) &&
           (tail.lanes * 8U == rewriter->register_bits ||
            tail.lanes * 16U == rewriter->register_bits);
}

// The compare that asks whether any lane of the mask is on, or none; or NULL.
static LLVMValueRef test_through(LLVMValueRef cast) {
    LLVMUseRef use = LLVMIsABitCastInst(cast) ? LLVMGetFirstUse(cast) : NULL;
    LLVMValueRef test = use && !LLVMGetNextUse(use) ? LLVMIsAICmpInst(LLVMGetUser(use)) : NULL;
    return test && LLVMGetTypeKind(LLVMTypeOf(cast)) == LLVMIntegerTypeKind &&
                   LLVMIsNull(LLVMGetOperand(test, 1)) && LLVMGetICmpPredicate(test) <= LLVMIntNE
               ? test
               : NULL;
}

// Other users may want the mask in its wide lanes.
static bool only_guards_accesses(LLVMValueRef mask) {
    Access access;
    for (LLVMUseRef use = LLVMGetFirstUse(mask); use; use = LLVMGetNextUse(use))
        if (!test_through(LLVMGetUser(use)) &&
            !(access_decode(LLVMGetUser(use), &access) && access.mask == mask))
            return false;
    return LLVMGetFirstUse(mask);
}

static void replace_tail(const Chains *chains, LLVMValueRef mask, Tail tail) {
    const Rewriter *rewriter = chains->rewriter;
    LLVMBuilderRef builder = rewriter->builder;
    LLVMTypeRef word = LLVMTypeOf(tail.first);
    LLVMPositionBuilderBefore(builder, mask);
    LLVMValueRef ends[MAX_OPERANDS] = {LLVMBuildFreeze(builder, tail.first, ""),
                                       LLVMBuildFreeze(builder, tail.bound, "")};
    LLVMValueRef any = build_operation(builder, rewriter->module, tail.op, 0, NULL, ends);
    const bool has_bound = tail.op == OP_SLE || tail.op == OP_ULE;
    LLVMValueRef distance = build_operation(
        builder, rewriter->module, OP_UMIN, 0, word,
        (LLVMValueRef[MAX_OPERANDS]){LLVMBuildSub(builder, ends[1], ends[0], ""),
                                     LLVMConstInt(word, tail.lanes - has_bound, false)});
    LLVMValueRef count = LLVMBuildSelect(
        builder, any,
        has_bound ? LLVMBuildAdd(builder, distance, LLVMConstInt(word, 1, false), "") : distance,
        LLVMConstNull(word), "");
    LLVMTypeRef lane =
        LLVMIntTypeInContext(LLVMGetTypeContext(word), rewriter->register_bits / tail.lanes);
    LLVMValueRef narrow = LLVMBuildICmp(
        builder, LLVMIntULT, lane_numbers(lane, tail.lanes),
        build_splat(builder, LLVMBuildTrunc(builder, count, lane, ""), tail.lanes), "");
    for (LLVMUseRef use = LLVMGetFirstUse(mask); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef test = test_through(LLVMGetUser(use));
        if (test)
            chains_replace(
                chains, test,
                LLVMGetICmpPredicate(test) == LLVMIntNE ? any : LLVMBuildNot(builder, any, ""));
    }
    chains_replace(chains, mask, narrow);
    g_ptr_array_add(chains->unused, narrow);
}

void narrow_tail_masks(Rewriter *rewriter, LLVMBasicBlockRef block) {
    if (!rewriter->has_one_size)
        return;
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    const Chains chains = {.rewriter = rewriter, .block = block, .unused = unused};
    Tail tail;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        if (tail_decode(at, &tail) && is_wide(rewriter, tail) && only_guards_accesses(at) &&
            chains_may_fire(&chains, at))
            replace_tail(&chains, at, tail);
    erase_unused(rewriter, unused);
}
