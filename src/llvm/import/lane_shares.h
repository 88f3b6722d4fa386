// How the lanes of the source's phis are spread over those of a phi of the target: in another
// order, over several registers, or as partial sums.
#pragma once

#include "llvm/import/pairing.h"

// A lane of the target is the sum of its shares.
typedef struct {
    uint32_t partner; // among the source's phis
    uint32_t from;
    uint32_t to;
} LaneShare;

// A guess, once both loops have gone round: an array of LaneShare, which may be empty.
GArray *guess_lane_shares(Importer *importer, const Cut *source, const Carried *own);
