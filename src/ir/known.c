#include "ir/known.h"

static uint64_t mask_of(uint32_t bits) {
    return (uint64_t)bits_mask(bits);
}

static int64_t signed_of(uint64_t value, uint32_t bits) {
    return (int64_t)bits_signed(value & mask_of(bits), bits);
}

// The least run of low bits that holds `value`.
static uint64_t filled(uint64_t value) {
    return value ? UINT64_MAX >> __builtin_clzll(value) : 0;
}

Known known_nothing(uint32_t bits) {
    return (Known){0, signed_of((uint64_t)bits_sign(bits), bits), (int64_t)mask_of(bits - 1)};
}

Known known_constant(uint64_t value, uint32_t bits) {
    return (Known){~value & mask_of(bits), signed_of(value, bits), signed_of(value, bits)};
}

Known known_either(Known a, Known b) {
    return (Known){a.zeros & b.zeros, MIN(a.least, b.least), MAX(a.most, b.most)};
}

bool known_allows(Known known, uint64_t value, uint32_t bits) {
    return !(value & known.zeros) && signed_of(value, bits) >= known.least &&
           signed_of(value, bits) <= known.most;
}

uint64_t known_coerce(Known known, uint64_t value, uint32_t bits) {
    if (known_allows(known, value, bits))
        return value;
    const Bits size = (Bits)((SignedBits)known.most - known.least + 1);
    if (!known_allows((Known){0, known.least, known.most}, value, bits))
        value = (uint64_t)known.least + (uint64_t)((value - (uint64_t)known.least) % size);
    return value & ~known.zeros & mask_of(bits);
}

// A range that does not fit has wrapped, and says nothing. The bits and the range tighten each
// other.
static Known settled(uint64_t zeros, SignedBits least, SignedBits most, uint32_t bits) {
    Known known = known_nothing(bits);
    if (least >= known.least && most <= known.most)
        known = (Known){0, (int64_t)least, (int64_t)most};
    known.zeros = zeros & mask_of(bits);
    if (known.zeros & bits_sign(bits)) {
        known.least = MAX(known.least, 0);
        known.most = MIN(known.most, (int64_t)(~known.zeros & mask_of(bits)));
    }
    if (known.least >= 0)
        known.zeros |= ~filled((uint64_t)known.most) & mask_of(bits);
    return known;
}

static Known with_zeros(uint64_t zeros, uint32_t bits) {
    return settled(zeros, known_nothing(bits).least, known_nothing(bits).most, bits);
}

static uint32_t trailing_zeros(Known a) {
    return a.zeros == UINT64_MAX ? MAX_KNOWN_BITS : (uint32_t)__builtin_ctzll(~a.zeros);
}

static Known product(Known a, SignedBits least, SignedBits most, uint64_t zeros, uint32_t bits) {
    const SignedBits corners[] = {a.least * least, a.least * most, a.most * least, a.most * most};
    return settled(zeros, MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3])),
                   MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3])), bits);
}

// Logic keeps the run of sign bits that both operands have.
static Known logic(uint64_t zeros, Known a, Known b, uint32_t bits) {
    const Known both = known_either(a, b);
    const SignedBits most = filled((uint64_t)MAX(MAX(both.most, ~both.least), 0));
    return settled(zeros, ~most, most, bits);
}

static Known shifted(Op op, Known a, Known amount, uint32_t bits) {
    if (amount.least != amount.most || amount.least < 0 || amount.least >= bits)
        return op == OP_ASHR || (op == OP_LSHR && a.least >= 0)
                   ? settled(0, MIN(a.least, 0), MAX(a.most, 0), bits)
                   : known_nothing(bits);
    const uint32_t by = (uint32_t)amount.least;
    if (op == OP_SHL)
        return product(a, (SignedBits)1 << by, (SignedBits)1 << by, a.zeros << by | mask_of(by),
                       bits);
    if (op == OP_ASHR || a.least >= 0)
        return settled((uint64_t)(signed_of(a.zeros, bits) >> by), a.least >> by, a.most >> by,
                       bits);
    return with_zeros(a.zeros >> by | ~mask_of(bits - by), bits);
}

