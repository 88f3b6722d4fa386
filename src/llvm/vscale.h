// The lengths that a function's scalable vectors may have.
#pragma once

#include "llvm/module.h"

typedef enum {
    VSCALES_ALL,    // that the function can run with
    VSCALES_OF_SVE, // it names no machine, and may have others
    VSCALES_SOME,
} VscaleCover;

typedef struct {
    uint32_t values[MAX_SVE_VSCALE];
    uint32_t count;
    VscaleCover cover;
} Vscales;

// Whether it has a scalable vector, or asks for vscale.
bool function_is_scalable(Function *function);
// Those that its vscale_range allows, smallest first. Without an upper limit they end at SVE's.
Vscales function_vscales(Function *function);
