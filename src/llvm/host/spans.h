// The bytes that a block's vector loads read, so that they can be loaded again in other pieces.
#pragma once

#include "llvm/host/trace.h"

typedef struct Spans Spans;

Spans *spans_new(Rewriter *rewriter, LLVMBasicBlockRef block);
void spans_free(Spans *spans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spans, spans_free)

// Moves each of the bytes that comes from such a load to a new one, which is frozen. Bytes that lie
// near each other share it. It moves the builder.
void spans_reload(Spans *spans, Byte *bytes, uint32_t count);
