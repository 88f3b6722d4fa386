// A row has a scalar for each lane. It can be built if they are one value, or constants, or a row
// plus constants, or the same operation on rows:
//
//     {x, x + 1, x + 2, ...}             =>  splat(x) + <0, 1, 2, ...>
//     {x >> k, (x + 1) >> k, ...}        =>  (splat(x) + <0, 1, ...>) >> splat(k)
//
// A row is walked twice: without a builder to see whether it can be built, and then with one.
#include "llvm/host/ramps.h"

#include "llvm/shuffle.h"

enum { MIN_LANES = 8, MAX_STEPS = 12, MAX_ADDENDS = 256 };

typedef struct {
    const Chains *chains;
    LLVMBuilderRef builder; // or NULL
    uint32_t count;         // of lanes
    uint32_t steps_left;
} Ramp;

static bool is_uniform(const LLVMValueRef *row, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        if (row[i] != row[0])
            return false;
    return true;
}

static bool is_constant(const LLVMValueRef *row, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!LLVMIsAConstantInt(row[i]))
            return false;
    return true;
}

// A row whose lanes are alike stays a scalar until it meets another.
static LLVMValueRef as_vector(const Ramp *ramp, LLVMValueRef value) {
    if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind)
        return value;
    LLVMValueRef zero =
        LLVMConstNull(LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(value))));
    LLVMValueRef first = LLVMBuildInsertElement(
        ramp->builder, LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), ramp->count)), value, zero,
        "");
    return build_slice(ramp->builder, first, 0, 0, ramp->count);
}

static LLVMValueRef without_addends(LLVMValueRef value, uint64_t *sum) {
    for (uint32_t step = 0; step < MAX_ADDENDS; step++) {
        const LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
        if ((opcode != LLVMAdd && (opcode != LLVMOr || !LLVMGetIsDisjoint(value))) ||
            !LLVMIsAConstantInt(LLVMGetOperand(value, 1)) ||
            LLVMGetIntTypeWidth(LLVMTypeOf(value)) > 64)
            break;
        *sum += LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1));
        value = LLVMGetOperand(value, 0);
    }
    return value;
}

// No vector unit here divides. Another freeze may choose another value than the scalar one did. A
// trunc to an HVX predicate is miscompiled.
static bool may_be_widened(const Ramp *ramp, LLVMValueRef scalar) {
    const LLVMOpcode opcode = LLVMGetInstructionOpcode(scalar);
    return opcode != LLVMUDiv && opcode != LLVMSDiv && opcode != LLVMURem && opcode != LLVMSRem &&
           opcode != LLVMFreeze &&
           !(opcode == LLVMTrunc && ramp->chains->has_hvx &&
             LLVMGetIntTypeWidth(LLVMTypeOf(scalar)) == 1);
}

// These two return NULL if the row cannot be built. Without a builder they else return any value.
static LLVMValueRef build_row(Ramp *ramp, LLVMValueRef *row);

static LLVMValueRef build_same_operation(Ramp *ramp, const LLVMValueRef *row) {
    g_autofree Decoded *lanes = g_new0(Decoded, ramp->count);
    uint16_t flags = UINT16_MAX;
    for (uint32_t i = 0; i < ramp->count; i++) {
        if (!LLVMIsAInstruction(row[i]) || !decode_instruction(row[i], &lanes[i]) ||
            lanes[i].op != lanes[0].op)
            return NULL;
        flags &= lanes[i].flags;
    }
    if (!may_be_widened(ramp, row[0]))
        return NULL;
    LLVMValueRef operands[MAX_OPERANDS] = {0};
    g_autofree LLVMValueRef *column = g_new0(LLVMValueRef, ramp->count);
    const uint32_t arity = OPS[lanes[0].op].arity;
    bool are_scalars = true;
    for (uint32_t at = 0; at < arity; at++) {
        for (uint32_t i = 0; i < ramp->count; i++)
            column[i] = lanes[i].operands[at];
        operands[at] = build_row(ramp, column);
        if (!operands[at])
            return NULL;
        are_scalars &= LLVMGetTypeKind(LLVMTypeOf(operands[at])) != LLVMVectorTypeKind;
    }
    if (!ramp->builder)
        return row[0];
    for (uint32_t at = 0; !are_scalars && at < arity; at++)
        operands[at] = as_vector(ramp, operands[at]);
    LLVMTypeRef type = LLVMTypeOf(row[0]);
    return build_operation(ramp->builder, ramp->chains->rewriter->module, lanes[0].op, flags,
                           are_scalars ? type : LLVMVectorType(type, ramp->count), operands);
}

