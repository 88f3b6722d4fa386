// What a machine's records offer to a search for code: each at every type that the space has,
// written as the IR that selects to it.
#pragma once

#include "enum/instructions.h"

// An array of Instruction, with their terms added to `forms`.
GArray *instructions_spelled(const SpaceSpec *spec, Graph *forms);
