// LLVM's assembler, as a program.
#pragma once

#include "base/process.h"
#include "lift/listing.h"
#include "lift/subtarget.h"

// `form` is its -filetype option, and `object` its output.
bool assembler_run(Process *assembler, const Target *target, const char *cpu, const char *features,
                   const char *assembly, const char *form, const char *object, GError **error);

// What the assembler has to say of the text; empty if it takes it. NULL if it cannot be started.
char *assembler_errors(const Target *target, const char *cpu, const char *features,
                       const char *assembly, GError **error);
// The text as it understands it: without macros, in one spelling, and each packet in its own order.
char *assembler_reprint(const Target *target, const char *cpu, const char *features,
                        const char *assembly, GError **error);

// The places of the packets that a CPU cannot run if it has just the features of this complete
// list, to the assembler's words. The functions above take any extension of AArch64 instead.
GHashTable *assembler_refusals(const Subtarget *machine, const Listing *listing, GError **error);
