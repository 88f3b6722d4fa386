// The values of a function by number: its parameters, and then its instructions.
#pragma once

#include "llvm/module.h"

#define NO_VALUE UINT32_MAX

GPtrArray *function_values(Function *function);
uint32_t function_value_count(Function *function);
void function_delete(Function *function);

// Without the callee of a call.
unsigned instruction_operand_count(struct LLVMOpaqueValue *instruction);
// Whether it makes a number of numbers, as a search can. A freeze does not: two may differ.
bool instruction_is_operation(struct LLVMOpaqueValue *value);
// Whether nothing but its result would be missed.
bool instruction_has_no_effect(struct LLVMOpaqueValue *instruction);
// Deletes the instruction, and then whatever only made its operands.
void instruction_erase_with_operands(struct LLVMOpaqueValue *instruction);
