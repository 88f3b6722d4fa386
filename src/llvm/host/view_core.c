// Core operations, and the chains of them that test for a set.
#include "llvm/host/view.h"

#include "ir/eval.h"
#include "ir/set.h"

#include <string.h>

enum { MAX_MATCHED_BITS = 64, BYTE_VALUES = 256, MAX_CHAIN = 64 };

bool viewer_reaches(const Viewer *viewer, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || g_hash_table_contains(viewer->spelled, value))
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

void view_core(const Viewer *viewer, LLVMValueRef value, FoldryView *view) {
    Type type;
    if (!type_from_llvm(LLVMTypeOf(value), &type) || type.bits > MAX_MATCHED_BITS)
        return;
    const bool is_float = type_holds_floats(LLVMTypeOf(value));
    if (is_float && viewer->flushes_denormals)
        return;
    view->type = to_foldry_type(type);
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

// ---- Sets

typedef struct {
    const Viewer *viewer;
    LLVMValueRef byte;
    uint32_t size;
    uint32_t tests; // the operations on the byte, each of which has a constant
    bool evaluates; // or only finds the shape, which rules most chains out
} Chain;

static bool is_link(const Chain *chain, LLVMValueRef value, Decoded *decoded) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    return viewer_reaches(chain->viewer, value) && (chain->size == 0 || !LLVMGetNextUse(use)) &&
           decode_instruction(value, decoded) &&
           (op_has(decoded->op, TRAIT_FOLDS) || decoded->op == OP_SELECT);
}

static bool has_constant_operand(const Decoded *decoded) {
    return OPS[decoded->op].arity == 2 && LLVMIsConstant(decoded->operands[1]);
}

// Gives the value for each value of the byte. Flags only add poison, and are left out. The first
// operand is never a constant, so the whole is poison when the byte is.
static bool tabulate(Chain *chain, LLVMValueRef value, uint8_t table[BYTE_VALUES]) {
    Type type;
    uint64_t constant = 0;
    if (!type_from_llvm(LLVMTypeOf(value), &type) || (type.bits != 1 && type.bits != 8))
        return false;
    if (constant_splat(value, &constant)) {
        memset(table, (int)constant, BYTE_VALUES);
        return true;
    }
    Decoded decoded;
    if (value == chain->byte || !is_link(chain, value, &decoded) ||
        (type.bits == 8 && !has_constant_operand(&decoded))) {
        for (uint32_t i = 0; i < BYTE_VALUES; i++)
            table[i] = (uint8_t)i;
        chain->byte = chain->byte ? chain->byte : value;
        return type.bits == 8 && chain->byte == value;
    }
    Type operand_type;
    uint8_t tables[3][BYTE_VALUES] = {0};
    const Term term = {.op = decoded.op, .type = type_lane(type), .arity = OPS[decoded.op].arity};
    if (++chain->size > MAX_CHAIN || LLVMIsConstant(decoded.operands[0]) ||
        !type_from_llvm(LLVMTypeOf(decoded.operands[0]), &operand_type) ||
        operand_type.lanes != type.lanes)
        return false;
    for (uint8_t i = 0; i < term.arity; i++)
        if (!tabulate(chain, decoded.operands[i], tables[i]))
            return false;
    chain->tests += operand_type.bits == 8;
    for (uint32_t i = 0; chain->evaluates && i < BYTE_VALUES; i++)
        table[i] =
            (uint8_t)eval_term(
                &term, operand_type.bits,
                (Lane[]){{.bits = tables[0][i]}, {.bits = tables[1][i]}, {.bits = tables[2][i]}})
                .bits;
    return true;
}

bool view_set(const Viewer *viewer, LLVMValueRef value, FoldryView *view) {
    Chain shape = {.viewer = viewer};
    Chain chain = {.viewer = viewer, .evaluates = true};
    uint8_t table[BYTE_VALUES];
    Type type;
    if (!type_from_llvm(LLVMTypeOf(value), &type) || type.bits != 1 ||
        !tabulate(&shape, value, table) || shape.tests < 2 || !tabulate(&chain, value, table) ||
        memchr(table + SET_LIMIT, 1, BYTE_VALUES - SET_LIMIT))
        return false;
    Bits members = 0;
    for (uint32_t i = 0; i < SET_LIMIT; i++)
        members |= (Bits)table[i] << i;
    view_core(viewer, value, view);
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(value));
    view->opcode = FOLDRY_OP_MEMBER;
    view->flags = 0;
    view->operands[0] = (FoldryValue)chain.byte;
    view->operands[1] =
        (FoldryValue)build_constant(context, type_with_bits(type, 64), (uint64_t)members);
    view->operands[2] =
        (FoldryValue)build_constant(context, type_with_bits(type, 64), members >> 64);
    view->operands[3] = (FoldryValue)build_constant(context, type_with_bits(type, 8), chain.tests);
    return true;
}
