// How much of a pointer a function lets others know, as far as its instructions show.
#pragma once

#include "llvm/import/conduct.h"

// In the form of the attribute `captures`. It is never too little.
Uses captures_of(Importer *importer, LLVMValueRef pointer);

// Whether a pointer that is loaded, or that a callee gives or keeps, may be based on it.
static inline bool provenance_is_captured(Importer *importer, LLVMValueRef pointer) {
    return captures_of(importer, pointer) & CAPTURE_PROVENANCE << CAPTURE_ELSEWHERE;
}
