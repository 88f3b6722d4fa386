// Calls of the intrinsics that the targets' records describe.
#pragma once

#include "target/intrinsic.h"
#include "llvm/internal.h"

// A record at one type.
typedef struct {
    const Target *target;
    const Record *record;
    Type t;
} Performer;

// What the call performs, with lanes of `bits` or, if that is 0, the narrowest that it has. NULL
// for any other value.
const Performer *performer_of(LLVMValueRef call, uint32_t bits);
// The same, but also if it takes an operand as several arguments.
const Performer *performer_in_parts(LLVMValueRef call, uint32_t bits);
// Whether it reinterprets a predicate as one with more or fewer lanes.
bool is_predicate_cast(LLVMValueRef value);

// `operands` have the sizes that the intrinsic takes.
LLVMValueRef build_performer(LLVMBuilderRef builder, LLVMModuleRef module, Performer performer,
                             const LLVMValueRef *operands);
// The same bits as another type. A predicate keeps the bits of its register.
LLVMValueRef build_recast(LLVMBuilderRef builder, LLVMModuleRef module, const Target *target,
                          LLVMValueRef value, LLVMTypeRef type);

// Builds a term that has no calls but of intrinsics. `inputs` is indexed by position. Its vectors
// are scalable if `t` is.
LLVMValueRef build_term(LLVMBuilderRef builder, LLVMModuleRef module, const Target *target,
                        const Graph *graph, TermId root, Type t, const LLVMValueRef *inputs);
