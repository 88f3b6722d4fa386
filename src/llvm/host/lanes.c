#include "llvm/host/lanes.h"

#include "llvm/access.h"
#include "llvm/shuffle.h"

static LLVMValueRef load_lanes(LLVMBuilderRef builder, LLVMValueRef load, uint32_t first,
                               uint32_t count) {
    LLVMTypeRef lane = LLVMGetElementType(LLVMTypeOf(load));
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetTypeContext(lane));
    const uint32_t offset = first * LLVMGetIntTypeWidth(lane) / CHAR_BIT;
    LLVMValueRef index =
        LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(lane)), offset, false);
    LLVMValueRef pointer = LLVMGetOperand(load, 0);
    if (offset > 0)
        pointer = LLVMBuildInBoundsGEP2(builder, byte, pointer, &index, 1, "");
    LLVMValueRef part = LLVMBuildLoad2(builder, LLVMVectorType(lane, count), pointer, "");
    const uint32_t alignment = LLVMGetAlignment(load) | offset;
    LLVMSetAlignment(part, alignment & -alignment);
    return part;
}

// Reads just the load's bytes, in whole registers: the last overlaps the one before, and is moved
// down. LLVM would put it together from ever smaller pieces. The freeze keeps it from merging that
// move into the next shuffle, which would then need a table.
static LLVMValueRef build_padded_load(LLVMBuilderRef builder, LLVMValueRef load, uint32_t each,
                                      uint32_t part_count) {
    const uint32_t lanes = LLVMGetVectorSize(LLVMTypeOf(load));
    LLVMValueRef parts[MAX_LANES];
    LLVMPositionBuilderBefore(builder, load);
    for (uint32_t part = 0; part < part_count; part++) {
        const uint32_t first = MIN(part * each, lanes - each);
        parts[part] = build_slice(builder, load_lanes(builder, load, first, each),
                                  part * each - first, 1, each);
    }
    parts[part_count - 1] = LLVMBuildFreeze(builder, parts[part_count - 1], "");
    return build_concat(builder, parts, part_count);
}

// Two registers at a time. LLVM would merge whole shuffles into one that needs tables.
static LLVMValueRef build_alternate_lanes(LLVMBuilderRef builder, LLVMValueRef vector,
                                          uint32_t first, uint32_t each, uint32_t part_count) {
    LLVMValueRef parts[MAX_LANES];
    for (uint32_t part = 0; part < part_count; part++)
        parts[part] = build_slice(
            builder, build_slice(builder, vector, 2 * part * each, 1, 2 * each), first, 2, each);
    return build_concat(builder, parts, part_count);
}

// The same for one register, as the halves of wider lanes. Poison must not spread to a neighbour.
static LLVMValueRef build_halves_of_lanes(LLVMBuilderRef builder, LLVMValueRef vector,
                                          uint32_t first, Type type) {
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(vector));
    const Type wide = type_with_bits(type, 2U * type.bits);
    LLVMValueRef pairs = LLVMBuildBitCast(builder, LLVMBuildFreeze(builder, vector, ""),
                                          type_to_llvm(context, wide), "");
    if (first > 0)
        pairs = LLVMBuildLShr(builder, pairs, build_constant(context, wide, type.bits), "");
    return LLVMBuildTrunc(builder, pairs, type_to_llvm(context, type), "");
}

LLVMValueRef build_selected_slice(LLVMBuilderRef builder, LLVMValueRef vector, bool is_loaded,
                                  const FoldryInstruction *slice, uint32_t register_bits) {
    const Type type = type_vector(slice->type.lanes, slice->type.bits);
    const uint32_t lanes = LLVMGetVectorSize(LLVMTypeOf(vector));
    const uint32_t first = slice->first_lane;
    const uint32_t each =
        type.bits >= CHAR_BIT && register_bits % type.bits == 0 ? register_bits / type.bits : 0;
    const uint32_t part_count = each > 0 && type.lanes % each == 0 ? type.lanes / each : 0;
    if (is_loaded && first == 0 && slice->lane_step == 1 && type.lanes > lanes && lanes > each &&
        part_count > 0)
        return build_padded_load(builder, vector, each, part_count);
    const bool alternates = slice->lane_step == 2 && first < 2 && lanes == 2U * type.lanes &&
                            LLVMIsAShuffleVectorInst(vector);
    if (alternates && part_count > 0)
        return build_alternate_lanes(builder, vector, first, each, part_count);
    if (alternates && lanes == each && type.lanes > 1 &&
        LLVMByteOrder(layout_around(vector)) == LLVMLittleEndian)
        return build_halves_of_lanes(builder, vector, first, type);
    return build_slice(builder, vector, first, slice->lane_step, type.lanes);
}

// Each register of a group's first half meets the one at the same place in its second half. Dealt,
// the two become neighbours.
LLVMValueRef build_change_of_order(LLVMBuilderRef builder, LLVMValueRef vector,
                                   const FoldryInstruction *shuffle) {
    const uint32_t each = shuffle->first_lane;
    const uint32_t count = shuffle->type.lanes / each;
    const bool deals = shuffle->lane_step > 0;
    const uint32_t half = 1U << (ABS(shuffle->lane_step) - 1);
    LLVMValueRef registers[MAX_LANES];
    for (uint32_t pair = 0; pair < count / 2; pair++) {
        const uint32_t apart[] = {pair / half * 2 * half + pair % half,
                                  pair / half * 2 * half + pair % half + half};
        const uint32_t beside[] = {2 * pair, 2 * pair + 1};
        LLVMValueRef two[2];
        for (uint32_t i = 0; i < 2; i++)
            two[i] = build_slice(builder, vector, (deals ? apart : beside)[i] * each, 1, each);
        LLVMValueRef both = (deals ? build_concat : build_interleave)(builder, two, 2);
        for (uint32_t i = 0; i < 2; i++)
            registers[(deals ? beside : apart)[i]] =
                deals ? build_slice(builder, both, i, 2, each)
                      : build_slice(builder, both, i * each, 1, each);
    }
    return build_concat(builder, registers, count);
}
