// An i1 is a boolean, and any wider value is the integer that it is when read unsigned.
#include "smt/theory.h"

static Z3_ast number(Z3_context z3, Bits value) {
    if (value <= UINT64_MAX)
        return Z3_mk_unsigned_int64(z3, (uint64_t)value, Z3_mk_int_sort(z3));
    g_autoptr(GString) digits = g_string_new(NULL);
    bits_print(digits, value / 10, MAX_BITS);
    g_string_append_c(digits, (char)('0' + (int)(value % 10)));
    return Z3_mk_numeral(z3, digits->str, Z3_mk_int_sort(z3));
}

static Z3_ast literal(Z3_context z3, Bits value, uint32_t width) {
    if (width > 1)
        return number(z3, value & bits_mask(width));
    return value & 1 ? Z3_mk_true(z3) : Z3_mk_false(z3);
}

static Z3_ast is_set(Z3_context z3, Z3_ast condition) {
    (void)z3;
    return condition;
}

static Z3_ast is_in_range(Z3_context z3, Z3_ast value, uint32_t width) {
    return width == 1 ? NULL
                      : both(z3, Z3_mk_ge(z3, value, number(z3, 0)),
                             Z3_mk_le(z3, value, number(z3, bits_mask(width))));
}

static Z3_ast plus(Z3_context z3, Z3_ast a, Z3_ast b) {
    return Z3_mk_add(z3, 2, (Z3_ast[]){a, b});
}

static Z3_ast minus(Z3_context z3, Z3_ast a, Z3_ast b) {
    return Z3_mk_sub(z3, 2, (Z3_ast[]){a, b});
}

static Z3_ast modulus(const Operands *x) {
    return plus(x->z3, number(x->z3, bits_mask(x->width)), number(x->z3, 1));
}

static Z3_ast is_negative(const Operands *x, Z3_ast value) {
    return Z3_mk_ge(x->z3, value, number(x->z3, bits_sign(x->width)));
}

static Z3_ast signs_differ(const Operands *x, Z3_ast a, Z3_ast b) {
    return Z3_mk_xor(x->z3, is_negative(x, a), is_negative(x, b));
}

static Z3_ast pick(const Operands *x, Z3_ast condition, Bits if_true, Bits if_false) {
    return Z3_mk_ite(x->z3, condition, number(x->z3, if_true), number(x->z3, if_false));
}

// Between values of one sign, signed order is unsigned order.
static Z3_ast compare(Op op, const Operands *x) {
    static Z3_ast (*const ORDERS[])(Z3_context, Z3_ast, Z3_ast) = {Z3_mk_gt, Z3_mk_ge, Z3_mk_lt,
                                                                   Z3_mk_le};
    if (op == OP_EQ || op == OP_NE)
        return (op == OP_EQ ? Z3_mk_eq : differs)(x->z3, x->a, x->b);
    Z3_ast order = ORDERS[(op - OP_UGT) % G_N_ELEMENTS(ORDERS)](x->z3, x->a, x->b);
    return op < OP_SGT ? order : Z3_mk_xor(x->z3, order, signs_differ(x, x->a, x->b));
}

typedef struct {
    Z3_ast value;
    Z3_ast wraps_unsigned;
    Z3_ast wraps_signed;
} Sum;

static Sum add_or_subtract(bool adds, const Operands *x) {
    Z3_context z3 = x->z3;
    Z3_ast exact = (adds ? plus : minus)(z3, x->a, x->b);
    Z3_ast wraps = adds ? Z3_mk_ge(z3, exact, modulus(x)) : Z3_mk_lt(z3, x->a, x->b);
    Z3_ast value = Z3_mk_ite(z3, wraps, (adds ? minus : plus)(z3, exact, modulus(x)), exact);
    Z3_ast mixed = signs_differ(x, x->a, x->b);
    return (Sum){value, wraps,
                 both(z3, adds ? Z3_mk_not(z3, mixed) : mixed, signs_differ(x, x->a, value))};
}

static Z3_ast saturate(Op op, const Operands *x) {
    const Sum sum = add_or_subtract(op == OP_UADD_SAT || op == OP_SADD_SAT, x);
    const Bits sign = bits_sign(x->width);
    if (op == OP_SADD_SAT || op == OP_SSUB_SAT)
        return Z3_mk_ite(x->z3, sum.wraps_signed, pick(x, is_negative(x, x->a), sign, sign - 1),
                         sum.value);
    return Z3_mk_ite(x->z3, sum.wraps_unsigned,
                     literal(x->z3, op == OP_UADD_SAT ? ~(Bits)0 : 0, x->width), sum.value);
}

