#include "values.h"

/* Sums of numbers of up to this length, and products of this length, fit in 64 bits. */
enum { SAFE_LENGTH = 62 };

static uint64_t count_ones(uint64_t value) {
    uint64_t count = 0;
    for (; value; value &= value - 1)
        count++;
    return count;
}

static int64_t shift_down(int64_t value, uint32_t by) {
    return value < 0 ? ~(~value >> by) : value >> by;
}

int constant_fold(uint32_t opcode, uint32_t bits, uint64_t a, uint64_t b, uint64_t *result) {
    const uint64_t sign = sign_bit(bits);
    if (opcode >= FOLDRY_OP_SHL && opcode <= FOLDRY_OP_ASHR && b >= bits)
        return 0;
    /* clang-format off */
    switch (opcode) {
    case FOLDRY_OP_ADD:   *result = a + b; break;
    case FOLDRY_OP_SUB:   *result = a - b; break;
    case FOLDRY_OP_MUL:   *result = a * b; break;
    case FOLDRY_OP_SHL:   *result = a << b; break;
    case FOLDRY_OP_LSHR:  *result = a >> b; break;
    case FOLDRY_OP_ASHR:  *result = (uint64_t)shift_down(as_signed(a, bits), (uint32_t)b); break;
    case FOLDRY_OP_AND:   *result = a & b; break;
    case FOLDRY_OP_OR:    *result = a | b; break;
    case FOLDRY_OP_XOR:   *result = a ^ b; break;
    case FOLDRY_OP_EQ:    *result = a == b; break;
    case FOLDRY_OP_NE:    *result = a != b; break;
    case FOLDRY_OP_UGT:   *result = a > b; break;
    case FOLDRY_OP_UGE:   *result = a >= b; break;
    case FOLDRY_OP_ULT:   *result = a < b; break;
    case FOLDRY_OP_ULE:   *result = a <= b; break;
    case FOLDRY_OP_SGT:   *result = (a ^ sign) > (b ^ sign); break;
    case FOLDRY_OP_SGE:   *result = (a ^ sign) >= (b ^ sign); break;
    case FOLDRY_OP_SLT:   *result = (a ^ sign) < (b ^ sign); break;
    case FOLDRY_OP_SLE:   *result = (a ^ sign) <= (b ^ sign); break;
    case FOLDRY_OP_ZEXT:
    case FOLDRY_OP_TRUNC: *result = a; break;
    case FOLDRY_OP_SEXT:  *result = (uint64_t)as_signed(a, bits); break;
    case FOLDRY_OP_CTPOP: *result = count_ones(a); break;
    case FOLDRY_OP_CTLZ:  *result = bits - bit_length(a); break;
    case FOLDRY_OP_CTTZ:  *result = a ? trailing_zeros(a) : bits; break;
    default:              return 0;
    }
    /* clang-format on */
    return 1;
}

/* ---- Ranges */

static int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* The bits that the range's numbers need beside their sign. */
static uint32_t length_of(const FoldryKnown *range) {
    return bit_length((uint64_t)greater(greater(range->most, ~range->least), 0));
}

void range_of_type(FoldryKnown *range, uint32_t bits) {
    range->zeros = 0;
    range->most = (int64_t)(low_ones(bits) >> 1);
    range->least = ~range->most;
}

void range_of_constant(FoldryKnown *range, uint64_t value, uint32_t bits) {
    range->zeros = ~value & low_ones(bits);
    range->least = range->most = as_signed(value, bits);
}

void range_include(FoldryKnown *range, const FoldryKnown *other) {
    range->zeros &= other->zeros;
    range->least = lesser(range->least, other->least);
    range->most = greater(range->most, other->most);
}

/* Bounds that do not fit have wrapped, and say nothing. The bits and the bounds tighten each other.
 */
static void settle(FoldryKnown *range, uint64_t zeros, int64_t least, int64_t most, uint32_t bits) {
    range_of_type(range, bits);
    if (least >= range->least && most <= range->most) {
        range->least = least;
        range->most = most;
    }
    range->zeros = zeros & low_ones(bits);
    if (range->zeros & sign_bit(bits)) {
        range->least = greater(range->least, 0);
        range->most = lesser(range->most, (int64_t)(~zeros & low_ones(bits)));
    }
    if (range->least >= 0)
        range->zeros |= ~low_ones(bit_length((uint64_t)range->most)) & low_ones(bits);
}

static void settle_zeros(FoldryKnown *range, uint64_t zeros, uint32_t bits) {
    settle(range, zeros, INT64_MIN, INT64_MAX, bits);
}

static void range_of_sum(FoldryKnown *range, int subtracts, const FoldryKnown *a,
                         const FoldryKnown *b, uint32_t bits) {
    const uint64_t zeros = low_ones(trailing_zeros(~(a->zeros & b->zeros)));
    if (length_of(a) > SAFE_LENGTH - 1 || length_of(b) > SAFE_LENGTH - 1)
        settle_zeros(range, zeros, bits);
    else if (subtracts)
        settle(range, zeros, a->least - b->most, a->most - b->least, bits);
    else
        settle(range, zeros, a->least + b->least, a->most + b->most, bits);
}

static void range_of_product(FoldryKnown *range, const FoldryKnown *a, const FoldryKnown *b,
                             uint64_t zeros, uint32_t bits) {
    if (length_of(a) + length_of(b) > SAFE_LENGTH) {
        settle_zeros(range, zeros, bits);
        return;
    }
    const int64_t p = a->least * b->least;
    const int64_t q = a->least * b->most;
    const int64_t r = a->most * b->least;
    const int64_t s = a->most * b->most;
    settle(range, zeros, lesser(lesser(p, q), lesser(r, s)), greater(greater(p, q), greater(r, s)),
           bits);
}

