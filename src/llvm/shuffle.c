#include "llvm/shuffle.h"

#include "llvm/scalable.h"

static const int32_t FIRST_LANES[MAX_LANES];

static LLVMValueRef build_plainly(LLVMBuilderRef builder, LLVMValueRef first, LLVMValueRef second,
                                  const int32_t *lanes, uint32_t count) {
    LLVMTypeRef index = LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(first)));
    LLVMValueRef mask[MAX_LANES];
    for (uint32_t i = 0; i < count; i++)
        mask[i] = lanes[i] == POISON_LANE ? LLVMGetPoison(index)
                                          : LLVMConstInt(index, (uint32_t)lanes[i], false);
    return LLVMBuildShuffleVector(builder, first,
                                  second ? second : LLVMGetPoison(LLVMTypeOf(first)),
                                  LLVMConstVector(mask, count), "");
}

// A splat stays plainly one, as only then is a multiplication by one lane selected.
LLVMValueRef build_shuffle(LLVMBuilderRef builder, LLVMValueRef first, LLVMValueRef second,
                           const int32_t *lanes, uint32_t count) {
    LLVMValueRef scalar = LLVMIsConstant(first) ? NULL : splat_scalar(first);
    return scalar && (!second || splat_scalar(second) == scalar)
               ? build_plainly(builder, LLVMGetOperand(first, 0), NULL, FIRST_LANES, count)
               : build_plainly(builder, first, second, lanes, count);
}

static bool is_concat(LLVMValueRef value) {
    bool is = LLVMIsAShuffleVectorInst(value) &&
              value_lane_count(value) == 2 * value_lane_count(LLVMGetOperand(value, 0));
    for (uint32_t i = 0, count = value_lane_count(value); is && i < count; i++)
        is = LLVMGetMaskValue(value, i) == (int)i;
    return is;
}

LLVMValueRef build_slice(LLVMBuilderRef builder, LLVMValueRef vector, uint32_t first, int32_t step,
                         uint32_t count) {
    const uint32_t length = value_lane_count(vector);
    const uint32_t half = length / 2;
    if (step == 1 && first == 0 && count == length)
        return vector;
    if (value_is_scalable(vector))
        return build_scalable_slice(builder, vector, first, (uint32_t)step, count);
    if (step == 1 && (first >= half || first + count <= half) && is_concat(vector))
        return build_slice(builder, LLVMGetOperand(vector, first >= half),
                           first >= half ? first - half : first, 1, count);
    int32_t lanes[MAX_LANES];
    for (uint32_t i = 0; i < count; i++) {
        const int32_t lane = (int32_t)first + step * (int32_t)i;
        lanes[i] = lane >= 0 && lane < (int32_t)length ? lane : POISON_LANE;
    }
    return build_shuffle(builder, vector, NULL, lanes, count);
}

// The two operands of a shuffle that hold `parts` end to end.
static void build_halves(LLVMBuilderRef builder, const LLVMValueRef *parts, uint32_t count,
                         LLVMValueRef halves[2]) {
    const uint32_t low_count = 1U << (g_bit_storage(count - 1) - 1);
    halves[0] = build_concat(builder, parts, low_count);
    halves[1] = build_slice(builder, build_concat(builder, parts + low_count, count - low_count), 0,
                            1, value_lane_count(halves[0]));
}

LLVMValueRef build_concat(LLVMBuilderRef builder, const LLVMValueRef *parts, uint32_t count) {
    if (count == 1)
        return parts[0];
    if (value_is_scalable(parts[0]))
        return build_scalable_concat(builder, parts, count);
    LLVMValueRef halves[2];
    build_halves(builder, parts, count, halves);
    int32_t lanes[MAX_LANES];
    const uint32_t total = count * value_lane_count(parts[0]);
    for (uint32_t i = 0; i < total; i++)
        lanes[i] = (int32_t)i;
    return build_shuffle(builder, halves[0], halves[1], lanes, total);
}

LLVMValueRef build_interleave(LLVMBuilderRef builder, const LLVMValueRef *fields, uint32_t count) {
    if (value_is_scalable(fields[0]))
        return build_scalable_interleave(builder, fields, count);
    LLVMValueRef halves[2];
    build_halves(builder, fields, count, halves);
    int32_t lanes[MAX_LANES];
    const uint32_t length = value_lane_count(fields[0]);
    for (uint32_t i = 0; i < count * length; i++)
        lanes[i] = (int32_t)(i % count * length + i / count);
    return build_shuffle(builder, halves[0], halves[1], lanes, count * length);
}

LLVMValueRef build_pairsum(LLVMBuilderRef builder, LLVMValueRef vector) {
    LLVMValueRef even = build_slice(builder, vector, 0, 2, value_lane_count(vector) / 2);
    return LLVMBuildAdd(builder, even,
                        build_slice(builder, vector, 1, 2, value_lane_count(vector) / 2), "");
}

LLVMValueRef build_splat_like(LLVMBuilderRef builder, LLVMValueRef scalar, LLVMTypeRef vector) {
    LLVMTypeRef index = LLVMInt32TypeInContext(LLVMGetTypeContext(vector));
    LLVMValueRef poison = LLVMGetPoison(type_with_lane(vector, LLVMTypeOf(scalar)));
    LLVMValueRef one = LLVMBuildInsertElement(builder, poison, scalar, LLVMConstNull(index), "");
    return LLVMBuildShuffleVector(builder, one, poison,
                                  LLVMConstNull(type_with_lane(vector, index)), "");
}

LLVMValueRef build_splat(LLVMBuilderRef builder, LLVMValueRef scalar, uint32_t count) {
    return build_splat_like(builder, scalar, LLVMVectorType(LLVMTypeOf(scalar), count));
}

LLVMValueRef splat_scalar(LLVMValueRef vector) {
    if (!type_is_vector(LLVMTypeOf(vector)))
        return NULL;
    LLVMValueRef scalar = LLVMIsConstant(vector) ? constant_lane(vector, 0) : NULL;
    LLVMValueRef one = LLVMIsAShuffleVectorInst(vector)
                           ? LLVMIsAInsertElementInst(LLVMGetOperand(vector, 0))
                           : NULL;
    if (one && LLVMIsNull(LLVMGetOperand(one, 2)))
        scalar = LLVMGetOperand(one, 1);
    for (uint32_t i = 0, count = value_lane_count(vector); scalar && i < count; i++)
        if (one ? LLVMGetMaskValue(vector, i) != 0 : constant_lane(vector, i) != scalar)
            return NULL;
    return scalar;
}
