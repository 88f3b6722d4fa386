// A circuit that runs on rows, for an instruction whose lanes move or are wider on the way than
// those of the rows. Each of its scalar operations is one call of a kernel, across many tests.
#pragma once

#include "enum/circuit.h"
#include "enum/kernels.h"

typedef struct Wiring Wiring;

// NULL if some operation has no kernel. `rows` are the kernels of the rows.
Wiring *wiring_new(const Circuit *circuit, const Kernels *rows, SimdLevel simd);
void wiring_free(Wiring *wiring);
uint32_t wiring_arity(const Wiring *wiring);

// Whether each output is an input or a constant.
bool circuit_only_moves(const Circuit *circuit);
// These two are as a Forward that is never poison, and a Backward. That can tell nothing unless the
// circuit only moves, and the chunks hold whole tests.
void wiring_run(const Wiring *wiring, Chunk *out, const Stream *in, size_t count);
Fit wiring_invert(const Wiring *wiring, Cube *out, const Cube *goal, const Stream *in,
                  uint32_t position, size_t count);
