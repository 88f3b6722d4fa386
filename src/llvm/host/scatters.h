// Scalar stores of the lanes of vectors become one shuffle and one store.
#pragma once

#include "llvm/host/chains.h"

void join_stores(const Chains *chains);