static Z3_ast extend(const Term *term, const Operands *x) {
    const Bits fill = term->op == OP_SEXT ? bits_mask(term->type.bits) ^ bits_mask(x->width) : 0;
    if (x->width == 1)
        return pick(x, x->a, fill | 1, 0);
    return fill ? plus(x->z3, x->a, pick(x, is_negative(x, x->a), fill, 0)) : x->a;
}

static Z3_ast compute_on_conditions(Op op, const Operands *x) {
    // clang-format off
    switch (op) {
    case OP_AND: return both(x->z3, x->a, x->b);
    case OP_OR:  return either(x->z3, x->a, x->b);
    case OP_XOR:
    case OP_NE:  return Z3_mk_xor(x->z3, x->a, x->b);
    case OP_EQ:  return Z3_mk_eq(x->z3, x->a, x->b);
    default:     g_assert_not_reached();
    }
    // clang-format on
}

static Z3_ast compute(const Term *term, const Operands *x) {
    Z3_context z3 = x->z3;
    if (OPS[term->op].shape == SHAPE_CAST)
        return extend(term, x);
    if (x->width == 1)
        return compute_on_conditions(term->op, x);
    Z3_ast sign = number(z3, bits_sign(x->width));
    // clang-format off
    switch (term->op) {
    case OP_ADD:
    case OP_SUB:  return add_or_subtract(term->op == OP_ADD, x).value;
    case OP_AND:  return Z3_mk_ite(z3, is_negative(x, x->a), minus(z3, x->a, sign), x->a);
    case OP_XOR:  return x->b != sign ? minus(z3, x->b, x->a)
                       : Z3_mk_ite(z3, is_negative(x, x->a), minus(z3, x->a, sign), plus(z3, x->a, sign));
    case OP_LSHR: return pick(x, is_negative(x, x->a), 1, 0);
    case OP_ASHR: return pick(x, is_negative(x, x->a), bits_mask(x->width), 0);
    case OP_SMIN: return Z3_mk_ite(z3, compare(OP_SLT, x), x->a, x->b);
    case OP_SMAX: return Z3_mk_ite(z3, compare(OP_SGT, x), x->a, x->b);
    case OP_UMIN: return Z3_mk_ite(z3, compare(OP_ULT, x), x->a, x->b);
    case OP_UMAX: return Z3_mk_ite(z3, compare(OP_UGT, x), x->a, x->b);
    case OP_ABS:  return Z3_mk_ite(z3, is_negative(x, x->a), minus(z3, modulus(x), x->a), x->a);
    default:      return OPS[term->op].shape == SHAPE_COMPARE ? compare(term->op, x) : saturate(term->op, x);
    }
    // clang-format on
}

static Encoded apply(const Term *term, const Operands *x) {
    Z3_context z3 = x->z3;
    Encoded result = {compute(term, x), Z3_mk_false(z3)};
    if (term->flags & FLAG_SAMESIGN)
        result.poison = signs_differ(x, x->a, x->b);
    if (term->flags & FLAG_NUW)
        result.poison = add_or_subtract(term->op == OP_ADD, x).wraps_unsigned;
    if (term->flags & FLAG_NSW)
        result.poison =
            either(z3, result.poison, add_or_subtract(term->op == OP_ADD, x).wraps_signed);
    return result;
}

bool term_is_linear(const Graph *graph, const Term *term) {
    if (type_is_wide(term->type) || term->op == OP_BOX)
        return false;
    if (term->arity == 0 || term->op == OP_SELECT || term->op == OP_THAW)
        return true;
    const Op op = term->op;
    const TermId right = term->operands[term->arity - 1];
    const uint32_t width = graph_type(graph, right).bits;
    if (width > 1 && (op == OP_ADD || op == OP_SUB || OPS[op].shape == SHAPE_COMPARE))
        return true;
    if (term->flags)
        return false;
    if (op == OP_ZEXT || op == OP_SEXT)
        return true;
    if (width == 1)
        return op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_EQ || op == OP_NE;
    if (op == OP_AND)
        return graph_is_const(graph, right, bits_sign(width) - 1);
    if (op == OP_XOR)
        return graph_is_const(graph, right, ~(Bits)0) ||
               graph_is_const(graph, right, bits_sign(width));
    if (op == OP_LSHR || op == OP_ASHR)
        return graph_is_const(graph, right, width - 1);
    return op >= OP_SMIN && op <= OP_ABS;
}

const Theory INTEGERS = {literal, is_set, is_in_range, apply};
