// Proves the machine code of each rule's replacement, so that no rule owes its price to a bug of
// the back end.
#pragma once

#include "base/parallel.h"
#include "rules/rule.h"
#include "llvm/module.h"

// In functions: one for each rule, type and consumer, with one sample of the rule's constants.
typedef struct {
    size_t proved;
    size_t refuted;   // or with a predicated store that may fault, where the source's code has none
    size_t inherited; // refuted, but so is the code of the rule's source
    size_t undecided;
} Vetting;

// A rule loses each type at which its code is refuted, or has a predicated store that may fault,
// unless the same holds of its source's. It is removed if it has none left. The generic target has
// no code, nor has a type whose registers the machine lacks.
Vetting rules_vet(GPtrArray *rules, const Machine *machine, uint32_t threads,
                  ProgressReport report);
