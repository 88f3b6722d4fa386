// The cycles of innermost loops, as llvm-mca models them.
#pragma once

#include "target/assembly.h"
#include "llvm/module.h"

// The machine's own CPU, or for the default one the target's model. NULL if llvm-mca has none.
const char *throughput_model(const Machine *machine);
// Sets the `cycles` of `loops`, which are LoopCosts with code. Fails if llvm-mca cannot be run.
// Where it cannot read the code, they stay 0.
bool throughput_measure(const Target *target, const char *model, const GPtrArray *loops,
                        GError **error);
