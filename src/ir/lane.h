// Values as a person reads them.
#pragma once

#include "ir/eval.h"

// Appends a lane of `type`. One that is wide has a piece for each MAX_BITS, the lowest first.
void lane_print(GString *out, const Lane *pieces, Type type);
