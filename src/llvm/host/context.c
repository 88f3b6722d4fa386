#include "llvm/host/context.h"

enum { MAX_COMPARE_DEPTH = 3, MAX_CONDITION_DEPTH = 6, MAX_CONDITION_USES = 4 };

static bool reaches_branch(LLVMValueRef value, uint32_t depth) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(type) != 1)
        return false;
    uint32_t seen = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && depth > 0 && seen++ < MAX_CONDITION_USES;
         use = LLVMGetNextUse(use))
        if (LLVMIsABranchInst(LLVMGetUser(use)) || reaches_branch(LLVMGetUser(use), depth - 1))
            return true;
    return false;
}

bool decides_branch(LLVMValueRef value) {
    return reaches_branch(value, MAX_CONDITION_DEPTH);
}

bool extends_shared_load(LLVMValueRef value) {
    LLVMValueRef load = LLVMIsASExtInst(value) || LLVMIsAZExtInst(value)
                            ? LLVMIsALoadInst(LLVMGetOperand(value, 0))
                            : NULL;
    return load && LLVMGetTypeKind(LLVMTypeOf(load)) == LLVMIntegerTypeKind &&
           count_direct_uses(load) + count_direct_uses(value) > 2;
}

// The same compare, perhaps turned around, among the operands of `value` and theirs.
static LLVMValueRef find_compare(const Viewer *viewer, LLVMValueRef value, Op op,
                                 const LLVMValueRef *operands, uint32_t depth) {
    Decoded decoded;
    if (!viewer_reaches_in_block(viewer, value) || !decode_instruction(value, &decoded))
        return NULL;
    const bool is_turned = decoded.operands[0] != operands[0];
    if (value != viewer->root && decoded.op == (is_turned ? OPS[op].swapped : op) &&
        !decoded.flags && decoded.operands[is_turned] == operands[0] &&
        decoded.operands[!is_turned] == operands[1])
        return value;
    LLVMValueRef found = NULL;
    for (uint8_t i = 0; !found && depth > 0 && i < OPS[decoded.op].arity; i++)
        found = find_compare(viewer, decoded.operands[i], op, operands, depth - 1);
    return found;
}

LLVMValueRef find_own_compare(const Viewer *viewer, const Record *record,
                              const LLVMValueRef *operands) {
    const Op op = record_plain_op(record);
    return op >= OP_EQ && op <= OP_SLE && record->spelling == record->meaning
               ? find_compare(viewer, viewer->root, op, operands, MAX_COMPARE_DEPTH)
               : NULL;
}
