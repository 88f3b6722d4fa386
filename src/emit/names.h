// Writes names as their changes to the name before, as rewrite/layout.h has it.
#pragma once

#include "emit/columns.h"

// `names` are strings, and all that the tables have.
void names_write(Columns *columns, const GPtrArray *names);
