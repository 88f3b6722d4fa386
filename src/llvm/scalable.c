#include "llvm/scalable.h"

#include "llvm/access.h"

#include <string.h>

enum { MAX_FIELDS = 8 };

static LLVMTypeRef with_lane_count(LLVMValueRef vector, uint32_t count) {
    return LLVMScalableVectorType(type_of_lane(LLVMTypeOf(vector)), count);
}

static LLVMValueRef lane_number(LLVMValueRef vector, uint32_t lane) {
    return LLVMConstInt(LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(vector))), lane,
                        false);
}

// NULL unless the run lies within one part that was inserted. `*first` then counts from that.
static LLVMValueRef inserted_part(LLVMValueRef vector, uint32_t *first, uint32_t count) {
    for (; g_str_equal(intrinsic_called(vector), "vector.insert");
         vector = LLVMGetOperand(vector, 0)) {
        LLVMValueRef part = LLVMGetOperand(vector, 1);
        const uint64_t start = LLVMConstIntGetZExtValue(LLVMGetOperand(vector, 2));
        const uint64_t end = start + value_lane_count(part);
        if (!value_is_scalable(part))
            return NULL;
        if (*first + count <= start || *first >= end)
            continue;
        if (*first < start || *first + count > end || start % count)
            return NULL;
        *first -= (uint32_t)start;
        return part;
    }
    return NULL;
}

static LLVMValueRef build_run(LLVMBuilderRef builder, LLVMValueRef vector, uint32_t first,
                              uint32_t count) {
    g_assert(first % count == 0 && first + count <= value_lane_count(vector));
    LLVMValueRef part = inserted_part(vector, &first, count);
    if (part)
        return count == value_lane_count(part) ? part : build_run(builder, part, first, count);
    return build_intrinsic_call(
        builder, "vector.extract",
        (LLVMTypeRef[]){with_lane_count(vector, count), LLVMTypeOf(vector), NULL},
        (LLVMValueRef[]){vector, lane_number(vector, first)});
}

LLVMValueRef build_scalable_slice(LLVMBuilderRef builder, LLVMValueRef vector, uint32_t first,
                                  uint32_t step, uint32_t count) {
    uint64_t bits = 0;
    Type type;
    if (constant_splat(vector, &bits) && !type_holds_floats(LLVMTypeOf(vector)) &&
        type_or_scalable_from_llvm(with_lane_count(vector, count), &type))
        return build_constant(LLVMGetTypeContext(LLVMTypeOf(vector)), type, bits);
    if (step == 1)
        return build_run(builder, vector, first, count);
    g_assert(step <= MAX_FIELDS && first < step && step * count == value_lane_count(vector));
    g_autofree char *name = g_strdup_printf("vector.deinterleave%u", step);
    LLVMValueRef fields =
        build_intrinsic_call(builder, name, (LLVMTypeRef[]){LLVMTypeOf(vector), NULL}, &vector);
    return LLVMBuildExtractValue(builder, fields, first, "");
}

LLVMValueRef build_scalable_concat(LLVMBuilderRef builder, const LLVMValueRef *parts,
                                   uint32_t count) {
    const uint32_t each = value_lane_count(parts[0]);
    LLVMTypeRef types[] = {with_lane_count(parts[0], count * each), LLVMTypeOf(parts[0]), NULL};
    LLVMValueRef whole = LLVMGetPoison(types[0]);
    for (uint32_t i = 0; i < count; i++)
        whole =
            build_intrinsic_call(builder, "vector.insert", types,
                                 (LLVMValueRef[]){whole, parts[i], lane_number(whole, i * each)});
    return whole;
}

LLVMValueRef build_scalable_interleave(LLVMBuilderRef builder, const LLVMValueRef *fields,
                                       uint32_t count) {
    g_assert(count <= MAX_FIELDS);
    g_autofree char *name = g_strdup_printf("vector.interleave%u", count);
    LLVMValueRef arguments[MAX_FIELDS];
    memcpy((void *)arguments, (const void *)fields, count * sizeof *fields);
    return build_intrinsic_call(
        builder, name,
        (LLVMTypeRef[]){with_lane_count(fields[0], count * value_lane_count(fields[0])), NULL},
        arguments);
}

bool moves_scalable_lanes(LLVMValueRef value) {
    const char *name = intrinsic_called(value);
    return (g_str_equal(name, "vector.insert") || g_str_equal(name, "vector.extract") ||
            g_pattern_match_simple("vector.*interleave?", name)) &&
           LLVMGetNumArgOperands(value) <= MAX_OPERANDS;
}
