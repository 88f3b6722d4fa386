// A whole family as input for a compiler: a function for each pattern, sample and type, named as in
// `p12.s0.v4i32`.
#pragma once

#include "audit/sweep.h"
#include "enum/family.h"

// The title of the pattern that a function of that name was made from.
const char *family_title_of(const Family *family, const char *name);

GString *family_as_module(const Family *family, const TypeList *types, const Target *target);
// For a machine, so with a function for each consumer, as in `p12.s0.v4i32.select`.
void family_add_to_sweep(const Family *family, const TypeList *types, Sweep *sweep);
