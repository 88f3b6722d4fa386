// A value is a bit-vector of its width. So is a condition, where arithmetic is done on it.
#include "smt/theory.h"

typedef Z3_ast (*Binary)(Z3_context, Z3_ast, Z3_ast);

// The operations that Z3 has, and that it defines as LLVM does wherever LLVM gives no poison.
static const Binary DIRECT[OP_COUNT] = {
    [OP_ADD] = Z3_mk_bvadd,   [OP_SUB] = Z3_mk_bvsub,   [OP_MUL] = Z3_mk_bvmul,
    [OP_UDIV] = Z3_mk_bvudiv, [OP_SDIV] = Z3_mk_bvsdiv, [OP_UREM] = Z3_mk_bvurem,
    [OP_SREM] = Z3_mk_bvsrem, [OP_SHL] = Z3_mk_bvshl,   [OP_LSHR] = Z3_mk_bvlshr,
    [OP_ASHR] = Z3_mk_bvashr, [OP_AND] = Z3_mk_bvand,   [OP_OR] = Z3_mk_bvor,
    [OP_XOR] = Z3_mk_bvxor,   [OP_EQ] = Z3_mk_eq,       [OP_NE] = differs,
    [OP_UGT] = Z3_mk_bvugt,   [OP_UGE] = Z3_mk_bvuge,   [OP_ULT] = Z3_mk_bvult,
    [OP_ULE] = Z3_mk_bvule,   [OP_SGT] = Z3_mk_bvsgt,   [OP_SGE] = Z3_mk_bvsge,
    [OP_SLT] = Z3_mk_bvslt,   [OP_SLE] = Z3_mk_bvsle,
};

static Z3_ast literal(Z3_context z3, Bits value, uint32_t width) {
    if (width > MAX_BITS)
        return Z3_mk_sign_ext(z3, width - MAX_BITS, literal(z3, value, MAX_BITS));
    if (width > 64)
        return Z3_mk_concat(z3, literal(z3, value >> 64, width - 64), literal(z3, value, 64));
    return Z3_mk_unsigned_int64(z3, (uint64_t)(value & bits_mask(width)), Z3_mk_bv_sort(z3, width));
}

static Z3_ast bit_is_set(Z3_context z3, Z3_ast value, uint32_t place) {
    return Z3_mk_eq(z3, Z3_mk_extract(z3, place, place, value), literal(z3, 1, 1));
}

static Z3_ast constant(const Operands *x, Bits value) {
    return literal(x->z3, value, x->width);
}

static Z3_ast equals(const Operands *x, Z3_ast value, Bits bits) {
    return Z3_mk_eq(x->z3, value, constant(x, bits));
}

static Z3_ast least(const Operands *x) {
    return x->width <= MAX_BITS
               ? constant(x, bits_sign(x->width))
               : Z3_mk_concat(x->z3, literal(x->z3, 1, 1), literal(x->z3, 0, x->width - 1));
}

static Z3_ast is_negative(const Operands *x, Z3_ast value) {
    return bit_is_set(x->z3, value, x->width - 1);
}

// By widening, because Z3 4.8.12's own test for signed multiplication is wrong on constants.
static Z3_ast wraps(const Operands *x, Op op, bool is_signed) {
    Z3_context z3 = x->z3;
    Z3_ast (*const extend)(Z3_context, unsigned, Z3_ast) =
        is_signed ? Z3_mk_sign_ext : Z3_mk_zero_ext;
    g_assert(op >= OP_ADD && op <= OP_MUL && DIRECT[op]);
    const uint32_t extra = op == OP_MUL ? x->width : 1;
    Z3_ast exact = DIRECT[op](z3, extend(z3, extra, x->a), extend(z3, extra, x->b));
    return differs(z3, exact, extend(z3, extra, DIRECT[op](z3, x->a, x->b)));
}

static Z3_ast saturate(const Operands *x, Op op, bool is_signed) {

    Z3_ast limit =
        is_signed ? Z3_mk_ite(x->z3, is_negative(x, x->a), least(x), Z3_mk_bvnot(x->z3, least(x)))
                  : constant(x, op == OP_ADD ? ~(Bits)0 : 0);
    return Z3_mk_ite(x->z3, wraps(x, op, is_signed), limit, DIRECT[op](x->z3, x->a, x->b));
}

