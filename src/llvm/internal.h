// What the files of this folder share.
#pragma once

#include "llvm/module.h"

#include <llvm-c/Core.h>

struct Module {
    LLVMContextRef context;
    LLVMModuleRef module;
    char *label;
    bool was_text;
};

// Copies and frees one of LLVM's strings.
char *take_message(char *message);

// False for anything but integers and fixed vectors of them, within the term IR's limits.
bool type_from_llvm(LLVMTypeRef llvm, Type *type);
LLVMTypeRef type_to_llvm(LLVMContextRef context, Type type);

// An instruction that is one core operation on each lane.
typedef struct {
    Op op;
    uint16_t flags;
    LLVMValueRef operands[MAX_OPERANDS];
} Decoded;

// Looks at the opcode alone: the types may be any.
bool decode_instruction(LLVMValueRef instruction, Decoded *decoded);
// None for an instruction that cannot have any.
LLVMFastMathFlags fast_math_of(LLVMValueRef instruction);
// Leaves the instruction with exactly these flags.
void set_flags(LLVMValueRef instruction, Op op, uint16_t flags);
LLVMValueRef build_operation(LLVMBuilderRef builder, LLVMModuleRef module, Op op, uint16_t flags,
                             LLVMTypeRef type, LLVMValueRef *operands);
LLVMValueRef build_constant(LLVMContextRef context, Type type, Bits value);

// Builds a term that has no machine instructions left. `inputs` is indexed by position.
LLVMValueRef build_term(LLVMBuilderRef builder, LLVMModuleRef module, const Target *target,
                        const Graph *graph, TermId root, const LLVMValueRef *inputs);

LLVMAttributeRef function_attribute(LLVMValueRef function, LLVMAttributeIndex index,
                                    const char *name);
// The value of one such as "target-features", or NULL.
char *function_text_attribute(LLVMValueRef function, const char *name);
unsigned attribute_kind(const char *name);
