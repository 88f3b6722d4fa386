#include "smt/simplify.h"

#include "ir/eval.h"

enum { WORD_BITS = 64, MAX_SELECT_DEPTH = 4 };

static bool is_constant(const Simplifier *simplifier, TermId id) {
    return simple_term(simplifier, id).op == OP_CONST;
}

static TermId truth(const Simplifier *simplifier, bool value) {
    return simple_const(simplifier, 1, value);
}

// The width from which `extension` gives both again, if they are extensions or constants.
static uint32_t common_width(const Simplifier *simplifier, Op extension, TermId a, TermId b) {
    uint32_t needed = 1;
    for (int i = 0; i < 2; i++) {
        const Term term = simple_term(simplifier, i ? b : a);
        const bool is_signed = extension == OP_SEXT;
        const bool is_negative = is_signed && term.imm & bits_sign(term.type.bits);
        if (term.op == OP_CONST)
            needed = MAX(needed,
                         is_signed + bits_length(is_negative ? ~term.imm & bits_mask(term.type.bits)
                                                             : term.imm));
        else if (term.op == extension || term.op == OP_ZEXT)
            needed =
                MAX(needed, simple_width(simplifier, term.operands[0]) + (term.op != extension));
        else
            return term.type.bits;
    }
    return needed;
}

// The operation on narrower operands, or NO_TERM.
static TermId narrowed(Simplifier *simplifier, Op op, Op extension, TermId a, TermId b) {
    const uint32_t width = common_width(simplifier, extension, a, b);
    if (width >= simple_width(simplifier, a))
        return NO_TERM;
    const TermId left = arithmetic_field(simplifier, a, 0, width);
    return simplify_binary(simplifier, op, left, arithmetic_field(simplifier, b, 0, width));
}

// ---- Compares

static TermId equal(Simplifier *simplifier, TermId a, TermId b, uint32_t depth);

static bool are_apart(Range a, Range b) {
    return a.most < b.least || b.most < a.least || a.as_signed.most < b.as_signed.least ||
           b.as_signed.most < a.as_signed.least || (a.least == a.most && a.least & b.zeros) ||
           (b.least == b.most && b.least & a.zeros);
}

// Arm by arm, if both select on one condition or a constant meets one.
static TermId equal_arms(Simplifier *simplifier, TermId a, TermId b, uint32_t depth) {
    const Term left = simple_term(simplifier, a);
    const Term right = simple_term(simplifier, b);
    if (left.op != OP_SELECT || depth == 0)
        return NO_TERM;
    const bool is_parallel = right.op == OP_SELECT && right.operands[0] == left.operands[0];
    const bool meets_constant =
        right.op == OP_CONST &&
        (is_constant(simplifier, left.operands[1]) || is_constant(simplifier, left.operands[2]));
    if (!is_parallel && !meets_constant && left.operands[1] != b && left.operands[2] != b)
        return NO_TERM;
    const TermId if_true =
        equal(simplifier, left.operands[1], is_parallel ? right.operands[1] : b, depth - 1);
    const TermId if_false =
        equal(simplifier, left.operands[2], is_parallel ? right.operands[2] : b, depth - 1);
    return logic_select(simplifier, left.operands[0], if_true, if_false);
}

static TermId equal_as_they_stand(Simplifier *simplifier, TermId a, TermId b, uint32_t depth) {
    if (a == b || are_apart(simple_range(simplifier, a), simple_range(simplifier, b)))
        return truth(simplifier, a == b);
    TermId simpler = narrowed(simplifier, OP_EQ, OP_ZEXT, a, b);
    simpler = simpler != NO_TERM ? simpler : narrowed(simplifier, OP_EQ, OP_SEXT, a, b);
    simpler = simpler != NO_TERM ? simpler : equal_arms(simplifier, a, b, depth);
    simpler = simpler != NO_TERM ? simpler : equal_arms(simplifier, b, a, depth);
    return simpler != NO_TERM ? simpler : simple_binary(simplifier, OP_EQ, a, b);
}

