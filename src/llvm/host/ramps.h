// Lanes that are computed one by one from a scalar and constants are computed as a vector.
#pragma once

#include "llvm/host/chains.h"

void join_ramps(const Chains *chains);
