// A call that writes nothing need be no event. It is then an unknown function of its arguments and
// of the memory that it may read, so it may be removed, merged with another, or moved.
//
// Each such call has inputs for what comes of it, which hold unless an earlier one of the source
// turns out to have the same arguments.
#pragma once

#include "llvm/import/conduct.h"

typedef struct Evaluation Evaluation;

// `key` is all that two calls have to agree on besides. `arguments` is an array of TermId.
const Evaluation *evaluate(Importer *importer, LLVMValueRef call, const Conduct *conduct,
                           const char *key, const GArray *arguments);
TermId evaluation_outcome(Importer *importer, const Evaluation *evaluation, const char *what,
                          Type type, uint16_t flags);
