// A whole family as input for a compiler.
#pragma once

#include "enum/family.h"

// A module with a function for each pattern, sample and type, named as in `p12.s0.v4i32`.
GString *family_as_module(const Family *family, const TypeList *types);
