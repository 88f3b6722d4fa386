// Looks for rules that improve one slice. The search is bounded by effort, so what it finds does
// not depend on the machine's load or on any other slice.
#pragma once

#include "enum/bank.h"
#include "mine/cache.h"
#include "mine/slices.h"
#include "synth/meter.h"

typedef struct {
    Machine machine;
    double seconds; // for one search or proof
    size_t memory;  // for one search
    SimdLevel simd;
} SliceLimits;

typedef struct {
    // Its rules are proved. For a cheaper form they are alternatives, the most general first.
    Outcome outcome;
    uint64_t candidates;
    bool ran_out_of_memory; // short of what any search may take
    bool is_repeatable;     // false if memory ran out or the back end failed
} Improvement;

static inline Writing slice_writing(const Slice *slice) {
    return rule_is_for_intrinsics(slice->rule) ? WRITE_INTRINSICS : WRITE_SPELLINGS;
}

// `original` is the settled price of the slice's source.
Improvement slice_improve(const Slice *slice, Price original, const SliceLimits *limits);
