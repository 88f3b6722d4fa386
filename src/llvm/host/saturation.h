// A saturating NEON instruction sets FPSR.QC, which a program can read. The calling convention
// leaves the flag open across calls, so only the code around a reader has to keep it as it was.
#pragma once

#include "llvm/internal.h"

// A set of the functions that read FPSR, those that call one, and all that any of these call.
// If a pointer or an alias hides one of those calls, it holds all functions.
GHashTable *functions_seeing_saturation(LLVMModuleRef module);
