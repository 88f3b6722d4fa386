#include "llvm/host/trace.h"

#include "llvm/access.h"
#include "llvm/host/meanings.h"
#include "llvm/shuffle.h"

static Type type_of(LLVMValueRef value) {
    Type type = {0};
    return type_from_llvm(LLVMTypeOf(value), &type) && !type_holds_floats(LLVMTypeOf(value))
               ? type
               : (Type){0};
}

uint32_t lane_size_of(LLVMValueRef value) {
    const Type type = type_of(value);
    if (type.bits == 1)
        return type.lanes > 0;
    return type.bits >= CHAR_BIT && type.bits <= 64 && !(type.bits & (type.bits - 1))
               ? type.bits / CHAR_BIT
               : 0;
}

uint32_t byte_count_of(LLVMValueRef value) {
    return lane_size_of(value) * type_lane_count(type_of(value));
}

static bool has_real_bytes(LLVMValueRef value) {
    return lane_size_of(value) > 0 && type_of(value).bits > 1;
}

static LLVMValueRef meaning_of(const Tracer *tracer, LLVMValueRef call) {
    gpointer meaning = NULL;
    if (!g_hash_table_lookup_extended(tracer->meanings, call, NULL, &meaning)) {
        meaning =
            build_meaning(tracer->rewriter, call, LLVMGetInstructionParent(call) == tracer->block);
        g_hash_table_insert(tracer->meanings, call, meaning);
    }
    return meaning;
}

// A truncation of what has been loaded takes a field of each group. Any other is arithmetic.
static bool truncates_load(const Tracer *tracer, LLVMValueRef wide) {
    if (!g_hash_table_contains(tracer->loaded, wide)) {
        const Byte first = trace_byte(tracer, (Byte){wide, 0});
        const bool is_loaded = first.value && LLVMIsALoadInst(first.value) &&
                               lane_size_of(first.value) != lane_size_of(wide);
        g_hash_table_insert(tracer->loaded, wide, is_loaded ? wide : NULL);
    }
    return g_hash_table_lookup(tracer->loaded, wide);
}

static bool step_through_shuffle(Byte *byte, uint32_t size) {
    LLVMValueRef shuffle = byte->value;
    const uint32_t count = LLVMGetVectorSize(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
    const int lane = LLVMGetMaskValue(shuffle, byte->offset / size);
    if (!byte_count_of(LLVMGetOperand(shuffle, 0)))
        return false;
    *byte = lane < 0 ? (Byte){0}
                     : (Byte){LLVMGetOperand(shuffle, (uint32_t)lane / count),
                              (uint32_t)lane % count * size + byte->offset % size};
    return true;
}

static bool step_through_call(const Tracer *tracer, Byte *byte) {
    LLVMValueRef call = byte->value;
    if (g_str_equal(intrinsic_called(call), "hexagon.S2.vsplatrb")) {
        *byte = (Byte){LLVMGetOperand(call, 0), 0};
        return true;
    }
    LLVMValueRef meaning = meaning_of(tracer, call);
    byte->value = meaning ? meaning : call;
    return meaning;
}

static bool step(const Tracer *tracer, Byte *byte) {
    LLVMValueRef value = byte->value;
    const uint32_t size = LLVMIsAInstruction(value) ? lane_size_of(value) : 0;
    if (size == 0)
        return false;
    if (LLVMIsAShuffleVectorInst(value))
        return step_through_shuffle(byte, size);
    if (LLVMIsACallInst(value))
        return step_through_call(tracer, byte);
    const uint32_t lane = byte->offset / size;
    LLVMValueRef first = LLVMGetNumOperands(value) > 0 ? LLVMGetOperand(value, 0) : NULL;
    if (LLVMIsASelectInst(value) && type_of(first).lanes && LLVMIsAConstantVector(first) &&
        mask_is_defined(first))
        byte->value =
            LLVMGetOperand(value, LLVMIsNull(LLVMGetAggregateElement(first, lane)) ? 2 : 1);
    else if (LLVMIsAInsertElementInst(value) && has_real_bytes(value) && LLVMIsUndef(first) &&
             LLVMIsNull(LLVMGetOperand(value, 2)))
        *byte = lane ? (Byte){first, byte->offset} : (Byte){LLVMGetOperand(value, 1), byte->offset};
    else if (LLVMIsABitCastInst(value) && has_real_bytes(value) && has_real_bytes(first))
        byte->value = first;
    else if (LLVMIsATruncInst(value) && has_real_bytes(value) && has_real_bytes(first) &&
             (type_of(value).lanes == 0 || truncates_load(tracer, first)))
        *byte = (Byte){first, lane * lane_size_of(first) + byte->offset % size};
    else
        return false;
    return true;
}

bool is_traced(const Tracer *tracer, LLVMValueRef value) {
    return step(tracer, &(Byte){value, 0});
}

Byte trace_byte(const Tracer *tracer, Byte byte) {
    while (byte.value && step(tracer, &byte))
        continue;
    return byte;
}
