// Core operations to and from LLVM's instructions.
#include "llvm/internal.h"

#include <string.h>

static const LLVMOpcode OPCODES[OP_COUNT] = {
    [OP_ADD] = LLVMAdd,         [OP_SUB] = LLVMSub,       [OP_MUL] = LLVMMul,
    [OP_UDIV] = LLVMUDiv,       [OP_SDIV] = LLVMSDiv,     [OP_UREM] = LLVMURem,
    [OP_SREM] = LLVMSRem,       [OP_SHL] = LLVMShl,       [OP_LSHR] = LLVMLShr,
    [OP_ASHR] = LLVMAShr,       [OP_AND] = LLVMAnd,       [OP_OR] = LLVMOr,
    [OP_XOR] = LLVMXor,         [OP_SELECT] = LLVMSelect, [OP_ZEXT] = LLVMZExt,
    [OP_SEXT] = LLVMSExt,       [OP_TRUNC] = LLVMTrunc,   [OP_FREEZE] = LLVMFreeze,
    [OP_BITCAST] = LLVMBitCast,
};

G_STATIC_ASSERT(LLVMIntSLE - LLVMIntEQ == OP_SLE - OP_EQ &&
                LLVMIntULT - LLVMIntEQ == OP_ULT - OP_EQ);

// In the order of the flags' bits. An intrinsic has its one flag as a last operand.
static const struct {
    LLVMBool (*get)(LLVMValueRef);
    void (*set)(LLVMValueRef, LLVMBool);
} FLAG_ACCESS[] = {
    {LLVMGetNUW, LLVMSetNUW},     {LLVMGetNSW, LLVMSetNSW},
    {LLVMGetExact, LLVMSetExact}, {LLVMGetIsDisjoint, LLVMSetIsDisjoint},
    {LLVMGetNNeg, LLVMSetNNeg},   {LLVMGetICmpSameSign, LLVMSetICmpSameSign},
};

G_STATIC_ASSERT(LLVMRealPredicateTrue == OP_FTRUE - OP_FFALSE &&
                LLVMRealUNO == OP_FUNO - OP_FFALSE);

LLVMTypeRef type_of_lane(LLVMTypeRef llvm) {
    const LLVMTypeKind kind = LLVMGetTypeKind(llvm);
    return kind == LLVMVectorTypeKind || kind == LLVMScalableVectorTypeKind
               ? LLVMGetElementType(llvm)
               : llvm;
}

static uint32_t float_bits(LLVMTypeRef lane) {
    const LLVMTypeKind kind = LLVMGetTypeKind(lane);
    return kind == LLVMHalfTypeKind     ? 16
           : kind == LLVMFloatTypeKind  ? 32
           : kind == LLVMDoubleTypeKind ? 64
                                        : 0;
}

bool type_holds_floats(LLVMTypeRef llvm) {
    return float_bits(type_of_lane(llvm)) != 0;
}

LLVMTypeRef type_with_lane(LLVMTypeRef llvm, LLVMTypeRef lane) {
    const LLVMTypeKind kind = LLVMGetTypeKind(llvm);
    return kind == LLVMVectorTypeKind ? LLVMVectorType(lane, LLVMGetVectorSize(llvm))
           : kind == LLVMScalableVectorTypeKind
               ? LLVMScalableVectorType(lane, LLVMGetVectorSize(llvm))
               : lane;
}

bool type_or_scalable_from_llvm(LLVMTypeRef llvm, Type *type) {
    LLVMTypeRef lane = type_of_lane(llvm);
    const unsigned lanes = lane != llvm ? LLVMGetVectorSize(llvm) : 0;
    const uint32_t bits =
        LLVMGetTypeKind(lane) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(lane) : float_bits(lane);
    if (bits == 0 || bits > MAX_BITS || lanes > MAX_LANES)
        return false;
    *type = type_vector(lanes, bits);
    if (lanes > 0 && LLVMGetTypeKind(llvm) == LLVMScalableVectorTypeKind)
        type->kind = TYPE_SCALABLE;
    return true;
}

