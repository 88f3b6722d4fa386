// With a constant operand, a flag is a bound on the other, which the simplifier can then assume.
#include "smt/poison.h"

// One operation. If it commutes, a constant is on the right.
typedef struct {
    Simplifier *simplifier;
    Op op;
    TermId a, b;
    TermId value;
    uint32_t width; // of the operands
} Operation;

static TermId apply(const Operation *x, Op op, TermId a, TermId b) {
    return simplify_binary(x->simplifier, op, a, b);
}

static TermId against(const Operation *x, Op compare, TermId a, Bits constant) {
    return apply(x, compare, a, simple_const(x->simplifier, x->width, constant));
}

static TermId is_negative(const Operation *x, TermId a) {
    return against(x, OP_SLT, a, 0);
}

static TermId is_least(const Operation *x, TermId a) {
    const TermId one = simple_const(x->simplifier, x->width, 1);
    return apply(x, OP_EQ, a,
                 apply(x, OP_SHL, one, simple_const(x->simplifier, x->width, x->width - 1)));
}

static TermId is_outside(const Operation *x, SignedBits least, SignedBits most) {
    const TermId is_low = against(x, OP_SLT, x->a, (Bits)least);
    return apply(x, OP_OR, is_low, against(x, OP_SGT, x->a, (Bits)most));
}

static TermId is_out_of_domain(const Operation *x) {
    if (op_has(x->op, TRAIT_SHIFTS))
        return against(x, OP_UGE, x->b, x->width);
    if (!op_has(x->op, TRAIT_DIVIDES))
        return simple_const(x->simplifier, 1, 0);
    const TermId is_zero = against(x, OP_EQ, x->b, 0);
    if (x->op == OP_UDIV || x->op == OP_UREM)
        return is_zero;
    const TermId negates = against(x, OP_EQ, x->b, ~(Bits)0);
    return apply(x, OP_OR, is_zero, apply(x, OP_AND, negates, is_least(x, x->a)));
}

// Whether `whole` needs more than `width` bits.
static TermId exceeds(const Operation *x, TermId whole, uint32_t width, bool is_signed) {
    Simplifier *simplifier = x->simplifier;
    const Operation wide = {
        .simplifier = simplifier, .a = whole, .width = simple_width(simplifier, whole)};
    const Op extension = is_signed ? OP_SEXT : OP_ZEXT;
    if (wide.width > MAX_BITS)
        return apply(x, OP_NE, whole,
                     simplify_resize(simplifier, extension,
                                     simplify_resize(simplifier, extension, whole, width),
                                     wide.width));
    const Interval room = interval_of_width(width, is_signed);
    return is_signed ? is_outside(&wide, room.least, room.most)
                     : against(&wide, OP_UGT, whole, (Bits)room.most);
}

static TermId wraps_unsigned_by(const Operation *x, Bits constant) {
    const Bits most = bits_mask(x->width);
    // clang-format off
    switch (x->op) {
    case OP_ADD: return against(x, OP_UGT, x->a, most - constant);
    case OP_SUB: return against(x, OP_ULT, x->a, constant);
    case OP_MUL: return against(x, OP_UGT, x->a, most / MAX(constant, 1));
    default:     return against(x, OP_UGT, x->a, most >> MIN(constant, x->width - 1));
    }
    // clang-format on
}

static TermId wraps_signed_by(const Operation *x, Bits bits) {
    const Interval room = interval_of_width(x->width, true);
    const SignedBits constant = bits_signed(bits, x->width);
    const SignedBits rise = MAX(constant, 0);
    const SignedBits fall = MIN(constant, 0);
    const uint32_t places = (uint32_t)MIN(bits, x->width - 1);
    // clang-format off
    switch (x->op) {
    case OP_ADD: return is_outside(x, room.least - fall, room.most - rise);
    case OP_SUB: return is_outside(x, room.least + rise, room.most + fall);
    case OP_SHL: return is_outside(x, room.least >> places, room.most >> places);
    default:     return constant == -1 ? is_least(x, x->a)
                      : constant < 0   ? is_outside(x, room.most / constant, room.least / constant)
                      : is_outside(x, room.least / MAX(constant, 1), room.most / MAX(constant, 1));
    }
    // clang-format on
}

// Whether the ranges of the operands leave room for any result.
static bool cannot_wrap(const Operation *x, bool is_signed) {
    const Range a = simple_range(x->simplifier, x->a);
    const Range b = simple_range(x->simplifier, x->b);
    Interval exact;
    return x->op != OP_SHL && x->width < MAX_BITS &&
           interval_apply(x->op, range_interval(a, is_signed), range_interval(b, is_signed),
                          &exact) &&
           interval_is_within(exact, interval_of_width(x->width, is_signed));
}