// What the two have in common cancels, and so does a power of two in every factor.
static TermId is_zero(Simplifier *simplifier, const Polynomial *difference, uint32_t depth) {
    Bits factors = 0;
    for (uint32_t i = 0; i < difference->count; i++)
        factors |= difference->parts[i].factor;
    const uint32_t shift = bits_trailing_zeros(factors);
    if (factors == 0 || difference->constant & bits_mask(shift))
        return truth(simplifier, difference->constant == 0);
    const uint32_t width = difference->width - shift;
    const Bits sign = difference->parts[0].factor > bits_sign(difference->width) ? ~(Bits)0 : 1;
    Polynomial sides[2];
    polynomial_start(&sides[0], width, 0);
    polynomial_start(&sides[1], width, -sign * (difference->constant >> shift));
    for (uint32_t i = 0; i < difference->count; i++) {
        const Bits factor = (sign * (difference->parts[i].factor >> shift)) & bits_mask(width);
        const bool is_right = factor > bits_sign(width);
        polynomial_add(&sides[is_right], simplifier->graph,
                       arithmetic_resize(simplifier, OP_ZEXT, difference->parts[i].term, width),
                       is_right ? -factor : factor);
    }
    if (sides[0].overflowed || sides[1].overflowed)
        return NO_TERM;
    const TermId left = arithmetic_total(simplifier, &sides[0]);
    const TermId right = arithmetic_total(simplifier, &sides[1]);
    return width == 1 ? logic_not(simplifier, logic_xor(simplifier, left, right))
                      : equal_as_they_stand(simplifier, left, right, depth);
}

// A pointer is compared by its address and by its provenance.
static TermId equal_halves(Simplifier *simplifier, TermId a, TermId b, uint32_t depth) {
    const uint32_t width = simple_width(simplifier, a);
    TermId all = truth(simplifier, true);
    for (uint32_t low = 0; low < width; low += WORD_BITS) {
        const uint32_t count = MIN(WORD_BITS, width - low);
        const TermId left = arithmetic_field(simplifier, a, low, count);
        const TermId right = arithmetic_field(simplifier, b, low, count);
        all = logic_and(simplifier, all, equal(simplifier, left, right, depth));
    }
    return all;
}

static TermId equal(Simplifier *simplifier, TermId a, TermId b, uint32_t depth) {
    const uint32_t width = simple_width(simplifier, a);
    if (width == 1)
        return logic_not(simplifier, logic_xor(simplifier, a, b));
    if (a == b || are_apart(simple_range(simplifier, a), simple_range(simplifier, b)))
        return truth(simplifier, a == b);
    if (width > WORD_BITS)
        return equal_halves(simplifier, a, b, depth);
    Polynomial difference;
    polynomial_of(&difference, simplifier->graph, a);
    polynomial_add(&difference, simplifier->graph, b, ~(Bits)0);
    const TermId simpler =
        difference.overflowed ? NO_TERM : is_zero(simplifier, &difference, depth);
    return simpler != NO_TERM ? simpler : simple_binary(simplifier, OP_EQ, a, b);
}

static TermId is_below(Simplifier *simplifier, TermId a, TermId b) {
    const uint32_t width = simple_width(simplifier, a);
    const Range left = simple_range(simplifier, a);
    const Range right = simple_range(simplifier, b);
    if (a == b || left.most < right.least || left.least >= right.most)
        return truth(simplifier, left.most < right.least);
    if (width == 1)
        return logic_and(simplifier, logic_not(simplifier, a), b);
    if (is_constant(simplifier, a))
        return logic_not(simplifier,
                         is_below(simplifier, b, simple_const(simplifier, width, left.least + 1)));
    if (graph_is_const(simplifier->graph, b, 1))
        return equal(simplifier, a, simple_const(simplifier, width, 0), MAX_SELECT_DEPTH);
    if (graph_is_const(simplifier->graph, b, bits_sign(width)))
        return logic_not(simplifier, arithmetic_field(simplifier, a, width - 1, 1));
    const TermId simpler = narrowed(simplifier, OP_ULT, OP_ZEXT, a, b);
    return simpler != NO_TERM ? simpler : simple_binary(simplifier, OP_ULT, a, b);
}

static TermId is_less(Simplifier *simplifier, TermId a, TermId b) {
    const uint32_t width = simple_width(simplifier, a);
    const Interval left = simple_range(simplifier, a).as_signed;
    const Interval right = simple_range(simplifier, b).as_signed;
    if (a == b || left.most < right.least || left.least >= right.most)
        return truth(simplifier, left.most < right.least);
    if (width == 1)
        return is_below(simplifier, b, a);
    if (left.least >= 0 && right.least >= 0)
        return is_below(simplifier, a, b);
    if (is_constant(simplifier, a))
        return logic_not(
            simplifier,
            is_less(simplifier, b, simple_const(simplifier, width, (Bits)left.least + 1)));
    if (graph_is_const(simplifier->graph, b, 0))
        return arithmetic_field(simplifier, a, width - 1, 1);
    const TermId simpler = narrowed(simplifier, OP_SLT, OP_SEXT, a, b);
    return simpler != NO_TERM ? simpler : simple_binary(simplifier, OP_SLT, a, b);
}

