// The types at which a command takes a family.
#pragma once

#include "enum/family.h"
#include "llvm/module.h"

// Those of `names`, which is the text of --types. Without it they are the family's own, less the
// scalable ones if it has others and the machine has no such registers.
bool family_choose_types(const Family *family, const char *names, const Machine *machine,
                         TypeList *types, GError **error);
