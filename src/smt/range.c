#include "smt/range.h"

Interval interval_of_width(uint32_t width, bool is_signed) {
    const SignedBits most = (SignedBits)bits_mask(is_signed ? width - 1 : width);
    return (Interval){is_signed ? -most - 1 : 0, most};
}

static bool is_exact(Op op, SignedBits a, SignedBits b, SignedBits *result) {
    return !(op == OP_ADD   ? __builtin_add_overflow(a, b, result)
             : op == OP_SUB ? __builtin_sub_overflow(a, b, result)
                            : __builtin_mul_overflow(a, b, result));
}

bool interval_apply(Op op, Interval a, Interval b, Interval *result) {
    for (uint32_t corner = 0; corner < 4; corner++) {
        SignedBits value = 0;
        if (!is_exact(op, corner & 1 ? a.most : a.least, corner & 2 ? b.most : b.least, &value))
            return false;
        *result = corner == 0 ? (Interval){value, value}
                              : (Interval){MIN(result->least, value), MAX(result->most, value)};
    }
    return true;
}

Range range_of_width(uint32_t width) {
    return (Range){0, 0, bits_mask(width), interval_of_width(MIN(width, MAX_BITS), true)};
}

Range range_of_value(Bits value, uint32_t width) {
    const SignedBits as_signed = bits_signed(value, width);
    return (Range){~value & bits_mask(width), value, value, {as_signed, as_signed}};
}

static Range intersection(Range a, Range b) {
    return (Range){
        a.zeros | b.zeros,
        MAX(a.least, b.least),
        MIN(a.most, b.most),
        {MAX(a.as_signed.least, b.as_signed.least), MIN(a.as_signed.most, b.as_signed.most)}};
}

// Each part says something of the others.
static Range tightened(Range range, uint32_t width) {
    const Bits mask = bits_mask(width);
    if ((range.as_signed.least < 0) == (range.as_signed.most < 0)) {
        range.least = MAX(range.least, (Bits)range.as_signed.least & mask);
        range.most = MIN(range.most, (Bits)range.as_signed.most & mask);
    }
    range.most = MIN(range.most, ~range.zeros & mask);
    range.zeros = (range.zeros | ~bits_mask(bits_length(range.most))) & mask;
    if (!((range.least ^ range.most) & bits_sign(width))) {
        range.as_signed.least = MAX(range.as_signed.least, bits_signed(range.least, width));
        range.as_signed.most = MIN(range.as_signed.most, bits_signed(range.most, width));
    }
    return range;
}

Range range_meet(Range a, Range b, uint32_t width) {
    return tightened(intersection(a, b), width);
}

static Range hull(Range a, Range b) {
    return (Range){
        a.zeros & b.zeros,
        MIN(a.least, b.least),
        MAX(a.most, b.most),
        {MIN(a.as_signed.least, b.as_signed.least), MAX(a.as_signed.most, b.as_signed.most)}};
}

static Range up_to(Bits most, uint32_t width) {
    Range range = range_of_width(width);
    range.most = MIN(range.most, most);
    return range;
}

static Range with_zeros(Bits zeros, uint32_t width) {
    Range range = range_of_width(width);
    range.zeros = zeros;
    return range;
}

// Of the low bits of these integers.
static Range wrapped(Interval exact, uint32_t width) {
    const Bits least = (Bits)exact.least & bits_mask(width);
    const Bits most = (Bits)exact.most & bits_mask(width);
    Range range = range_of_width(width);
    if ((Bits)exact.most - (Bits)exact.least > bits_mask(width))
        return range;
    if (least <= most)
        range = (Range){0, least, most, range.as_signed};
    if (bits_signed(least, width) <= bits_signed(most, width))
        range.as_signed = (Interval){bits_signed(least, width), bits_signed(most, width)};
    return range;
}

static Interval as_unsigned(Range range) {
    return range.most >> (MAX_BITS - 1)
               ? range.as_signed
               : (Interval){(SignedBits)range.least, (SignedBits)range.most};
}

