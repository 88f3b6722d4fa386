// A claim about scalable vectors is one claim for each vscale. The gravest verdict stands.
#pragma once

#include "base/clock.h"
#include "smt/refine.h"
#include "llvm/vscale.h"

typedef struct {
    Proof (*prove)(void *context, uint32_t vscale);
    // Tells that the proof just made takes the place of the one before. It may be NULL.
    void (*keep)(void *context);
    void *context;
} VscaleProver;

// With no vscales, the claim is proved once, with a vscale of 0. A counterexample names its vscale.
Proof prove_at_each_vscale(const Vscales *vscales, Deadline deadline, VscaleProver prover);
