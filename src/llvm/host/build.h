// The host for core operations and the machine's instructions, which the others vary.
#pragma once

#include "llvm/host/rewriter.h"

// Its context is the rewriter.
FoldryHost host_of_values(Rewriter *rewriter);
// NULL for a core operation.
const Record *instruction_record(const Rewriter *rewriter, const FoldryInstruction *instruction);
void instruction_operands(const Rewriter *rewriter, const FoldryInstruction *instruction,
                          LLVMValueRef operands[MAX_OPERANDS]);
FoldryValue host_build(void *context, const FoldryInstruction *instruction);

typedef bool (*ConstantReader)(LLVMValueRef value, uint32_t bits, uint64_t *lane);
// The call over T, with the constants among the operands as terms, for a spelling to compute with.
TermId call_with_constants(const Target *target, const Record *record, Type t,
                           const LLVMValueRef *operands, ConstantReader read, Graph *graph);
// Takes from a call or a load the attributes and metadata that can make it poison.
void drop_promises(LLVMValueRef value);

// The instruction that is just `op` at `t`, or NULL.
const Record *record_meaning(const Rewriter *rewriter, Op op, Type t, bool deals);
// The operands have the record's own types.
LLVMValueRef build_record(const Rewriter *rewriter, const Record *record, Type t,
                          Expansion expansion, const LLVMValueRef *operands);