bool type_from_llvm(LLVMTypeRef llvm, Type *type) {
    return LLVMGetTypeKind(llvm) != LLVMScalableVectorTypeKind &&
           type_or_scalable_from_llvm(llvm, type);
}

LLVMTypeRef type_to_llvm(LLVMContextRef context, Type type) {
    LLVMTypeRef lane = type.kind != TYPE_FLOAT ? LLVMIntTypeInContext(context, type.bits)
                       : type.bits == 16       ? LLVMHalfTypeInContext(context)
                       : type.bits == 32       ? LLVMFloatTypeInContext(context)
                                               : LLVMDoubleTypeInContext(context);
    return type_is_scalable(type) ? LLVMScalableVectorType(lane, type.lanes)
           : type.lanes           ? LLVMVectorType(lane, type.lanes)
                                  : lane;
}

static unsigned intrinsic_of(Op op) {
    static unsigned ids[OP_COUNT];
    static gsize is_ready;
    if (g_once_init_enter(&is_ready)) {
        for (Op each = 0; each < OP_COUNT; each++) {
            g_autofree char *name = g_strconcat("llvm.", OPS[each].text, NULL);
            ids[each] =
                op_has(each, TRAIT_INTRINSIC) ? LLVMLookupIntrinsicID(name, strlen(name)) : 0;
        }
        g_once_init_leave(&is_ready, 1);
    }
    return ids[op];
}

static Op op_of_call(LLVMValueRef call) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    const unsigned id =
        callee && LLVMGetNumOperandBundles(call) == 0 ? LLVMGetIntrinsicID(callee) : 0;
    for (Op op = OP_ADD; id && op <= OP_FSHL; op++)
        if (intrinsic_of(op) == id)
            return op;
    return OP_NONE;
}

static Op op_of(LLVMValueRef instruction) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    if (opcode == LLVMICmp)
        return (Op)(OP_EQ + (LLVMGetICmpPredicate(instruction) - LLVMIntEQ));
    if (opcode == LLVMFCmp)
        return (Op)(OP_FFALSE + (int)LLVMGetFCmpPredicate(instruction));
    if (opcode == LLVMCall)
        return op_of_call(instruction);
    if (opcode == LLVMLoad || opcode == LLVMStore || opcode == LLVMGetElementPtr ||
        opcode == LLVMPHI || opcode == LLVMShuffleVector)
        return OP_NONE;
    for (Op op = OP_ADD; op <= OP_FREEZE; op++)
        if (OPCODES[op] == opcode)
            return op;
    return OP_NONE;
}

bool decode_instruction(LLVMValueRef instruction, Decoded *decoded) {
    const Op op = op_of(instruction);
    if (op == OP_NONE)
        return false;
    *decoded = (Decoded){.op = op};
    for (uint8_t i = 0; i < OPS[op].arity; i++)
        decoded->operands[i] = LLVMGetOperand(instruction, i);
    if (op_has(op, TRAIT_READS_FLOATS)) {
        decoded->flags = value_flags(fast_math_of(instruction)) & OPS[op].flags;
        return true;
    }
    if (op_has(op, TRAIT_INTRINSIC)) {
        if (OPS[op].flags && !LLVMIsNull(LLVMGetOperand(instruction, 1)))
            decoded->flags = OPS[op].flags;
        return true;
    }
    for (uint32_t i = 0; i < G_N_ELEMENTS(FLAG_ACCESS); i++)
        if (OPS[op].flags >> i & 1 && FLAG_ACCESS[i].get(instruction))
            decoded->flags |= (uint16_t)(1U << i);
    return true;
}

static LLVMValueRef flag_operand(LLVMTypeRef any_type, uint16_t flags) {
    return LLVMConstInt(LLVMInt1TypeInContext(LLVMGetTypeContext(any_type)), flags != 0, false);
}

LLVMFastMathFlags fast_math_of(LLVMValueRef instruction) {
    return LLVMCanValueUseFastMathFlags(instruction) ? LLVMGetFastMathFlags(instruction) : 0;
}

