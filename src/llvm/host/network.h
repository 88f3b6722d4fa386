// Any shuffle of whole registers, as a network of the machine's permutes and blends.
#pragma once

#include "llvm/host/rewriter.h"

// One lane of a register. Without a register it is poison.
typedef struct {
    LLVMValueRef source;
    uint32_t lane;
} SourceLane;

// What it has built is used again, so it serves one block.
typedef struct Network Network;

Network *network_new(Rewriter *rewriter);
void network_free(Network *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Network, network_free)

// Registers of type `t` that hold these lanes. There are enough picks to fill the last.
GPtrArray *network_build(Network *network, const SourceLane *picks, uint32_t register_count,
                         Type t);
