#include "ir/eval.h"

#include "ir/wide.h"

static const Lane POISON = {0, true};

// One operation's operands, read both ways.
typedef struct {
    Bits a, b;
    SignedBits signed_a, signed_b;
    uint32_t width;
} Operands;

static bool fits_signed(SignedBits value, uint32_t width) {
    return bits_signed((Bits)value & bits_mask(width), width) == value;
}

static bool wraps_unsigned(Op op, const Operands *x) {
    Bits exact = 0;
    const bool overflow = op == OP_ADD   ? __builtin_add_overflow(x->a, x->b, &exact)
                          : op == OP_SUB ? __builtin_sub_overflow(x->a, x->b, &exact)
                                         : __builtin_mul_overflow(x->a, x->b, &exact);
    return overflow || exact > bits_mask(x->width);
}

static bool wraps_signed(Op op, const Operands *x) {
    const SignedBits a = x->signed_a;
    const SignedBits b = x->signed_b;
    SignedBits exact = 0;
    const bool overflow = op == OP_ADD   ? __builtin_add_overflow(a, b, &exact)
                          : op == OP_SUB ? __builtin_sub_overflow(a, b, &exact)
                                         : __builtin_mul_overflow(a, b, &exact);
    return overflow || !fits_signed(exact, x->width);
}

static Bits count_ones(Bits value) {
    return (Bits)__builtin_popcountll((uint64_t)value) +
           (Bits)__builtin_popcountll((uint64_t)(value >> 64));
}

static Bits count_leading_zeros(Bits value, uint32_t width) {
    for (; value; value >>= 1)
        width--;
    return width;
}

static Bits signed_limit(const Operands *x) {
    return x->signed_a < 0 ? bits_sign(x->width) : bits_sign(x->width) - 1;
}

static bool is_out_of_domain(Op op, const Operands *x) {
    if (op_has(op, TRAIT_SHIFTS))
        return x->b >= x->width;
    if ((op == OP_SDIV || op == OP_SREM) && x->a == bits_sign(x->width) && x->signed_b == -1)
        return true;
    return op_has(op, TRAIT_DIVIDES) && x->b == 0;
}

static Bits compute(Op op, const Operands *x) {
    const Bits a = x->a;
    const Bits b = x->b;
    const SignedBits signed_a = x->signed_a;
    const SignedBits signed_b = x->signed_b;
    if (b == 0 && op >= OP_UDIV && op <= OP_SREM)
        g_assert_not_reached();
    // clang-format off
    switch (op) {
    case OP_ADD:      return a + b;
    case OP_SUB:      return a - b;
    case OP_MUL:      return a * b;
    case OP_UDIV:     return a / b;
    case OP_SDIV:     return (Bits)(signed_a / signed_b);
    case OP_UREM:     return a % b;
    case OP_SREM:     return (Bits)(signed_a % signed_b);
    case OP_SHL:      return a << b;
    case OP_LSHR:     return a >> b;
    case OP_ASHR:     return (Bits)(signed_a >> b);
    case OP_AND:      return a & b;
    case OP_OR:       return a | b;
    case OP_XOR:      return a ^ b;
    case OP_EQ:       return a == b;
    case OP_NE:       return a != b;
    case OP_UGT:      return a > b;
    case OP_UGE:      return a >= b;
    case OP_ULT:      return a < b;
    case OP_ULE:      return a <= b;
    case OP_SGT:      return signed_a > signed_b;
    case OP_SGE:      return signed_a >= signed_b;
    case OP_SLT:      return signed_a < signed_b;
    case OP_SLE:      return signed_a <= signed_b;
    case OP_ZEXT:
    case OP_TRUNC:    return a;
    case OP_SEXT:     return (Bits)signed_a;
    case OP_SMIN:     return signed_a < signed_b ? a : b;
    case OP_SMAX:     return signed_a > signed_b ? a : b;
    case OP_UMIN:     return MIN(a, b);
    case OP_UMAX:     return MAX(a, b);
    case OP_UADD_SAT: return wraps_unsigned(OP_ADD, x) ? ~(Bits)0 : a + b;
    case OP_USUB_SAT: return wraps_unsigned(OP_SUB, x) ? 0 : a - b;
    case OP_SADD_SAT: return wraps_signed(OP_ADD, x) ? signed_limit(x) : a + b;
    case OP_SSUB_SAT: return wraps_signed(OP_SUB, x) ? signed_limit(x) : a - b;
    case OP_ABS:      return signed_a < 0 ? -a : a;
    case OP_CTPOP:    return count_ones(a);
    case OP_CTLZ:     return count_leading_zeros(a, x->width);
    case OP_CTTZ:     return count_ones(~a & (a - 1) & bits_mask(x->width));
    default:          g_assert_not_reached();
    }
    // clang-format on
}