uint16_t value_flags(LLVMFastMathFlags flags) {
    return (uint16_t)((flags & LLVMFastMathNoNaNs ? FLAG_NNAN : 0) |
                      (flags & LLVMFastMathNoInfs ? FLAG_NINF : 0) |
                      (flags & LLVMFastMathNoSignedZeros ? FLAG_NSZ : 0));
}

void set_flags(LLVMValueRef instruction, Op op, uint16_t flags) {
    if (op_has(op, TRAIT_READS_FLOATS)) {
        LLVMSetFastMathFlags(instruction, (flags & FLAG_NNAN ? LLVMFastMathNoNaNs : 0U) |
                                              (flags & FLAG_NINF ? LLVMFastMathNoInfs : 0U));
        return;
    }
    if (op_has(op, TRAIT_INTRINSIC)) {
        if (OPS[op].flags)
            LLVMSetOperand(instruction, 1, flag_operand(LLVMTypeOf(instruction), flags));
        return;
    }
    for (uint32_t i = 0; i < G_N_ELEMENTS(FLAG_ACCESS); i++)
        if (OPS[op].flags >> i & 1)
            FLAG_ACCESS[i].set(instruction, flags >> i & 1);
}

static LLVMValueRef build_plain(LLVMBuilderRef builder, Op op, LLVMTypeRef type,
                                LLVMValueRef *operands) {
    switch (OPS[op].shape) {
    case SHAPE_COMPARE:
        if (op_is_fcmp(op))
            return LLVMBuildFCmp(builder, (LLVMRealPredicate)(op - OP_FFALSE), operands[0],
                                 operands[1], "");
        return LLVMBuildICmp(builder, (LLVMIntPredicate)(LLVMIntEQ + (op - OP_EQ)), operands[0],
                             operands[1], "");
    case SHAPE_SELECT:
        return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
    case SHAPE_CAST:
        return LLVMBuildCast(builder, OPCODES[op], operands[0], type, "");
    default:
        return op == OP_FREEZE ? LLVMBuildFreeze(builder, operands[0], "")
                               : LLVMBuildBinOp(builder, OPCODES[op], operands[0], operands[1], "");
    }
}

static LLVMValueRef as_kind(LLVMBuilderRef builder, LLVMValueRef value, bool is_float) {
    Type type = {0};
    type_from_llvm(type_of_lane(LLVMTypeOf(value)), &type);
    LLVMTypeRef lane =
        type_to_llvm(LLVMGetTypeContext(LLVMTypeOf(value)), is_float ? type_as_float(type) : type);
    return LLVMBuildBitCast(builder, value, type_with_lane(LLVMTypeOf(value), lane), "");
}

LLVMValueRef build_as_integers(LLVMBuilderRef builder, LLVMValueRef value) {
    return as_kind(builder, value, false);
}

LLVMValueRef build_intrinsic_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef *overloads,
                                  LLVMValueRef *arguments) {
    g_autofree char *full = g_strconcat("llvm.", name, NULL);
    const unsigned id = LLVMLookupIntrinsicID(full, strlen(full));
    size_t count = 0;
    while (overloads[count] && LLVMIntrinsicIsOverloaded(id))
        count++;
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder))), id, overloads,
        count);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments,
                          LLVMCountParams(callee), "");
}

static LLVMValueRef build_intrinsic(LLVMBuilderRef builder, LLVMModuleRef module, Op op,
                                    LLVMValueRef *operands) {
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module, intrinsic_of(op), &type, 1);
    LLVMValueRef arguments[] = {operands[0],
                                OPS[op].arity > 1 ? operands[1] : flag_operand(type, 0),
                                OPS[op].arity > 2 ? operands[2] : NULL};
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments,
                          LLVMCountParams(callee), "");
}

// A select takes its arms as they are, unless that would need a cast of one that is no constant.
static bool selects_floats(const LLVMValueRef *operands) {
    const bool is_float[] = {type_holds_floats(LLVMTypeOf(operands[1])),
                             type_holds_floats(LLVMTypeOf(operands[2]))};
    return (is_float[0] && (is_float[1] || LLVMIsConstant(operands[2]))) ||
           (is_float[1] && LLVMIsConstant(operands[1]));
}

