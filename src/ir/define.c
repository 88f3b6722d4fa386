// The defined operations on integers.
#include "ir/define.h"

#include "ir/copy.h"

static Value funnel_shift(bool is_left, Value high, Value low, Value amount) {
    const uint32_t bits = width_of(high);
    if (bits == 1)
        return strict_in(amount, strict_in(is_left ? low : high, is_left ? high : low));
    const Value near = bits & (bits - 1) ? value_apply(OP_UREM, 0, amount, like(amount, bits))
                                         : bit_and(amount, like(amount, bits - 1));
    const Value far = minus(like(near, bits - 1), near);
    return bit_or(
        value_apply(OP_SHL, 0, is_left ? high : shift_left(high, 1), is_left ? near : far),
        value_apply(OP_LSHR, 0, is_left ? shift_right(low, 1) : low, is_left ? far : near));
}

static Value reverse(Value a, uint32_t unit) {
    const uint32_t low = width_of(a) / unit / 2 * unit;
    return low == 0 ? a
                    : join(reverse(field(a, 0, low), unit),
                           reverse(field(a, low, width_of(a) - low), unit));
}

static Value compare_three_ways(Op below_op, Value a, Value b, uint32_t bits) {
    return pick(value_apply(below_op, 0, a, b), sized(a, bits, -1), resize(unequal(a, b), bits));
}

static Value shift_saturating(bool is_signed, Value a, Value amount) {
    const Value sign = {a.graph, graph_sign_bit(a.graph, type_int(width_of(a)))};
    const Value limit = is_signed ? pick(is_negative(a), sign, bit_not(sign)) : like(a, -1);
    const Value exact = value_apply(OP_SHL, is_signed ? FLAG_NSW : FLAG_NUW, a, amount);
    return strict_in(value_apply(OP_SHL, 0, a, amount), or_if_poison(exact, limit));
}

static Value overflows(const Term *term, Value a, Value b) {
    return strict_in(a, strict_in(b, is_poison(value_apply((Op)term->imm, term->flags, a, b))));
}

static Value is_member(Value a, Value low, Value high) {
    const Value word = pick(below(a, like(a, 64)), low, high);
    const Value bit = resize(bit_and(a, like(a, 63)), width_of(word));
    return bit_and(below(a, like(a, 128)), resize(value_apply(OP_LSHR, 0, word, bit), 1));
}

TermId define_term(Graph *graph, const Term *term, const Chooser *chooser) {
    Value x[MAX_OPERANDS];
    for (uint8_t i = 0; i < MAX_OPERANDS; i++)
        x[i] = (Value){graph, term->operands[i < term->arity ? i : 0]};
    switch (term->op) {
    case OP_FSHL:
    case OP_FSHR:
        return funnel_shift(term->op == OP_FSHL, x[0], x[1], x[2]).id;
    case OP_BSWAP:
    case OP_BITREVERSE:
        return reverse(x[0], term->op == OP_BSWAP ? 8 : 1).id;
    case OP_SCMP:
    case OP_UCMP:
        return compare_three_ways(term->op == OP_SCMP ? OP_SLT : OP_ULT, x[0], x[1],
                                  term->type.bits)
            .id;
    case OP_USHL_SAT:
    case OP_SSHL_SAT:
        return shift_saturating(term->op == OP_SSHL_SAT, x[0], x[1]).id;
    case OP_PTRMASK:
        return bit_and(x[0], join(like(x[1], -1), x[1])).id;
    case OP_MEMBER:
        return is_member(x[0], x[1], x[2]).id;
    case OP_OVERFLOWS:
        return overflows(term, x[0], x[1]).id;
    case OP_OFFSET:
        return define_offset(term, x).id;
    default:
        return define_float(term, x, chooser).id;
    }
}

static TermId copy_defined(Copier *copier, TermId original, Term term) {
    if (term.op == OP_UNDEF)
        return graph_leaf(copier->to, OP_POISON, term.type, 0);
    if (term.op == OP_FREEZE && term.operands[0] == copier->from->terms[original].operands[0])
        return original;
    term.flags &= (uint16_t)~FLAG_NSZ;
    return op_is_defined(term.op) ? define_term(copier->to, &term, NULL) : NO_TERM;
}

TermId define_all(Graph *graph, TermId root) {
    g_autoptr(Copier) copier = copier_new(graph, graph);
    copier->hook = copy_defined;
    return copier_copy(copier, root);
}
