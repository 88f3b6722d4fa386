// What a machine's records offer to a search.
#pragma once

#include "enum/spec.h"

// A record at the space's widths, with its scalar operand filled in. Both terms are over the
// inputs that stand for the other operands.
typedef struct {
    TermId meaning;
    TermId call;
    uint32_t cost;
} Instruction;

// An array of them, with their terms added to `forms`.
GArray *instructions_list(const SpaceSpec *spec, Graph *forms);
// Whether spaces of this reach have the same instructions at both types.
bool instructions_agree(const Target *target, const char *features, Reach reach, Type a, Type b);
// The cost of having a constant of `bits` at hand. A register takes it sign-extended.
uint32_t instructions_constant_cost(const SpaceSpec *spec, uint64_t value, uint32_t bits);
