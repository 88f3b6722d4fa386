// Scalar loads that are inserted into vectors become one load, and a shuffle for each vector.
#pragma once

#include "llvm/host/chains.h"

void join_loads(const Chains *chains);
