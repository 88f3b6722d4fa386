// A mutation is made blindly, and tried again until LLVM's verifier accepts the result.
#include "support/specimen.h"

#include <glib.h>
#include <llvm-c/Analysis.h>

typedef struct {
    Random *random;
    LLVMBuilderRef builder;
    GPtrArray *instructions;
    LLVMValueRef at; // the one to change
} Site;

static LLVMValueRef any_instruction(const Site *site) {
    return site->instructions->pdata[random_below(site->random, site->instructions->len)];
}

// NULL if none turns up.
static LLVMValueRef another_like(const Site *site, LLVMValueRef value) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(site->at));
    for (int tries = 0; tries < 20; tries++) {
        LLVMValueRef other =
            random_below(site->random, 8)
                ? any_instruction(site)
                : LLVMGetParam(function, random_below(site->random, PARAMETER_COUNT));
        if (other != value && LLVMTypeOf(other) == LLVMTypeOf(value))
            return other;
    }
    return NULL;
}

// NULL unless the operand that is drawn is a number or a pointer that may be any.
static LLVMValueRef any_operand(const Site *site, unsigned *position) {
    const unsigned count = LLVMIsACallInst(site->at)     ? MIN(LLVMGetNumArgOperands(site->at), 3)
                           : LLVMIsAAllocaInst(site->at) ? 0
                                                         : (unsigned)LLVMGetNumOperands(site->at);
    *position = random_below(site->random, count);
    LLVMValueRef operand = count ? LLVMGetOperand(site->at, *position) : NULL;
    return operand && !LLVMValueIsBasicBlock(operand) ? operand : NULL;
}