/* Logic keeps the run of sign bits that both operands have. */
static void range_of_logic(FoldryKnown *range, uint64_t zeros, const FoldryKnown *a,
                           const FoldryKnown *b, uint32_t bits) {
    const int64_t most = (int64_t)(low_ones(length_of(a)) | low_ones(length_of(b)));
    settle(range, zeros, ~most, most, bits);
}

static void range_of_shift(FoldryKnown *range, uint32_t opcode, const FoldryKnown *a,
                           const FoldryKnown *amount, uint32_t bits) {
    const int keeps_sign = opcode == FOLDRY_OP_ASHR || (opcode == FOLDRY_OP_LSHR && a->least >= 0);
    const uint32_t by = (uint32_t)amount->least;
    if (amount->least != amount->most || amount->least < 0 || amount->least >= bits) {
        settle(range, 0, keeps_sign ? lesser(a->least, 0) : INT64_MIN,
               keeps_sign ? greater(a->most, 0) : INT64_MAX, bits);
    } else if (opcode == FOLDRY_OP_SHL) {
        FoldryKnown factor;
        range_of_constant(&factor, UINT64_C(1) << by, 64);
        range_of_product(range, a, &factor, a->zeros << by | low_ones(by), bits);
    } else if (keeps_sign) {
        settle(range, (uint64_t)shift_down(as_signed(a->zeros, bits), by), shift_down(a->least, by),
               shift_down(a->most, by), bits);
    } else {
        settle_zeros(range, a->zeros >> by | ~low_ones(bits - by), bits);
    }
}

static void range_of_extreme(FoldryKnown *range, uint32_t opcode, const FoldryKnown *a,
                             const FoldryKnown *b, uint32_t bits) {
    const uint64_t zeros = a->zeros & b->zeros;
    const int is_signed = opcode <= FOLDRY_OP_SMAX || (a->least >= 0 && b->least >= 0);
    if (is_signed && (opcode == FOLDRY_OP_SMIN || opcode == FOLDRY_OP_UMIN))
        settle(range, zeros, lesser(a->least, b->least), lesser(a->most, b->most), bits);
    else if (is_signed)
        settle(range, zeros, greater(a->least, b->least), greater(a->most, b->most), bits);
    else if (opcode == FOLDRY_OP_UMIN && (a->least >= 0 || b->least >= 0))
        settle(range, zeros, 0, a->least >= 0 ? a->most : b->most, bits);
    else
        settle(range, zeros, lesser(a->least, b->least), greater(a->most, b->most), bits);
}

void range_of_result(FoldryKnown *range, uint32_t opcode, uint32_t bits, uint32_t operand_bits,
                     const FoldryKnown *a, const FoldryKnown *b) {
    range_of_type(range, bits);
    switch (opcode) {
    case FOLDRY_OP_ADD:
    case FOLDRY_OP_SUB:
    case FOLDRY_OP_PAIRSUM:
        range_of_sum(range, opcode == FOLDRY_OP_SUB, a, b, bits);
        break;
    case FOLDRY_OP_MUL:
        range_of_product(range, a, b,
                         low_ones(trailing_zeros(~a->zeros) + trailing_zeros(~b->zeros)), bits);
        break;
    case FOLDRY_OP_UDIV:
    case FOLDRY_OP_UREM:
    case FOLDRY_OP_USUB_SAT:
        if (a->least >= 0)
            settle(range, 0, 0, a->most, bits);
        break;
    case FOLDRY_OP_SHL:
    case FOLDRY_OP_LSHR:
    case FOLDRY_OP_ASHR:
        range_of_shift(range, opcode, a, b, bits);
        break;
    case FOLDRY_OP_AND:
        range_of_logic(range, a->zeros | b->zeros, a, b, bits);
        break;
    case FOLDRY_OP_OR:
    case FOLDRY_OP_XOR:
        range_of_logic(range, a->zeros & b->zeros, a, b, bits);
        break;
    case FOLDRY_OP_ZEXT:
        if (a->least >= 0)
            settle(range, a->zeros, a->least, a->most, bits);
        else
            settle_zeros(range, a->zeros | ~low_ones(operand_bits), bits);
        break;
    case FOLDRY_OP_SEXT:
    case FOLDRY_OP_TRUNC:
        settle(range, (uint64_t)as_signed(a->zeros, operand_bits), a->least, a->most, bits);
        break;
    case FOLDRY_OP_SMIN:
    case FOLDRY_OP_SMAX:
    case FOLDRY_OP_UMIN:
    case FOLDRY_OP_UMAX:
        range_of_extreme(range, opcode, a, b, bits);
        break;
    case FOLDRY_OP_ABS:
        if (a->least > INT64_MIN)
            settle(range, low_ones(trailing_zeros(~a->zeros)), 0, greater(-a->least, a->most),
                   bits);
        break;
    case FOLDRY_OP_CTPOP:
    case FOLDRY_OP_CTLZ:
    case FOLDRY_OP_CTTZ:
        settle(range, 0, 0, bits, bits);
        break;
    case FOLDRY_OP_SELECT:
    case FOLDRY_OP_EVEN:
    case FOLDRY_OP_ODD:
    case FOLDRY_OP_CONCAT:
    case FOLDRY_OP_SLICE:
    case FOLDRY_OP_SHUFFLE:
        settle(range, a->zeros & b->zeros, lesser(a->least, b->least), greater(a->most, b->most),
               bits);
        break;
    default:
        break;
    }
}
