#include "llvm/constant.h"

#include <llvm-c/Target.h>

static bool has_whole_bytes(LLVMTypeRef llvm, Type *type) {
    return type_from_llvm(llvm, type) && !type_holds_floats(llvm) && type->bits % CHAR_BIT == 0 &&
           type->bits <= 64;
}

bool constant_byte(LLVMValueRef constant, uint32_t offset, uint8_t *byte) {
    Type type;
    if (!has_whole_bytes(LLVMTypeOf(constant), &type))
        return false;
    const uint32_t size = type.bits / CHAR_BIT;
    LLVMValueRef lane = type.lanes ? LLVMGetAggregateElement(constant, offset / size) : constant;
    *byte = lane && LLVMIsAConstantInt(lane)
                ? (uint8_t)(LLVMConstIntGetZExtValue(lane) >> offset % size * CHAR_BIT)
                : 0;
    return lane && (LLVMIsAConstantInt(lane) || LLVMIsUndef(lane));
}

LLVMValueRef constant_of_bytes(LLVMTypeRef type, const uint8_t *bytes) {
    LLVMTypeRef lane = LLVMGetElementType(type);
    const uint32_t size = LLVMGetIntTypeWidth(lane) / CHAR_BIT;
    LLVMValueRef lanes[MAX_LANES];
    for (uint32_t i = 0; i < LLVMGetVectorSize(type); i++) {
        uint64_t value = 0;
        for (uint32_t k = size; k-- > 0;)
            value = value << CHAR_BIT | bytes[i * size + k];
        lanes[i] = LLVMConstInt(lane, value, false);
    }
    return LLVMConstVector(lanes, LLVMGetVectorSize(type));
}

LLVMValueRef constant_regrouped(LLVMModuleRef module, LLVMValueRef value, LLVMTypeRef type) {
    Type lanes;
    if (!LLVMIsAConstantDataVector(value) || !has_whole_bytes(type, &lanes) || lanes.lanes == 0 ||
        LLVMByteOrder(LLVMGetModuleDataLayout(module)) != LLVMLittleEndian)
        return NULL;
    uint8_t bytes[MAX_LANES * sizeof(uint64_t)] = {0};
    for (uint32_t i = 0; i < (uint32_t)lanes.lanes * lanes.bits / CHAR_BIT; i++)
        if (!constant_byte(value, i, &bytes[i]))
            return NULL;
    return constant_of_bytes(type, bytes);
}
