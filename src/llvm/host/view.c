#include "llvm/host/view.h"

enum { MAX_MATCHED_BITS = 64 };

bool viewer_reaches(const Viewer *viewer, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) ||
        (g_hash_table_size(viewer->spelled) > 0 && g_hash_table_contains(viewer->spelled, value)))
        return false;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
    LLVMBasicBlockRef root_block = LLVMGetInstructionParent(viewer->root);
    return block == root_block || !viewer->loops ||
           loops_are_level(viewer->loops, block, root_block);
}

bool viewer_reaches_in_block(const Viewer *viewer, LLVMValueRef value) {
    return LLVMIsAInstruction(value) &&
           LLVMGetInstructionParent(value) == LLVMGetInstructionParent(viewer->root) &&
           viewer_reaches(viewer, value);
}

// An intrinsic such as NEON's umax is just another name for a core operation.
static bool decode_with_intrinsics(LLVMValueRef instruction, Decoded *decoded) {
    if (decode_instruction(instruction, decoded))
        return true;
    const Performer *performer = performer_of(instruction, 0);
    if (!performer || performer->record->has_words)
        return false;
    *decoded = (Decoded){.op = record_plain_op(performer->record)};
    for (uint8_t i = 0; i < performer->record->signature.arity; i++)
        decoded->operands[i] = LLVMGetOperand(instruction, i);
    return decoded->op != OP_NONE;
}

uint32_t count_direct_uses(LLVMValueRef value) {
    uint32_t count = 0;
    for (LLVMUseRef use = LLVMGetFirstUse(value); use && count < MAX_COUNTED_USES;
         use = LLVMGetNextUse(use))
        count++;
    return count;
}

// The back end does little with scalable vectors of other lengths.
bool viewer_sees(const Viewer *viewer, LLVMTypeRef llvm, Type *type) {
    return type_or_scalable_from_llvm(llvm, type) && type->bits <= MAX_MATCHED_BITS &&
           type_is_scalable(*type) == viewer->is_scalable &&
           (!viewer->is_scalable || (type->lanes > 1 && !(type->lanes & (type->lanes - 1))));
}

void view_core(const Viewer *viewer, LLVMValueRef value, FoldryView *view) {
    Type type;
    if (!viewer_sees(viewer, LLVMTypeOf(value), &type))
        return;
    const bool is_float = type_holds_floats(LLVMTypeOf(value));
    if (is_float && viewer->flushes_denormals)
        return;
    view->type = to_foldry_type(type);
    view->traits = viewer->is_scalable ? FOLDRY_TRAIT_SCALABLE : 0;
    if (constant_splat(value, &view->constant))
        view->opcode = FOLDRY_OP_CONSTANT;
    else if (LLVMIsUndef(value))
        view->opcode = FOLDRY_OP_UNDEF;
    Decoded decoded;
    // Rules were not measured on a select of floats.
    if (!LLVMIsAInstruction(value) || !decode_with_intrinsics(value, &decoded) ||
        (is_float && decoded.op != OP_FABS) || !viewer_reaches(viewer, value))
        return;
    view->opcode = decoded.op;
    view->flags = decoded.flags;
    for (uint8_t i = 0; i < OPS[decoded.op].arity; i++)
        view->operands[i] = (FoldryValue)decoded.operands[i];
    view->use_count = count_direct_uses(value);
}
