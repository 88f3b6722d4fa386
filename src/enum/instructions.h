// What a machine's records offer to a search.
#pragma once

#include "enum/spec.h"

// A record at the space's widths, with its immediate filled in. It is over the inputs that stand
// for the other operands.
typedef struct {
    TermId meaning;   // on each lane; NO_TERM if it moves lanes
    Circuit *circuit; // for one that does. The space takes it over
    TermId form;
    uint32_t cost;
    const char *name;
    TermId immediate; // or NO_TERM
} Instruction;

// For a rule: an array of them, with their terms added to `forms`.
GArray *instructions_list(const SpaceSpec *spec, Graph *forms);
// A search takes the records by rank, which is below RANK_COUNT.
enum { RANK_COUNT = 4 };
uint32_t instruction_rank(const Record *record);
// As graph_inline, but any operation on literals becomes one.
TermId instruction_folded(Graph *to, const Graph *from, TermId root, Type t,
                          const TermId *arguments, size_t count);
// Whether spaces of this reach have the same instructions at both types.
bool instructions_agree(const Target *target, const char *features, Reach reach, Type a, Type b);
// The cost of having a constant of that class at hand. A register takes it sign-extended.
uint32_t instructions_constant_cost(const SpaceSpec *spec, uint64_t value, Type class);
