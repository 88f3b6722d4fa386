// The list of FoldryAssembly that tables.h has for a target.
#pragma once

#include "emit/tables.h"

// Defines a macro, so that the list costs nothing to a host that spells instructions itself.
// `upper` is the prefix in capitals.
void assembly_append(GString *out, const Tables *tables, const char *upper);
