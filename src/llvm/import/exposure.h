// What a call that is an event sees of memory, and what it may change or free.
#pragma once

#include "llvm/import/site.h"

// Logs the call, which gives that result.
void expose_memory(const CallSite *call, const Fields *result);
