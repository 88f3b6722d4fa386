// Solving for a constant operand instead of enumerating it.
#pragma once

#include "enum/operator.h"

// Proposes the constant at `position` that would make the binary instruction `op`, with `other`
// as its other operand, meet `goal`. The caller checks the proposal.
bool constant_solve(const Kernels *kernels, const Operator *op, uint32_t position,
                    const Chunk *other, const Cube *goal, size_t count, uint64_t *constant);
