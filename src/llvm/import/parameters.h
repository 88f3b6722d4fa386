// The attributes of the function's own parameters and of its result.
#pragma once

#include "llvm/import/importer.h"

// Before the body: requires what they promise, where that is not seen to as the body is imported.
void require_own_promises(Importer *importer);
// `given` is the parameter as the caller gives it. Returns it as the body sees it.
Fields import_parameter(Importer *importer, unsigned position, Fields given);
// After the body. Returns the result as the caller sees it.
Fields leave_function(Importer *importer, Fields result);