static bool is_sum(const Operation *x, TermId a) {
    Polynomial sum;
    polynomial_of(&sum, x->simplifier->graph, a);
    return sum.count > 1;
}

static TermId wraps(const Operation *x, bool is_signed) {
    Simplifier *simplifier = x->simplifier;
    const Term right = simple_term(simplifier, x->b);
    if (x->op == OP_TRUNC)
        return exceeds(x, x->a, simple_width(simplifier, x->value), is_signed);
    if (x->op == OP_ABS)
        return is_least(x, x->a);
    if (cannot_wrap(x, is_signed))
        return simple_const(simplifier, 1, 0);
    const Op extension = is_signed ? OP_SEXT : OP_ZEXT;
    const bool is_short = x->width <= EXACT_BITS / 2;
    if (right.op == OP_CONST && x->width <= MAX_BITS && !(is_short && is_sum(x, x->a)))
        return (is_signed ? wraps_signed_by : wraps_unsigned_by)(x, right.imm);
    if (x->op == OP_SHL && right.op == OP_CONST && right.imm < x->width && is_short) {
        const TermId whole = simplify_resize(simplifier, extension, x->a, EXACT_BITS);
        return exceeds(x, arithmetic_scale(simplifier, whole, (Bits)1 << right.imm), x->width,
                       is_signed);
    }
    if (x->op == OP_SHL)
        return apply(x, OP_NE, apply(x, is_signed ? OP_ASHR : OP_LSHR, x->value, x->b), x->a);
    if (is_short && (is_signed || x->op != OP_SUB))
        return exceeds(x, arithmetic_exactly(simplifier, x->op, extension, x->a, x->b), x->width,
                       is_signed);
    if (x->op == OP_MUL) {
        const TermId a = simplify_resize(simplifier, extension, x->a, 2 * x->width);
        const TermId b = simplify_resize(simplifier, extension, x->b, 2 * x->width);
        return exceeds(x, apply(x, OP_MUL, a, b), x->width, is_signed);
    }
    if (!is_signed)
        return x->op == OP_ADD ? apply(x, OP_ULT, x->value, x->a) : apply(x, OP_ULT, x->a, x->b);
    const TermId moves_down = apply(x, x->op == OP_ADD ? OP_SLT : OP_SGT, x->value, x->a);
    return apply(x, OP_XOR, moves_down, is_negative(x, x->b));
}

static TermId is_inexact(const Operation *x) {
    const Term right = simple_term(x->simplifier, x->b);
    if (op_has(x->op, TRAIT_DIVIDES))
        return against(x, OP_NE, apply(x, x->op == OP_UDIV ? OP_UREM : OP_SREM, x->a, x->b), 0);
    if (right.op == OP_CONST && right.imm < MIN(x->width, MAX_BITS))
        return against(x, OP_NE, against(x, OP_AND, x->a, bits_mask((uint32_t)right.imm)), 0);
    return apply(x, OP_NE, apply(x, OP_SHL, x->value, x->b), x->a);
}

static TermId breaks(const Operation *x, Flag flag) {
    switch (flag) {
    case FLAG_NUW:
    case FLAG_NSW:
        return wraps(x, flag == FLAG_NSW);
    case FLAG_EXACT:
        return is_inexact(x);
    case FLAG_DISJOINT:
        return against(x, OP_NE, apply(x, OP_AND, x->a, x->b), 0);
    case FLAG_NNEG:
        return is_negative(x, x->a);
    case FLAG_SAMESIGN: {
        const TermId first = is_negative(x, x->a);
        return apply(x, OP_XOR, first, is_negative(x, x->b));
    }
    case FLAG_NONZERO:
        return against(x, OP_EQ, x->a, 0);
    default:
        g_assert_not_reached();
    }
}

TermId poison_condition(Simplifier *simplifier, const Term *term, TermId value) {
    const TermId a = term->operands[0];
    const TermId b = term->operands[term->arity - 1];
    const bool swaps = OPS[term->op].swapped == term->op &&
                       simple_term(simplifier, b).op != OP_CONST &&
                       (simple_term(simplifier, a).op == OP_CONST || a > b);
    const Operation x = {simplifier,    term->op, swaps ? b : a,
                         swaps ? a : b, value,    simple_width(simplifier, a)};
    TermId is_poison = is_out_of_domain(&x);
    for (uint32_t i = 0; i < POISON_FLAG_COUNT; i++)
        if (term->flags >> i & 1)
            is_poison = logic_or(simplifier, is_poison, breaks(&x, 1U << i));
    return is_poison;
}