// The flags whose promise this result breaks, whether or not the term has them.
static uint32_t broken_flags(const Term *term, const Operands *x, Bits result) {
    const SignedBits signed_result = bits_signed(result, term->type.bits);
    switch (term->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
        return (wraps_unsigned(term->op, x) ? FLAG_NUW : 0U) |
               (wraps_signed(term->op, x) ? FLAG_NSW : 0U);
    case OP_SHL:
        return (result >> x->b != x->a ? FLAG_NUW : 0U) |
               (signed_result >> x->b != x->signed_a ? FLAG_NSW : 0U);
    case OP_TRUNC:
        return (result != x->a ? FLAG_NUW : 0U) | (signed_result != x->signed_a ? FLAG_NSW : 0U);
    case OP_UDIV:
        return x->a % x->b ? FLAG_EXACT : 0;
    case OP_SDIV:
        return x->signed_a % x->signed_b ? FLAG_EXACT : 0;
    case OP_LSHR:
    case OP_ASHR:
        return x->a & bits_mask((uint32_t)x->b) ? FLAG_EXACT : 0;
    case OP_OR:
        return x->a & x->b ? FLAG_DISJOINT : 0;
    case OP_ZEXT:
        return x->signed_a < 0 ? FLAG_NNEG : 0;
    case OP_ABS:
        return x->a == bits_sign(x->width) ? FLAG_NSW : 0;
    case OP_CTLZ:
    case OP_CTTZ:
        return x->a == 0 ? FLAG_NONZERO : 0;
    default:
        return (x->signed_a < 0) != (x->signed_b < 0) ? FLAG_SAMESIGN : 0;
    }
}

static Lane eval_strict(const Term *term, uint32_t width, const Lane *a, const Lane *b) {
    const Operands x = {a->bits, b->bits, bits_signed(a->bits, width), bits_signed(b->bits, width),
                        width};
    if (a->poison || b->poison || is_out_of_domain(term->op, &x))
        return POISON;
    const Bits result = compute(term->op, &x) & bits_mask(term->type.bits);
    if (term->flags && (term->flags & broken_flags(term, &x, result)))
        return POISON;
    return (Lane){result, false};
}

// The operands are read where they lie: copying a lane that was just written stalls the processor.
static Lane eval_in_place(const Term *term, uint32_t width, const Lane *values, const TermId *at) {
    switch (term->op) {
    case OP_CONST:
        return (Lane){term->imm, false};
    case OP_POISON:
        return POISON;
    case OP_SELECT:
        return values[at[0]].poison ? POISON : values[at[values[at[0]].bits ? 1 : 2]];
    case OP_FREEZE:
        return (Lane){values[at[0]].bits, false};
    case OP_BOX:
        return values[at[0]];
    case OP_THAW:
        return values[at[values[at[0]].poison ? 1 : 0]];
    default:
        return eval_strict(term, width, &values[at[0]], &values[at[term->arity > 1]]);
    }
}

Lane eval_term(const Term *term, uint32_t width, const Lane *operands) {
    static const TermId IN_ORDER[MAX_OPERANDS] = {0, 1, 2, 3};
    return eval_in_place(term, width, operands, IN_ORDER);
}

__attribute__((flatten)) void eval_terms(const Graph *graph, const GArray *order, Lane *values) {
    g_autoptr(WideValues) wide = NULL;
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        if (term->op == OP_INPUT || term->op == OP_CHOICE)
            continue;
        const uint32_t width = term->arity ? graph_type(graph, term->operands[0]).bits : 0;
        if (width <= MAX_BITS && term->type.bits <= MAX_BITS) {
            values[id] = eval_in_place(term, width, values, term->operands);
            continue;
        }
        wide = wide ? wide : wide_values_new();
        values[id] = wide_eval(wide, graph, id, values);
    }
}
