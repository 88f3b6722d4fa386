#include "llvm/host/known.h"

enum { MAX_DEPTH = 16, MAX_VISITS = 256 };

static Known look_at(LLVMValueRef value, uint32_t bits, uint32_t depth, uint32_t *visits);

static Known of_constant(LLVMValueRef value, Type type) {
    Known known = {UINT64_MAX, INT64_MAX, INT64_MIN};
    for (uint32_t lane = 0; lane < type_lane_count(type); lane++) {
        LLVMValueRef element = type.lanes ? LLVMGetAggregateElement(value, lane) : value;
        if (!element || !LLVMIsAConstantInt(element))
            return known_nothing(type.bits);
        known = known_either(known, known_constant(LLVMConstIntGetZExtValue(element), type.bits));
    }
    return known;
}

// How many of its first operands the lanes of a value are taken from, unchanged.
static uint32_t count_origins(LLVMValueRef value) {
    if (LLVMIsAPHINode(value))
        return LLVMCountIncoming(value);
    return LLVMIsAShuffleVectorInst(value) || LLVMIsAInsertElementInst(value)
               ? 2
               : LLVMIsAExtractElementInst(value) != NULL;
}

static Known of_origins(LLVMValueRef value, uint32_t bits, uint32_t depth, uint32_t *visits) {
    Known known = {UINT64_MAX, INT64_MAX, INT64_MIN};
    for (uint32_t i = 0; i < count_origins(value); i++) {
        if (*visits >= MAX_VISITS)
            return known_nothing(bits);
        if (!LLVMIsPoison(LLVMGetOperand(value, i)))
            known = known_either(known, look_at(LLVMGetOperand(value, i), bits, depth, visits));
    }
    return known.least <= known.most ? known : known_nothing(bits);
}

static bool has_known_type(LLVMValueRef value, Type *type) {
    return type_from_llvm(LLVMTypeOf(value), type) && type->bits <= MAX_KNOWN_BITS &&
           !type_holds_floats(LLVMTypeOf(value));
}

static Known look_at(LLVMValueRef value, uint32_t bits, uint32_t depth, uint32_t *visits) {
    Type type;
    Decoded decoded;
    if (!has_known_type(value, &type) || type.bits != bits)
        return known_nothing(bits);
    if (LLVMIsConstant(value))
        return of_constant(value, type);
    if (!LLVMIsAInstruction(value) || depth == MAX_DEPTH || ++*visits >= MAX_VISITS)
        return known_nothing(bits);
    if (!decode_instruction(value, &decoded))
        return of_origins(value, bits, depth + 1, visits);
    Known operands[MAX_OPERANDS] = {0};
    for (uint8_t i = decoded.op == OP_SELECT; i < OPS[decoded.op].arity; i++) {
        if (OPS[decoded.op].shape == SHAPE_COMPARE || !has_known_type(decoded.operands[i], &type))
            return known_nothing(bits);
        operands[i] = look_at(decoded.operands[i], type.bits, depth + 1, visits);
    }
    return known_result(decoded.op, bits, type.bits, operands);
}

Known value_known(LLVMValueRef value, uint32_t bits) {
    return look_at(value, bits, 0, &(uint32_t){0});
}