// The ones among bits `low` to `high`, summed as a tree of adders that are just wide enough.
static Z3_ast count_ones(Z3_context z3, Z3_ast value, uint32_t low, uint32_t high, uint32_t width) {
    const uint32_t needed = g_bit_storage(high - low + 1);
    const uint32_t middle = (low + high) / 2;
    Z3_ast sum = low == high ? Z3_mk_extract(z3, low, low, value)
                             : Z3_mk_bvadd(z3, count_ones(z3, value, low, middle, needed),
                                           count_ones(z3, value, middle + 1, high, needed));
    return Z3_mk_zero_ext(z3, width - needed, sum);
}

static Z3_ast count_zeros(const Operands *x, bool leading) {
    Z3_ast count = constant(x, x->width);
    for (uint32_t zeros = x->width; zeros-- > 0;) {
        Z3_ast stops = bit_is_set(x->z3, x->a, leading ? x->width - 1 - zeros : zeros);
        count = Z3_mk_ite(x->z3, stops, constant(x, zeros), count);
    }
    return count;
}

static Z3_ast pick(const Operands *x, Op compare) {
    return Z3_mk_ite(x->z3, DIRECT[compare](x->z3, x->a, x->b), x->a, x->b);
}

static Z3_ast compute(const Term *term, const Operands *x) {
    Z3_context z3 = x->z3;
    const uint32_t bits = term->type.bits;
    // clang-format off
    switch (term->op) {
    case OP_ZEXT:     return Z3_mk_zero_ext(z3, bits - x->width, x->a);
    case OP_SEXT:     return Z3_mk_sign_ext(z3, bits - x->width, x->a);
    case OP_TRUNC:    return Z3_mk_extract(z3, bits - 1, 0, x->a);
    case OP_SMIN:     return pick(x, OP_SLT);
    case OP_SMAX:     return pick(x, OP_SGT);
    case OP_UMIN:     return pick(x, OP_ULT);
    case OP_UMAX:     return pick(x, OP_UGT);
    case OP_UADD_SAT: return saturate(x, OP_ADD, false);
    case OP_USUB_SAT: return saturate(x, OP_SUB, false);
    case OP_SADD_SAT: return saturate(x, OP_ADD, true);
    case OP_SSUB_SAT: return saturate(x, OP_SUB, true);
    case OP_ABS:      return Z3_mk_ite(z3, is_negative(x, x->a), Z3_mk_bvneg(z3, x->a), x->a);
    case OP_CTPOP:    return count_ones(z3, x->a, 0, bits - 1, bits);
    case OP_CTLZ:     return count_zeros(x, true);
    case OP_CTTZ:     return count_zeros(x, false);
    default:          g_assert(DIRECT[term->op]); return DIRECT[term->op](z3, x->a, x->b);
    }
    // clang-format on
}

static Z3_ast is_out_of_domain(Op op, const Operands *x) {
    Z3_context z3 = x->z3;
    if (op_has(op, TRAIT_SHIFTS))
        return Z3_mk_bvuge(z3, x->b, constant(x, x->width));
    if (op == OP_SDIV || op == OP_SREM)
        return either(z3, equals(x, x->b, 0),
                      both(z3, Z3_mk_eq(z3, x->a, least(x)), equals(x, x->b, ~(Bits)0)));
    return op_has(op, TRAIT_DIVIDES) ? equals(x, x->b, 0) : Z3_mk_false(z3);
}

static Z3_ast loses_bits(const Term *term, const Operands *x, Z3_ast result, bool is_signed) {
    Z3_context z3 = x->z3;
    const uint32_t cut = x->width - term->type.bits;
    switch (term->op) {
    case OP_SHL:
        return differs(z3, DIRECT[is_signed ? OP_ASHR : OP_LSHR](z3, result, x->b), x->a);
    case OP_TRUNC:
        return differs(z3, (is_signed ? Z3_mk_sign_ext : Z3_mk_zero_ext)(z3, cut, result), x->a);
    case OP_ABS:
        return Z3_mk_eq(z3, x->a, least(x));
    default:
        return wraps(x, term->op, is_signed);
    }
}

