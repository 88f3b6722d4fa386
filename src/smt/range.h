// What a scalar term can be: an interval for each reading of its bits, and the bits that are clear.
// It says nothing of poison, nor of a wide term.
#pragma once

#include "ir/graph.h"

typedef struct {
    SignedBits least;
    SignedBits most;
} Interval;

typedef struct {
    Bits zeros;
    Bits least;
    Bits most;
    Interval as_signed;
} Range;

// All values of `width` bits. Unless it `is_signed`, the width is less than MAX_BITS.
Interval interval_of_width(uint32_t width, bool is_signed);
// Of the exact sum, difference or product. False if that does not fit.
bool interval_apply(Op op, Interval a, Interval b, Interval *result);

static inline bool interval_is_within(Interval inner, Interval outer) {
    return inner.least >= outer.least && inner.most <= outer.most;
}

Range range_of_width(uint32_t width);
Range range_of_value(Bits value, uint32_t width);
// What both allow. If that is nothing, it may be any range.
Range range_meet(Range a, Range b, uint32_t width);
// `ranges`, by id, has those of the term's operands.
Range range_of_term(const Graph *graph, TermId id, const Range *ranges);

static inline bool range_is_natural(Range range) {
    return range.as_signed.least >= 0;
}

// Unless it `is_signed`, the range is of fewer than MAX_BITS bits.
static inline Interval range_interval(Range range, bool is_signed) {
    return is_signed ? range.as_signed
                     : (Interval){(SignedBits)range.least, (SignedBits)range.most};
}