// trunc(x + c) is trunc(x) + c, which needs no wide lanes.
static LLVMValueRef narrowed_scalar(const Ramp *ramp, const LLVMValueRef *row, uint64_t *addends) {
    g_autofree uint64_t *own = g_new0(uint64_t, ramp->count);
    LLVMValueRef wide = NULL;
    for (uint32_t i = 0; i < ramp->count; i++) {
        LLVMValueRef next =
            LLVMIsATruncInst(row[i]) ? without_addends(LLVMGetOperand(row[i], 0), &own[i]) : NULL;
        if (!next || (wide && next != wide))
            return NULL;
        wide = next;
    }
    for (uint32_t i = 0; i < ramp->count; i++)
        addends[i] += own[i];
    return ramp->builder ? LLVMBuildTrunc(ramp->builder, wide, LLVMTypeOf(row[0]), "") : row[0];
}

static bool has_vector_type(const Ramp *ramp, const LLVMValueRef *row) {
    LLVMTypeRef type = LLVMTypeOf(row[0]);
    for (uint32_t i = 1; i < ramp->count; i++)
        if (LLVMTypeOf(row[i]) != type)
            return false;
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind &&
           (LLVMGetIntTypeWidth(type) == 1 || chains_lane_size(ramp->chains, type) > 0);
}

// It overwrites the row.
static LLVMValueRef build_row(Ramp *ramp, LLVMValueRef *row) {
    if (!has_vector_type(ramp, row))
        return NULL;
    if (is_uniform(row, ramp->count))
        return row[0];
    if (is_constant(row, ramp->count))
        return LLVMConstVector(row, ramp->count);
    if (ramp->steps_left == 0)
        return NULL;
    ramp->steps_left--;
    g_autofree uint64_t *addends = g_new0(uint64_t, ramp->count);
    for (uint32_t i = 0; i < ramp->count; i++)
        row[i] = without_addends(row[i], &addends[i]);
    LLVMValueRef value =
        is_uniform(row, ramp->count) ? row[0] : narrowed_scalar(ramp, row, addends);
    if (!value)
        value = build_same_operation(ramp, row);
    if (!value || !ramp->builder)
        return value;
    LLVMTypeRef type = LLVMTypeOf(row[0]);
    for (uint32_t i = 0; i < ramp->count; i++)
        row[i] =
            LLVMConstInt(type, addends[i] & UINT64_MAX >> (64 - LLVMGetIntTypeWidth(type)), false);
    LLVMValueRef constants = LLVMConstVector(row, ramp->count);
    return LLVMIsNull(constants)
               ? value
               : LLVMBuildAdd(ramp->builder, as_vector(ramp, value), constants, "");
}

static LLVMValueRef build_chain(const Chains *chains, LLVMBuilderRef builder, LLVMValueRef last) {
    LLVMValueRef row[MAX_LANES];
    if (!inserted_lanes(last, row))
        return NULL;
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(last));
    for (uint32_t i = 0; i < count; i++)
        if (!row[i])
            return NULL;
    if (count < MIN_LANES || is_uniform(row, count) || is_constant(row, count))
        return NULL;
    Ramp ramp = {chains, builder, count, MIN(count / 2, MAX_STEPS)};
    LLVMValueRef value = build_row(&ramp, row);
    return value && builder ? as_vector(&ramp, value) : value;
}

void join_ramps(const Chains *chains) {
    LLVMBuilderRef builder = chains->rewriter->builder;
    for (LLVMValueRef at = LLVMGetFirstInstruction(chains->block); at;
         at = LLVMGetNextInstruction(at)) {
        if (!build_chain(chains, NULL, at) || !chains_may_fire(chains, at))
            continue;
        LLVMPositionBuilderBefore(builder, at);
        chains_replace(chains, at, build_chain(chains, builder, at));
    }
}