static Z3_ast breaks(Flag flag, const Term *term, const Operands *x, Z3_ast result) {
    Z3_context z3 = x->z3;
    switch (flag) {
    case FLAG_NUW:
    case FLAG_NSW:
        return loses_bits(term, x, result, flag == FLAG_NSW);
    case FLAG_EXACT:
        if (op_has(term->op, TRAIT_SHIFTS))
            return differs(z3, Z3_mk_bvshl(z3, result, x->b), x->a);
        return differs(z3, DIRECT[term->op == OP_UDIV ? OP_UREM : OP_SREM](z3, x->a, x->b),
                       constant(x, 0));
    case FLAG_DISJOINT:
        return differs(z3, Z3_mk_bvand(z3, x->a, x->b), constant(x, 0));
    case FLAG_NNEG:
        return is_negative(x, x->a);
    case FLAG_SAMESIGN:
        return Z3_mk_xor(z3, is_negative(x, x->a), is_negative(x, x->b));
    case FLAG_NONZERO:
        return equals(x, x->a, 0);
    default:
        g_assert_not_reached();
    }
}

static Z3_ast as_bits(Z3_context z3, Z3_ast value) {
    return Z3_get_sort_kind(z3, Z3_get_sort(z3, value)) == Z3_BOOL_SORT
               ? Z3_mk_ite(z3, value, literal(z3, 1, 1), literal(z3, 0, 1))
               : value;
}

static Encoded apply(const Term *term, const Operands *given) {
    Z3_context z3 = given->z3;
    if (given->width == 1 && op_is_logic(term->op) && !term->flags)
        return (Encoded){.value = apply_logic(term->op, given), .poison = Z3_mk_false(z3)};
    const Operands x = {
        .z3 = z3, .a = as_bits(z3, given->a), .b = as_bits(z3, given->b), .width = given->width};
    const bool compares = OPS[term->op].shape == SHAPE_COMPARE;
    Encoded result = {.value = compares ? DIRECT[term->op](z3, x.a, x.b) : compute(term, &x),
                      .poison = is_out_of_domain(term->op, &x)};
    for (uint32_t i = 0; i < POISON_FLAG_COUNT; i++)
        if (term->flags >> i & 1)
            result.poison = either(z3, result.poison, breaks(1U << i, term, &x, result.value));
    if (term->type.bits == 1 && !compares)
        result.value = bit_is_set(z3, result.value, 0);
    return result;
}

static Z3_ast value_literal(Z3_context z3, Bits value, uint32_t width) {
    return width > 1 ? literal(z3, value, width) : value & 1 ? Z3_mk_true(z3) : Z3_mk_false(z3);
}

static Encoded leaf(Z3_context z3, const Term *term, Z3_ast value) {
    (void)term;
    return (Encoded){.value = value, .poison = Z3_mk_false(z3)};
}

static bool knows_all(const Graph *graph, const Term *term) {
    (void)graph, (void)term;
    return true;
}

const Theory BIT_VECTORS = {value_literal, leaf, apply, knows_all, NULL};

// ---- Hard terms, as unknown functions

static bool is_easy(const Graph *graph, const Term *term) {
    enum { MAX_EASY_BITS = 6 };
    if (term->op != OP_MUL && !op_has(term->op, TRAIT_DIVIDES))
        return term->op != OP_BOX;
    return term->type.bits <= MAX_EASY_BITS ||
           (term->op == OP_MUL && (graph->terms[term->operands[0]].op == OP_CONST ||
                                   graph->terms[term->operands[1]].op == OP_CONST));
}

static Z3_ast unknown_of(Op op, const Operands *x, Z3_ast a, Z3_ast b) {
    return unknown_function(x->z3, OPS[op].text, Z3_get_sort(x->z3, a), (Z3_ast[]){a, b}, 2);
}

