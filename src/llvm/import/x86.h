// The integer intrinsics of SSE2 to AVX-512 that take no mask. x86 is no target, so they have no
// records.
#pragma once

#include "llvm/import/importer.h"

bool is_x86_call(LLVMValueRef call);
TermId import_x86_call(Graph *graph, LLVMValueRef call, Type result, const TermId *arguments);