static Known extreme(Op op, Known a, Known b, uint32_t bits) {
    const uint64_t zeros = a.zeros & b.zeros;
    const bool is_signed = op == OP_SMIN || op == OP_SMAX || (a.least >= 0 && b.least >= 0);
    if (is_signed && (op == OP_SMIN || op == OP_UMIN))
        return settled(zeros, MIN(a.least, b.least), MIN(a.most, b.most), bits);
    if (is_signed)
        return settled(zeros, MAX(a.least, b.least), MAX(a.most, b.most), bits);
    return op == OP_UMIN && (a.least >= 0 || b.least >= 0)
               ? settled(zeros, 0, a.least >= 0 ? a.most : b.most, bits)
               : known_either(a, b);
}

Known known_result(Op op, uint32_t bits, uint32_t operand_bits, const Known *operands) {
    const Known a = operands[0];
    const Known b = operands[OPS[op].arity > 1];
    const uint64_t low_zeros = mask_of(MIN(trailing_zeros(a), trailing_zeros(b)));
    switch (op) {
    case OP_ADD:
        return settled(low_zeros, (SignedBits)a.least + b.least, (SignedBits)a.most + b.most, bits);
    case OP_SUB:
        return settled(low_zeros, (SignedBits)a.least - b.most, (SignedBits)a.most - b.least, bits);
    case OP_MUL:
        return product(a, b.least, b.most, mask_of(trailing_zeros(a) + trailing_zeros(b)), bits);
    case OP_UDIV:
    case OP_UREM:
    case OP_USUB_SAT:
        return a.least >= 0 ? settled(0, 0, a.most, bits) : known_nothing(bits);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return shifted(op, a, b, bits);
    case OP_AND:
        return logic(a.zeros | b.zeros, a, b, bits);
    case OP_OR:
    case OP_XOR:
        return logic(a.zeros & b.zeros, a, b, bits);
    case OP_SELECT:
        return known_either(operands[1], operands[2]);
    case OP_ZEXT:
        return a.least >= 0 ? settled(a.zeros, a.least, a.most, bits)
                            : with_zeros(a.zeros | ~mask_of(operand_bits), bits);
    case OP_SEXT:
    case OP_TRUNC:
        return settled((uint64_t)signed_of(a.zeros, operand_bits), a.least, a.most, bits);
    case OP_SMIN:
    case OP_SMAX:
    case OP_UMIN:
    case OP_UMAX:
        return extreme(op, a, b, bits);
    case OP_ABS:
        return settled(low_zeros, 0, MAX(-(SignedBits)a.least, a.most), bits);
    case OP_CTPOP:
    case OP_CTLZ:
    case OP_CTTZ:
        return settled(0, 0, bits, bits);
    default:
        return known_nothing(bits);
    }
}

// ---- Facts

Fact fact_in_range(Graph *graph, TermId value, int64_t least, int64_t most) {
    const Type type = graph_type(graph, value);
    const TermId low = graph_const(graph, type, (Bits)(SignedBits)least);
    return (Fact){value, low, graph_const(graph, type, (Bits)(SignedBits)most), NO_TERM};
}

Fact fact_clear(Graph *graph, TermId value, SignedBits zeros) {
    return (Fact){value, NO_TERM, NO_TERM,
                  graph_const(graph, graph_type(graph, value), (Bits)zeros)};
}

TermId fact_condition(Graph *graph, Fact fact) {
    const Type type = graph_type(graph, fact.value);
    const TermId always = graph_const(graph, type_with_bits(type, 1), 1);
    if (fact.clear != NO_TERM) {
        const TermId set = graph_binary(graph, OP_AND, fact.value, fact.clear);
        return graph_binary(graph, OP_THAW,
                            graph_binary(graph, OP_EQ, set, graph_const(graph, type, 0)), always);
    }
    const TermId above = graph_binary(graph, OP_SGE, fact.value, fact.least);
    const TermId below = graph_binary(graph, OP_SLE, fact.value, fact.most);
    return graph_binary(graph, OP_THAW, graph_binary(graph, OP_AND, above, below), always);
}