LLVMValueRef build_operation(LLVMBuilderRef builder, LLVMModuleRef module, Op op, uint16_t flags,
                             LLVMTypeRef type, LLVMValueRef *operands) {
    LLVMValueRef cast[MAX_OPERANDS] = {operands[0]};
    for (uint8_t i = 0; i < OPS[op].arity && op != OP_FREEZE && op != OP_BITCAST; i++)
        cast[i] = as_kind(builder, operands[i],
                          op == OP_SELECT ? i > 0 && selects_floats(operands)
                                          : op_has(op, TRAIT_READS_FLOATS));
    LLVMValueRef value = op_has(op, TRAIT_INTRINSIC) ? build_intrinsic(builder, module, op, cast)
                                                     : build_plain(builder, op, type, cast);
    // The builder folds constants, and may hand an operand back.
    if (flags && LLVMIsAInstruction(value) && !LLVMGetFirstUse(value))
        set_flags(value, op, flags);
    return value;
}

// A scalable vector of equal lanes is a shuffle of an insertelement.
LLVMValueRef constant_lane(LLVMValueRef constant, unsigned lane) {
    if (!LLVMIsAConstantExpr(constant))
        return LLVMGetAggregateElement(constant, lane);
    LLVMValueRef first = LLVMGetOperand(constant, 0);
    return LLVMGetTypeKind(LLVMTypeOf(constant)) == LLVMScalableVectorTypeKind &&
                   LLVMGetConstOpcode(constant) == LLVMShuffleVector &&
                   LLVMIsAConstantExpr(first) && LLVMGetConstOpcode(first) == LLVMInsertElement &&
                   LLVMIsNull(LLVMGetOperand(first, 2))
               ? LLVMGetOperand(first, 1)
               : NULL;
}

bool constant_splat(LLVMValueRef value, uint64_t *bits) {
    Type type;
    if (!LLVMIsConstant(value) || !type_or_scalable_from_llvm(LLVMTypeOf(value), &type) ||
        type.bits > 64)
        return false;
    LLVMValueRef first = type.lanes ? constant_lane(value, 0) : value;
    size_t size = 0;
    const char *bytes =
        LLVMIsAConstantDataVector(value) ? LLVMGetRawDataValues(value, &size) : NULL;
    if (bytes && memcmp(bytes, bytes + type.bits / CHAR_BIT, size - type.bits / CHAR_BIT) != 0)
        return false;
    for (uint32_t lane = 1; lane < type.lanes && !bytes; lane++)
        if (constant_lane(value, lane) != first)
            return false;
    if (first && LLVMIsAConstantFP(first))
        first = LLVMConstBitCast(
            first, LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), type.bits));
    if (!first || !LLVMIsAConstantInt(first))
        return false;
    *bits = LLVMConstIntGetZExtValue(first);
    return true;
}

LLVMValueRef build_constant(LLVMContextRef context, Type type, Bits value) {
    const uint64_t words[] = {(uint64_t)value, (uint64_t)(value >> 64)};
    LLVMValueRef lane =
        LLVMConstIntOfArbitraryPrecision(LLVMIntTypeInContext(context, type.bits), 2, words);
    if (type_is_scalable(type)) {
        LLVMValueRef poison = LLVMGetPoison(type_to_llvm(context, type));
        LLVMTypeRef index = LLVMInt32TypeInContext(context);
        LLVMValueRef first = LLVMConstNull(LLVMInt64TypeInContext(context));
        return LLVMConstShuffleVector(LLVMConstInsertElement(poison, lane, first), poison,
                                      LLVMConstNull(LLVMScalableVectorType(index, type.lanes)));
    }
    LLVMValueRef lanes[MAX_LANES];
    for (uint32_t i = 0; i < type.lanes; i++)
        lanes[i] = lane;
    return type.lanes ? LLVMConstVector(lanes, type.lanes) : lane;
}

LLVMValueRef function_next_instruction(Function *function, LLVMValueRef instruction) {
    if (instruction && LLVMGetNextInstruction(instruction))
        return LLVMGetNextInstruction(instruction);
    LLVMBasicBlockRef block = instruction
                                  ? LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction))
                                  : LLVMGetFirstBasicBlock(function);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}
