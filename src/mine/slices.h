// The distinct windows of some code, ranked by how often they may run.
#pragma once

#include "rules/rule.h"
#include "llvm/windows.h"

typedef enum { GOAL_CHEAPER, GOAL_NARROWER } SliceGoal;

typedef struct {
    SliceGoal goal;
    Rule *rule; // with one type, the facts that held, and its source for a replacement
    Known inputs[MAX_WINDOW_INPUTS]; // what those facts say, by position
    uint32_t input_count;
    char *text;      // the same for two slices just if they are alike but for names and order
    uint64_t weight; // 1 for each occurrence, times 8 for each loop around it
} Slice;

typedef struct Harvest Harvest;

Harvest *harvest_new(const Machine *machine);
void harvest_free(Harvest *harvest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harvest, harvest_free)

void harvest_add(Harvest *harvest, Function *function);
// All the slices, the heaviest first. They stay the harvest's.
GPtrArray *harvest_rank(const Harvest *harvest);

static inline Type slice_type(const Slice *slice) {
    return slice->rule->types.types[0];
}
