#include "llvm/host/known.h"

#include "rewrite/values.h"

enum { MAX_DEPTH = 16, MAX_VISITS = 256, MAX_RANGE_BITS = 64 };

typedef struct {
    uint32_t visits;
    LLVMValueRef phi; // the last on the way, which tells nothing if it is met again
} Walk;

static const FoldryKnown EMPTY = {UINT64_MAX, INT64_MAX, INT64_MIN};

static FoldryKnown look_at(LLVMValueRef value, uint32_t bits, uint32_t depth, Walk *walk);

static FoldryKnown anything(uint32_t bits) {
    FoldryKnown range;
    range_of_type(&range, bits);
    return range;
}

static FoldryKnown of_constant(LLVMValueRef value, Type type) {
    FoldryKnown all = EMPTY;
    for (uint32_t lane = 0; lane < type_lane_count(type); lane++) {
        LLVMValueRef element = type.lanes ? constant_lane(value, lane) : value;
        if (!element || !LLVMIsAConstantInt(element))
            return anything(type.bits);
        FoldryKnown one;
        range_of_constant(&one, LLVMConstIntGetZExtValue(element), type.bits);
        range_include(&all, &one);
    }
    return all;
}

// How many of its first operands the lanes of a value are taken from, unchanged.
static uint32_t count_origins(LLVMValueRef value) {
    if (LLVMIsAPHINode(value))
        return LLVMCountIncoming(value);
    return LLVMIsAShuffleVectorInst(value) || LLVMIsAInsertElementInst(value)
               ? 2
               : LLVMIsAExtractElementInst(value) != NULL;
}

// It stops as soon as nothing is left to know.
static FoldryKnown of_origins(LLVMValueRef value, uint32_t bits, uint32_t depth, Walk *walk) {
    const FoldryKnown any = anything(bits);
    FoldryKnown all = EMPTY;
    for (uint32_t i = 0; i < count_origins(value); i++) {
        if (walk->visits >= MAX_VISITS ||
            (!all.zeros && all.least == any.least && all.most == any.most))
            return any;
        if (LLVMIsPoison(LLVMGetOperand(value, i)))
            continue;
        const FoldryKnown one = look_at(LLVMGetOperand(value, i), bits, depth, walk);
        range_include(&all, &one);
    }
    return all.least <= all.most ? all : any;
}

static bool has_range(LLVMValueRef value, Type *type) {
    return type_or_scalable_from_llvm(LLVMTypeOf(value), type) && type->bits <= MAX_RANGE_BITS &&
           !type_holds_floats(LLVMTypeOf(value));
}

static FoldryKnown look_at(LLVMValueRef value, uint32_t bits, uint32_t depth, Walk *walk) {
    Type type;
    Decoded decoded;
    if (!has_range(value, &type) || type.bits != bits)
        return anything(bits);
    if (LLVMIsConstant(value))
        return of_constant(value, type);
    if (!LLVMIsAInstruction(value) || depth == MAX_DEPTH || ++walk->visits >= MAX_VISITS)
        return anything(bits);
    if (!decode_instruction(value, &decoded)) {
        LLVMValueRef outer = walk->phi;
        walk->phi = LLVMIsAPHINode(value) ? value : outer;
        const FoldryKnown range =
            value == outer ? anything(bits) : of_origins(value, bits, depth + 1, walk);
        walk->phi = outer;
        return range;
    }
    const uint8_t arity = OPS[decoded.op].arity;
    if (OPS[decoded.op].shape == SHAPE_COMPARE || !has_range(decoded.operands[arity - 1], &type))
        return anything(bits);
    const FoldryKnown last = look_at(decoded.operands[arity - 1], type.bits, depth + 1, walk);
    const FoldryKnown before =
        arity > 1 ? look_at(decoded.operands[arity - 2], type.bits, depth + 1, walk) : last;
    FoldryKnown range;
    range_of_result(&range, decoded.op, bits, type.bits, &before, &last);
    return range;
}

void value_range(LLVMValueRef value, FoldryKnown *range) {
    Type type;
    if (has_range(value, &type))
        *range = look_at(value, type.bits, 0, &(Walk){0});
}
