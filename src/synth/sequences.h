// The search over sequences of accesses. It works on a pattern as it is written, so what it finds
// needs no generalizing.
#pragma once

#include "enum/family.h"
#include "rules/rule.h"

// Rules that pass the tests at `t`, the lightest first. They have no types yet, and are not proved.
GPtrArray *sequences_for(const Pattern *pattern, const Target *target, const char *features, Type t,
                         uint64_t *tried);
// With the pattern as its source.
Rule *rule_from_pattern(const Pattern *pattern, const Target *target);