static TermId compare(Simplifier *simplifier, Op op, TermId a, TermId b) {
    // clang-format off
    switch (op) {
    case OP_EQ:  return equal(simplifier, a, b, MAX_SELECT_DEPTH);
    case OP_ULT: return is_below(simplifier, a, b);
    case OP_SLT: return is_less(simplifier, a, b);
    case OP_UGT:
    case OP_SGT: return compare(simplifier, OPS[op].swapped, b, a);
    default:     return logic_not(simplifier, compare(simplifier, op_negated(op), a, b));
    }
    // clang-format on
}

// ---- Shifts and divisions

// What is assumed of the operands may not hold, and the term must be no poison even then.
static TermId total(Simplifier *simplifier, Op op, TermId a, TermId b) {
    const Type type = graph_type(simplifier->graph, a);
    const TermId zero = graph_const(simplifier->graph, type, 0);
    const TermId partial = graph_binary(simplifier->graph, op, a, b);
    return simple_add(simplifier,
                      (Term){.op = OP_THAW, .type = type, .arity = 2, .operands = {partial, zero}});
}

static TermId shift(Simplifier *simplifier, Op op, TermId a, TermId amount) {
    const uint32_t width = simple_width(simplifier, a);
    const TermId one = simple_const(simplifier, width, 1);
    const Range places = simple_range(simplifier, amount);
    if (places.least >= width || graph_is_const(simplifier->graph, a, 0))
        return simple_const(simplifier, width, 0);
    if (op == OP_ASHR && range_is_natural(simple_range(simplifier, a)))
        op = OP_LSHR;
    if (places.least != places.most)
        return op == OP_SHL && simplifier->expands_products
                   ? arithmetic_apply(simplifier, OP_MUL, a, total(simplifier, op, one, amount))
                   : total(simplifier, op, a, amount);
    const uint32_t low = (uint32_t)places.least;
    return op == OP_SHL
               ? arithmetic_scale(simplifier, a, (Bits)1 << low)
               : arithmetic_resize(simplifier, op == OP_LSHR ? OP_ZEXT : OP_SEXT,
                                   arithmetic_field(simplifier, a, low, width - low), width);
}

static TermId divide(Simplifier *simplifier, Op op, TermId a, TermId b) {
    const uint32_t width = simple_width(simplifier, a);
    const Range divisor = simple_range(simplifier, b);
    const bool is_remainder = op == OP_UREM || op == OP_SREM;
    const bool is_known = is_constant(simplifier, b) && divisor.least != 0;
    if ((op == OP_SDIV || op == OP_SREM) &&
        !(range_is_natural(simple_range(simplifier, a)) && range_is_natural(divisor)))
        return is_known && divisor.least != bits_mask(width) ? simple_binary(simplifier, op, a, b)
                                                             : total(simplifier, op, a, b);
    op = is_remainder ? OP_UREM : OP_UDIV;
    if (is_known && bits_is_power(divisor.least))
        return is_remainder
                   ? arithmetic_bitwise(simplifier, OP_AND, a,
                                        simple_const(simplifier, width, divisor.least - 1))
                   : shift(simplifier, OP_LSHR, a,
                           simple_const(simplifier, width, bits_trailing_zeros(divisor.least)));
    const TermId narrow = narrowed(simplifier, op, OP_ZEXT, a, b);
    if (narrow != NO_TERM)
        return arithmetic_resize(simplifier, OP_ZEXT, narrow, width);
    return is_known ? simple_binary(simplifier, op, a, b) : total(simplifier, op, a, b);
}

// ---- Any term

static TermId extreme(Simplifier *simplifier, Op op, TermId a, TermId b) {
    const TermId is_lesser =
        compare(simplifier, op == OP_SMIN || op == OP_SMAX ? OP_SLT : OP_ULT, a, b);
    const bool takes_lesser = op == OP_SMIN || op == OP_UMIN;
    if (is_constant(simplifier, is_lesser) || simple_width(simplifier, a) == 1)
        return logic_select(simplifier, is_lesser, takes_lesser ? a : b, takes_lesser ? b : a);
    if (range_is_natural(simple_range(simplifier, a)) &&
        range_is_natural(simple_range(simplifier, b)))
        op = takes_lesser ? OP_UMIN : OP_UMAX;
    return simple_binary(simplifier, op, a, b);
}

