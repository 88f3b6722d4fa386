// The compare predicates of a function, which need not be one that can be imported.
#pragma once

#include "ir/compares.h"
#include "llvm/module.h"

Compares function_compares(Function *function);
