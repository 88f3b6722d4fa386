// Functions of the C library whose meaning is known, as that of an intrinsic is.
#pragma once

#include "llvm/import/site.h"

// False if the call has to be taken for one of an unknown function.
bool import_library_call(const CallSite *call, Fields *result);
// What is known of such a call all the same: before it, and of its result.
void require_library_accesses(const CallSite *call);
Fields refine_library_result(const CallSite *call, Fields result);