// An operation on constants and on a select of two is a select of two again. Else NO_TERM.
static TermId fold_arms(Simplifier *simplifier, Term term) {
    TermId condition = NO_TERM;
    Lane operands[2][MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < term.arity; i++) {
        const Term operand = simple_term(simplifier, term.operands[i]);
        const bool selects = operand.op == OP_SELECT;
        if (selects && condition != NO_TERM && condition != operand.operands[0])
            return NO_TERM;
        condition = selects ? operand.operands[0] : condition;
        for (int arm = 0; arm < 2; arm++) {
            const Term value =
                selects ? simple_term(simplifier, operand.operands[1 + arm]) : operand;
            if (value.op != OP_CONST)
                return NO_TERM;
            operands[arm][i].bits = value.imm;
        }
    }
    TermId arms[2];
    for (int arm = 0; arm < 2; arm++)
        arms[arm] = simple_const(
            simplifier, term.type.bits,
            eval_term(&term, simple_width(simplifier, term.operands[0]), operands[arm]).bits);
    return condition == NO_TERM ? arms[0] : logic_select(simplifier, condition, arms[0], arms[1]);
}

static TermId simplify_wide(Simplifier *simplifier, Term term) {
    const TermId a = term.operands[0];
    const TermId b = term.operands[term.arity - 1];
    if (op_has(term.op, TRAIT_SHIFTS | TRAIT_DIVIDES))
        return total(simplifier, term.op, a, b);
    if ((term.op == OP_EQ || term.op == OP_NE) && a == b)
        return truth(simplifier, term.op == OP_EQ);
    return term.arity == 2 ? simple_binary(simplifier, term.op, a, b)
                           : simple_add(simplifier, term);
}

static TermId simplify_operation(Simplifier *simplifier, Term term) {
    const Op op = term.op;
    const TermId a = term.operands[0];
    const TermId b = term.operands[term.arity - 1];
    if (OPS[op].shape == SHAPE_COMPARE)
        return compare(simplifier, op, a, b);
    if (OPS[op].shape == SHAPE_CAST)
        return arithmetic_resize(simplifier, op, a, term.type.bits);
    if (op_has(op, TRAIT_SHIFTS))
        return shift(simplifier, op, a, b);
    if (op_has(op, TRAIT_DIVIDES))
        return divide(simplifier, op, a, b);
    if (op >= OP_ADD && op <= OP_MUL)
        return arithmetic_apply(simplifier, op, a, b);
    if (op >= OP_AND && op <= OP_XOR)
        return arithmetic_bitwise(simplifier, op, a, b);
    if (op >= OP_SMIN && op <= OP_UMAX)
        return extreme(simplifier, op, a, b);
    return term.arity == 2 ? simple_binary(simplifier, op, a, b) : simple_add(simplifier, term);
}

TermId simplify_term(Simplifier *simplifier, Term term) {
    g_assert(term.arity > 0 && term.flags == 0 && term.op != OP_THAW);
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = simple_known(simplifier, term.operands[i]);
    if (term.op == OP_SELECT)
        return logic_select(simplifier, term.operands[0], term.operands[1], term.operands[2]);
    if (term.op == OP_BOX)
        return simple_known(simplifier, graph_add(simplifier->graph, term));
    if (MAX(term.type.bits, simple_width(simplifier, term.operands[0])) > MAX_BITS)
        return simplify_wide(simplifier, term);
    const TermId folded = fold_arms(simplifier, term);
    return folded != NO_TERM ? folded : simplify_operation(simplifier, term);
}

TermId simplify_binary(Simplifier *simplifier, Op op, TermId a, TermId b) {
    const uint32_t width = OPS[op].shape == SHAPE_COMPARE ? 1 : simple_width(simplifier, a);
    return simplify_term(simplifier,
                         (Term){.op = op, .type = type_int(width), .arity = 2, .operands = {a, b}});
}

TermId simplify_resize(Simplifier *simplifier, Op extension, TermId a, uint32_t width) {
    const uint32_t from = simple_width(simplifier, a);
    return from == width
               ? a
               : simplify_term(simplifier, (Term){.op = from < width ? extension : OP_TRUNC,
                                                  .type = type_int(width),
                                                  .arity = 1,
                                                  .operands = {a}});
}