static Z3_ast negated_if(Z3_context z3, Z3_ast condition, Z3_ast value) {
    return Z3_mk_ite(z3, condition, Z3_mk_bvneg(z3, value), value);
}

static Z3_ast unknown_product(const Operands *x) {
    Z3_ast low = pick(x, OP_ULT);
    Z3_ast high = pick(x, OP_UGT);
    return Z3_mk_ite(x->z3, equals(x, low, 0), low,
                     Z3_mk_ite(x->z3, equals(x, low, 1), high, unknown_of(OP_MUL, x, low, high)));
}

static Z3_ast unknown_quotient(const Operands *x) {
    Z3_context z3 = x->z3;
    Z3_ast half = Z3_mk_bvlshr(z3, x->a, constant(x, 1));
    Z3_ast any = unknown_of(OP_UDIV, x, x->a, x->b);
    Z3_ast is_plausible = both(z3, Z3_mk_bvule(z3, any, half), Z3_mk_bvule(z3, x->b, half));
    Z3_ast bounded = Z3_mk_ite(z3, both(z3, is_plausible, Z3_mk_not(z3, equals(x, any, 0))), any,
                               constant(x, 1));
    return Z3_mk_ite(z3, Z3_mk_bvult(z3, x->a, x->b), constant(x, 0),
                     Z3_mk_ite(z3, equals(x, x->b, 1), x->a, bounded));
}

static Z3_ast unknown_remainder(const Operands *x) {
    Z3_context z3 = x->z3;
    Z3_ast mask = Z3_mk_bvsub(z3, x->b, constant(x, 1));
    Z3_ast any = unknown_of(OP_UREM, x, x->a, x->b);
    Z3_ast bounded = Z3_mk_ite(z3, both(z3, Z3_mk_bvult(z3, any, x->b), differs(z3, x->a, x->b)),
                               any, constant(x, 0));
    return Z3_mk_ite(z3, Z3_mk_bvult(z3, x->a, x->b), x->a,
                     Z3_mk_ite(z3, equals(x, Z3_mk_bvand(z3, x->b, mask), 0),
                               Z3_mk_bvand(z3, x->a, mask), bounded));
}

// With the real operation for the unknown function, it is exact wherever that is defined.
static Z3_ast unknown_arithmetic(Op op, const Operands *x) {
    Z3_context z3 = x->z3;
    if (op == OP_MUL)
        return unknown_product(x);
    if (op == OP_UDIV || op == OP_UREM)
        return (op == OP_UDIV ? unknown_quotient : unknown_remainder)(x);
    Z3_ast a_is_negative = is_negative(x, x->a);
    Z3_ast b_is_negative = is_negative(x, x->b);
    const Operands sizes = {.z3 = z3,
                            .a = negated_if(z3, a_is_negative, x->a),
                            .b = negated_if(z3, b_is_negative, x->b),
                            .width = x->width};
    if (op == OP_SREM)
        return negated_if(z3, a_is_negative, unknown_remainder(&sizes));
    return negated_if(z3, Z3_mk_xor(z3, a_is_negative, b_is_negative), unknown_quotient(&sizes));
}

static Encoded approximate(Z3_context z3, const Graph *graph, TermId id, const Encoded *encoded,
                           Range range) {
    const Term *term = &graph->terms[id];
    const uint32_t width = term->type.bits;
    Z3_ast operands[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < term->arity; i++)
        operands[i] = encoded[term->operands[i]].value;
    if (term->op == OP_BOX)
        return leaf(z3, term,
                    unknown_function(z3, OPS[(Op)term->imm].text, Z3_get_sort(z3, operands[0]),
                                     operands + 1, (uint8_t)(term->arity - 1)));
    const Operands x = {.z3 = z3, .a = operands[0], .b = operands[1], .width = width};
    Encoded result = {.value = unknown_arithmetic(term->op, &x),
                      .poison = is_out_of_domain(term->op, &x)};
    if (term->op == OP_MUL && range.most < bits_mask(width))
        result.fact = Z3_mk_bvule(z3, result.value, constant(&x, range.most));
    return result;
}

const Theory EASY_BIT_VECTORS = {value_literal, leaf, apply, is_easy, approximate};