static Range of_arithmetic(Op op, Range a, Range b, uint32_t width) {
    const uint32_t low_a = bits_trailing_zeros(~a.zeros);
    const uint32_t low_b = bits_trailing_zeros(~b.zeros);
    Range range = with_zeros(bits_mask(op == OP_MUL ? low_a + low_b : MIN(low_a, low_b)), width);
    if (op == OP_ADD && (a.zeros | b.zeros) == bits_mask(width))
        range.zeros = a.zeros & b.zeros;
    for (uint32_t way = 0; way < 4; way++) {
        Interval exact;
        if (interval_apply(op, way & 1 ? a.as_signed : as_unsigned(a),
                           way & 2 ? b.as_signed : as_unsigned(b), &exact))
            range = intersection(range, wrapped(exact, width));
    }
    return range;
}

static Range of_shift(Op op, Range a, Range amount, uint32_t width) {
    if (amount.least != amount.most || amount.most >= width)
        return op == OP_LSHR ? up_to(a.most, width) : range_of_width(width);
    const uint32_t places = (uint32_t)amount.most;
    if (op == OP_SHL)
        return intersection(
            of_arithmetic(OP_MUL, a, range_of_value((Bits)1 << places, width), width),
            with_zeros(a.zeros << places, width));
    Range range = with_zeros(a.zeros >> places, width);
    if (op == OP_LSHR)
        range = (Range){range.zeros, a.least >> places, a.most >> places, range.as_signed};
    else
        range.as_signed = (Interval){a.as_signed.least >> places, a.as_signed.most >> places};
    return range;
}

static Range of_extreme(Op op, Range a, Range b) {
    Range range = hull(a, b);
    const Range both = intersection(a, b);
    range.most = op == OP_UMIN ? both.most : range.most;
    range.least = op == OP_UMAX ? both.least : range.least;
    range.as_signed.most = op == OP_SMIN ? both.as_signed.most : range.as_signed.most;
    range.as_signed.least = op == OP_SMAX ? both.as_signed.least : range.as_signed.least;
    return range;
}

static Range of_cast(Op op, Range a, uint32_t from, uint32_t width) {
    const Range as_is = intersection(wrapped(as_unsigned(a), width), with_zeros(a.zeros, width));
    if (op == OP_TRUNC)
        return intersection(as_is, wrapped(a.as_signed, width));
    return op == OP_ZEXT && from < MAX_BITS
               ? as_is
               : intersection(wrapped(a.as_signed, width), with_zeros(a.zeros, width));
}

static Range of_operation(Op op, Range a, Range b, uint32_t from, uint32_t width) {
    // clang-format off
    switch (op) {
    case OP_ADD: case OP_SUB: case OP_MUL:
        return of_arithmetic(op, a, b, width);
    case OP_SHL: case OP_LSHR: case OP_ASHR:
        return of_shift(op, a, b, width);
    case OP_SMIN: case OP_SMAX: case OP_UMIN: case OP_UMAX:
        return of_extreme(op, a, b);
    case OP_ZEXT: case OP_SEXT: case OP_TRUNC:
        return of_cast(op, a, from, width);
    case OP_CTPOP: case OP_CTLZ: case OP_CTTZ:
        return up_to(width, width);
    case OP_OR: case OP_XOR:
        return with_zeros(a.zeros & b.zeros, width);
    case OP_AND:      return intersection(with_zeros(a.zeros | b.zeros, width), up_to(MIN(a.most, b.most), width));
    case OP_UDIV:     return up_to(a.most / MAX(b.least, 1), width);
    case OP_UREM:     return up_to(MIN(a.most, b.most - 1), width);
    case OP_USUB_SAT: return up_to(a.most, width);
    case OP_THAW:     return hull(a, b);
    default:          return range_of_width(width);
    }
    // clang-format on
}

Range range_of_term(const Graph *graph, TermId id, const Range *ranges) {
    const Term *term = &graph->terms[id];
    const uint32_t width = term->type.bits;
    const uint32_t from = term->arity ? graph_type(graph, term->operands[0]).bits : width;
    if (term->op == OP_CONST && width <= MAX_BITS)
        return range_of_value(term->imm, width);
    if (term->arity == 0 || MAX(width, from) > MAX_BITS)
        return range_of_width(width);
    const Range last = ranges[term->operands[term->arity - 1]];
    return tightened(term->op == OP_SELECT
                         ? hull(ranges[term->operands[1]], last)
                         : of_operation(term->op, ranges[term->operands[0]], last, from, width),
                     width);
}
