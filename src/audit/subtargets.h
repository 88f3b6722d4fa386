// The subtarget of each function whose code is in a listing.
#pragma once

#include "lift/listing.h"
#include "lift/subtarget.h"
#include "llvm/module.h"

// It remembers what the assembler says for each machine. Any threads may share it.
typedef struct Subtargets Subtargets;

Subtargets *subtargets_new(const Listing *listing);
void subtargets_free(Subtargets *subtargets);

// What it points to lasts as long as `subtargets` and the function do. Fails if the assembler does.
bool subtargets_find(Subtargets *subtargets, Function *function, const Machine *machine,
                     Subtarget *found, GError **error);
