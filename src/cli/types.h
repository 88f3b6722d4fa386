// The types at which a command works.
#pragma once

#include "enum/family.h"
#include "llvm/module.h"

// `names` is the text of --types.
bool types_option_parse(const char *names, TypeList *types, GError **error);
// Those of `names`. Without it they are the family's own, less the
// scalable ones if it has others and the machine has no such registers.
bool family_choose_types(const Family *family, const char *names, const Machine *machine,
                         TypeList *types, GError **error);
