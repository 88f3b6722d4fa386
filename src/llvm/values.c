#include "llvm/values.h"

#include "llvm/access.h"
#include "llvm/machine.h"

GPtrArray *function_values(Function *function) {
    GPtrArray *values = g_ptr_array_new();
    for (LLVMValueRef at = LLVMGetFirstParam(function); at; at = LLVMGetNextParam(at))
        g_ptr_array_add(values, at);
    for (LLVMValueRef at = NULL; (at = function_next_instruction(function, at));)
        g_ptr_array_add(values, at);
    return values;
}

uint32_t function_value_count(Function *function) {
    g_autoptr(GPtrArray) values = function_values(function);
    return values->len;
}

void function_delete(Function *function) {
    LLVMDeleteFunction(function);
}

unsigned instruction_operand_count(LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction)
                                        : (unsigned)LLVMGetNumOperands(instruction);
}

static bool is_number(LLVMValueRef value) {
    Type type;
    return type_or_scalable_from_llvm(LLVMTypeOf(value), &type);
}

// A scalable splat is written as one.
static bool is_expression(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) && !constant_splat(value, &(uint64_t){0});
}

bool instruction_is_operation(LLVMValueRef value) {
    static const char *const INTRINSICS[] = {"bswap", "bitreverse", "fshl",     "fshr", "scmp",
                                             "ucmp",  "ushl.sat",   "sshl.sat", NULL};
    if (!LLVMIsAInstruction(value) || !is_number(value) || LLVMIsAFreezeInst(value))
        return false;
    for (unsigned i = 0; i < instruction_operand_count(value); i++)
        if (!is_number(LLVMGetOperand(value, i)) || is_expression(LLVMGetOperand(value, i)))
            return false;
    const char *name = intrinsic_called(value);
    Decoded decoded;
    // Of scalable vectors, only what treats all lanes alike is.
    if (value_is_scalable(value) ||
        (instruction_operand_count(value) > 0 && value_is_scalable(LLVMGetOperand(value, 0)))) {
        const Performer *performer = performer_in_parts(value, 0);
        return decode_instruction(value, &decoded) || g_strv_contains(INTRINSICS, name) ||
               (performer && performer->record->is_lanewise);
    }
    return decode_instruction(value, &decoded) || LLVMIsAShuffleVectorInst(value) ||
           LLVMIsAExtractElementInst(value) || LLVMIsAInsertElementInst(value) ||
           LLVMIsABitCastInst(value) || g_strv_contains(INTRINSICS, name) ||
           (g_str_has_prefix(name, "vector.reduce.") && !type_holds_floats(LLVMTypeOf(value))) ||
           performer_in_parts(value, 0) || is_predicate_cast(value);
}

bool instruction_has_no_effect(LLVMValueRef instruction) {
    Access access;
    return access_decode(instruction, &access)
               ? !access.writes && access_is_simple(&access)
               : instruction_is_operation(instruction) || LLVMIsAFreezeInst(instruction) ||
                     is_gep(instruction) || LLVMIsACastInst(instruction) ||
                     LLVMIsABinaryOperator(instruction);
}

void instruction_erase_with_operands(LLVMValueRef instruction) {
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    for (g_ptr_array_add(unused, instruction); unused->len > 0;) {
        LLVMValueRef next = g_ptr_array_steal_index(unused, unused->len - 1);
        g_autoptr(GPtrArray) operands = g_ptr_array_new();
        for (unsigned i = 0; i < instruction_operand_count(next); i++)
            if (!g_ptr_array_find(operands, LLVMGetOperand(next, i), NULL))
                g_ptr_array_add(operands, LLVMGetOperand(next, i));
        LLVMInstructionEraseFromParent(next);
        for (guint i = 0; i < operands->len; i++) {
            LLVMValueRef operand = operands->pdata[i];
            if (LLVMIsAInstruction(operand) && !LLVMGetFirstUse(operand) &&
                instruction_has_no_effect(operand))
                g_ptr_array_add(unused, operand);
        }
    }
}