static void replace(LLVMValueRef instruction, LLVMValueRef value) {
    LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

static bool change_constant(const Site *site) {
    unsigned position = 0;
    LLVMValueRef old = any_operand(site, &position);
    if (!old || !LLVMIsAConstantInt(old))
        return false;
    LLVMTypeRef type = LLVMTypeOf(old);
    const uint64_t step = random_below(site->random, 2) ? 1 : UINT64_MAX;
    LLVMSetOperand(site->at, position,
                   random_below(site->random, 8) ? LLVMConstAdd(old, LLVMConstInt(type, step, true))
                   : step == 1                   ? LLVMGetUndef(type)
                                                 : LLVMGetPoison(type));
    return true;
}

static bool change_operand(const Site *site) {
    unsigned position = 0;
    LLVMValueRef old = any_operand(site, &position);
    LLVMValueRef other = old ? another_like(site, old) : NULL;
    if (other)
        LLVMSetOperand(site->at, position, other);
    return other;
}

static bool freeze_operand(const Site *site) {
    unsigned position = 0;
    LLVMValueRef old = any_operand(site, &position);
    if (old)
        LLVMSetOperand(site->at, position, LLVMBuildFreeze(site->builder, old, ""));
    return old;
}

static bool change_flag(const Site *site) {
    LLVMValueRef at = site->at;
    switch (LLVMGetInstructionOpcode(at)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMTrunc:
        if (random_below(site->random, 2))
            LLVMSetNSW(at, !LLVMGetNSW(at));
        else
            LLVMSetNUW(at, !LLVMGetNUW(at));
        return true;
    case LLVMUDiv:
    case LLVMLShr:
    case LLVMAShr:
        LLVMSetExact(at, !LLVMGetExact(at));
        return true;
    case LLVMOr:
        LLVMSetIsDisjoint(at, !LLVMGetIsDisjoint(at));
        return true;
    case LLVMZExt:
        LLVMSetNNeg(at, !LLVMGetNNeg(at));
        return true;
    case LLVMICmp:
        LLVMSetICmpSameSign(at, !LLVMGetICmpSameSign(at));
        return true;
    case LLVMGetElementPtr:
        LLVMGEPSetNoWrapFlags(at, LLVMIsInBounds(at) ? 0 : LLVMGEPFlagInBounds);
        return true;
    case LLVMCall:
        LLVMSetTailCall(at, !LLVMIsTailCall(at));
        return true;
    default:
        return false;
    }
}

static bool is_access(LLVMValueRef instruction) {
    return LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
}

static bool change_alignment(const Site *site) {
    if (!is_access(site->at) && !LLVMIsAAllocaInst(site->at))
        return false;
    LLVMSetAlignment(site->at, LLVMGetAlignment(site->at) == 1 ? 2 : 1);
    return true;
}

static bool change_tag(const Site *site) {
    const unsigned kind = LLVMGetMDKindIDInContext(LLVMGetValueContext(site->at), "tbaa", 4);
    LLVMValueRef tag = LLVMGetMetadata(any_instruction(site), kind);
    if (!is_access(site->at) || tag == LLVMGetMetadata(site->at, kind))
        return false;
    LLVMSetMetadata(site->at, kind, tag);
    return true;
}

static bool change_operation(const Site *site) {
    static const LLVMOpcode OPCODES[] = {LLVMAdd, LLVMSub, LLVMAnd, LLVMOr, LLVMXor, LLVMUDiv};
    if (!LLVMIsAICmpInst(site->at) && !LLVMIsABinaryOperator(site->at))
        return false;
    LLVMValueRef left = LLVMGetOperand(site->at, 0);
    LLVMValueRef right = LLVMGetOperand(site->at, 1);
    replace(site->at,
            LLVMIsAICmpInst(site->at)
                ? LLVMBuildICmp(site->builder,
                                LLVMIntEQ + random_below(site->random, LLVMIntSLE - LLVMIntEQ + 1),
                                left, right, "")
                : LLVMBuildBinOp(site->builder,
                                 OPCODES[random_below(site->random, G_N_ELEMENTS(OPCODES))], left,
                                 right, ""));
    return true;
}

static void exchange(LLVMValueRef one, unsigned position, LLVMValueRef other, unsigned its) {
    LLVMValueRef kept = LLVMGetOperand(one, position);
    LLVMSetOperand(one, position, LLVMGetOperand(other, its));
    LLVMSetOperand(other, its, kept);
}

// Also the arms of a select or a branch, and the values of a phi.
static bool swap_operands(const Site *site) {
    const unsigned first = LLVMIsASelectInst(site->at) || LLVMIsABranchInst(site->at);
    if (LLVMGetNumOperands(site->at) < (int)first + 2 + (LLVMIsACallInst(site->at) != NULL) ||
        LLVMTypeOf(LLVMGetOperand(site->at, first)) !=
            LLVMTypeOf(LLVMGetOperand(site->at, first + 1)))
        return false;
    exchange(site->at, first, site->at, first + 1);
    return true;
}

static bool swap_phis(const Site *site) {
    LLVMValueRef next = LLVMGetNextInstruction(site->at);
    if (!LLVMIsAPHINode(next) || LLVMTypeOf(next) != LLVMTypeOf(site->at))
        return false;
    const unsigned edge = random_below(site->random, LLVMCountIncoming(next));
    exchange(site->at, edge, next, edge);
    return true;
}

// Its users get one of its operands instead.
static bool delete_instruction(const Site *site) {
    unsigned position = 0;
    LLVMValueRef operand = any_operand(site, &position);
    if (LLVMIsATerminatorInst(site->at))
        return false;
    if (!LLVMGetFirstUse(site->at))
        LLVMInstructionEraseFromParent(site->at);
    else if (operand && operand != site->at && LLVMTypeOf(operand) == LLVMTypeOf(site->at))
        replace(site->at, operand);
    else
        return false;
    return true;
}

// False for a place that is no change. Half of the places are near.
static bool go_elsewhere(const Site *site) {
    guint index = 0;
    g_ptr_array_find(site->instructions, site->at, &index);
    index += random_below(site->random, 10) - 4;
    LLVMValueRef place = index < site->instructions->len && random_below(site->random, 2)
                             ? site->instructions->pdata[index]
                             : any_instruction(site);
    LLVMPositionBuilderBefore(site->builder, place);
    return place != site->at && place != LLVMGetNextInstruction(site->at) &&
           !LLVMIsATerminatorInst(site->at) && !LLVMIsAPHINode(site->at);
}

static bool move_instruction(const Site *site) {
    if (!go_elsewhere(site))
        return false;
    size_t length = 0;
    g_autofree char *name = g_strdup(LLVMGetValueName2(site->at, &length));
    LLVMInstructionRemoveFromParent(site->at);
    LLVMInsertIntoBuilderWithName(site->builder, site->at, name);
    return true;
}

static bool move_effect(const Site *site) {
    return (is_access(site->at) || LLVMIsACallInst(site->at)) && move_instruction(site);
}

static bool repeat_instruction(const Site *site) {
    if (!go_elsewhere(site))
        return false;
    LLVMInsertIntoBuilder(site->builder, LLVMInstructionClone(site->at));
    return true;
}

// A load takes the value that some other access has, as if nothing came between them.
static bool forward_value(const Site *site) {
    LLVMValueRef other = any_instruction(site);
    if (!LLVMIsALoadInst(site->at) || !is_access(other))
        return false;
    LLVMValueRef value = LLVMIsAStoreInst(other) ? LLVMGetOperand(other, 0) : other;
    if (value == site->at || LLVMTypeOf(value) != LLVMTypeOf(site->at))
        return false;
    replace(site->at, value);
    return true;
}

// A wrong invariant would do this.
static bool decide_compare(const Site *site) {
    if (!LLVMIsAICmpInst(site->at))
        return false;
    replace(site->at, LLVMConstInt(LLVMTypeOf(site->at), random_below(site->random, 2), false));
    return true;
}

static bool mutate(LLVMValueRef function, bool (*mutation)(const Site *), Random *random) {
    g_autoptr(GPtrArray) instructions = g_ptr_array_new();
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            g_ptr_array_add(instructions, at);
    Site site = {random, LLVMCreateBuilderInContext(LLVMGetValueContext(function)), instructions,
                 NULL};
    bool is_changed = false;
    for (int tries = 0; tries < 100 && !is_changed; tries++) {
        site.at = any_instruction(&site);
        LLVMPositionBuilderBefore(site.builder, site.at);
        is_changed = mutation(&site);
    }
    LLVMDisposeBuilder(site.builder);
    return is_changed && !LLVMVerifyFunction(function, LLVMReturnStatusAction);
}

LLVMModuleRef specimen_mutant(LLVMModuleRef module, const char *name, Random *random) {
    // The verifier refuses most moves, so they are drawn more often.
    static bool (*const MUTATIONS[])(const Site *) = {
        change_constant,    change_operand,   change_operand,     freeze_operand, change_flag,
        change_tag,         change_alignment, change_operation,   swap_operands,  swap_phis,
        delete_instruction, move_instruction, move_effect,        move_effect,    move_effect,
        move_effect,        move_effect,      repeat_instruction, forward_value,  forward_value,
        decide_compare};
    for (;;) {
        LLVMModuleRef mutant = LLVMCloneModule(module);
        if (mutate(LLVMGetNamedFunction(mutant, name),
                   MUTATIONS[random_below(random, G_N_ELEMENTS(MUTATIONS))], random))
            return mutant;
        LLVMDisposeModule(mutant);
    }
}
