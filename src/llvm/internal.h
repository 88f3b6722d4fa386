// What the files of this folder share.
#pragma once

#include "llvm/attributes.h"
#include "llvm/module.h"
#include "llvm/owned.h"

#include <llvm-c/Core.h>

// False for anything but integers, floats and fixed vectors of them, within the term IR's limits.
// A float is given as its bits.
bool type_from_llvm(LLVMTypeRef llvm, Type *type);
// The same, but it takes a scalable vector too.
bool type_or_scalable_from_llvm(LLVMTypeRef llvm, Type *type);
LLVMTypeRef type_to_llvm(LLVMContextRef context, Type type);
// A type that is no vector is its own.
LLVMTypeRef type_of_lane(LLVMTypeRef llvm);
bool type_holds_floats(LLVMTypeRef llvm);

// The same shape, with lanes of that type.
LLVMTypeRef type_with_lane(LLVMTypeRef llvm, LLVMTypeRef lane);

// Whether it is a scalable vector, or an aggregate of them.
bool holds_scalable(LLVMTypeRef type);
// Fixed or scalable.
static inline bool type_is_vector(LLVMTypeRef llvm) {
    return type_of_lane(llvm) != llvm;
}

static inline bool value_is_scalable(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMScalableVectorTypeKind;
}

// Of a scalable vector, for each vscale.
static inline uint32_t value_lane_count(LLVMValueRef vector) {
    return LLVMGetVectorSize(LLVMTypeOf(vector));
}

static inline Type type_as_float(Type type) {
    return (Type){TYPE_FLOAT, type.bits, type.lanes};
}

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
// Those of them that say what a value is.
uint16_t value_flags(LLVMFastMathFlags flags);
// Leaves the instruction with exactly these flags, but for fast-math flags that it has already.
void set_flags(LLVMValueRef instruction, Op op, uint16_t flags);
// Operands are cast from and to floats as the operation needs.
LLVMValueRef build_operation(LLVMBuilderRef builder, LLVMModuleRef module, Op op, uint16_t flags,
                             LLVMTypeRef type, LLVMValueRef *operands);
// `name` lacks "llvm.", and `overloads` ends with NULL. There is an argument for each parameter.
LLVMValueRef build_intrinsic_call(LLVMBuilderRef builder, const char *name, LLVMTypeRef *overloads,
                                  LLVMValueRef *arguments);
LLVMValueRef build_as_integers(LLVMBuilderRef builder, LLVMValueRef value);
LLVMValueRef build_constant(LLVMContextRef context, Type type, Bits value);

// NULL if the constant is an expression that does not show it.
LLVMValueRef constant_lane(LLVMValueRef constant, unsigned lane);
// The bits of a constant that is the same in every lane, with no undef or poison.
bool constant_splat(LLVMValueRef value, uint64_t *bits);

// With NULL, the first. NULL after the last.
LLVMValueRef function_next_instruction(Function *function, LLVMValueRef instruction);
// What LLVM knows of a function of the C library, as the attributes of a declaration in a module of
// its own, which the caller disposes of. NULL for any other function.
Function *library_declaration(Function *declaration);

bool function_names_cpu(Function *function);
// Whether the machine's features are for it: it has none, nor a CPU that stands for the default
// ones.
bool function_takes_features(Function *function, const Machine *machine);
