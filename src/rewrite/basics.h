/* Small things that all of the rewriter needs. It calls no library, so it even divides by itself:
 * some machines have no instruction for that. */
#ifndef FOLDRY_BASICS_H
#define FOLDRY_BASICS_H

#include "foldry/foldry.h"

/* `static` where the files are joined into one. */
#ifndef FOLDRY_INTERNAL
#define FOLDRY_INTERNAL
#endif

static inline uint32_t byte_at(const uint32_t *words, size_t index) {
    return words[index / 4] >> index % 4 * 8 & 0xFF;
}

static inline uint64_t low_ones(uint32_t bits) {
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline uint64_t sign_bit(uint32_t bits) {
    return low_ones(bits) ^ low_ones(bits) >> 1;
}

static inline int64_t as_signed(uint64_t value, uint32_t bits) {
    return value & sign_bit(bits) ? -(int64_t)(~value & low_ones(bits)) - 1
                                  : (int64_t)(value & low_ones(bits));
}

/* The number of bits up to the highest that is set. */
static inline uint32_t bit_length(uint64_t value) {
    uint32_t length = 0;
    for (uint32_t step = 32; step > 0; step /= 2) {
        if (value >> step) {
            value >>= step;
            length += step;
        }
    }
    return length + (uint32_t)value;
}

static inline uint32_t trailing_zeros(uint64_t value) {
    return bit_length(~value & (value - 1));
}

static inline uint32_t quotient(uint32_t dividend, uint32_t divisor) {
    for (; divisor > 1 && !(divisor & 1); divisor /= 2)
        dividend /= 2;
    if (divisor == 1)
        return dividend;
    uint32_t result = 0;
    for (uint32_t bit = bit_length(dividend); bit-- > 0;) {
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            result |= UINT32_C(1) << bit;
        }
    }
    return result;
}

static inline int divides(uint32_t divisor, uint32_t dividend) {
    return quotient(dividend, divisor) * divisor == dividend;
}

static inline FoldryType make_type(uint32_t bits, uint32_t lanes) {
    FoldryType type;
    type.bits = (uint16_t)bits;
    type.lanes = (uint16_t)lanes;
    return type;
}

static inline int is_access(uint32_t opcode) {
    return opcode == FOLDRY_OP_LOAD || opcode == FOLDRY_OP_STORE;
}

static inline int is_cast(uint32_t opcode) {
    return opcode >= FOLDRY_OP_ZEXT && opcode <= FOLDRY_OP_TRUNC;
}

static inline int is_division(uint32_t opcode) {
    return opcode >= FOLDRY_OP_UDIV && opcode <= FOLDRY_OP_SREM;
}

static inline int commutes(uint32_t opcode) {
    return opcode == FOLDRY_OP_ADD || opcode == FOLDRY_OP_MUL ||
           (opcode >= FOLDRY_OP_AND && opcode <= FOLDRY_OP_NE) ||
           (opcode >= FOLDRY_OP_SMIN && opcode <= FOLDRY_OP_UMAX);
}

static inline int is_compare(uint32_t opcode) {
    return (opcode >= FOLDRY_OP_EQ && opcode <= FOLDRY_OP_SLE) ||
           (opcode >= FOLDRY_OP_FCMP && opcode < FOLDRY_OP_LOAD);
}

/* Of an operation that gives each lane from the same lane of its operands; 0 for any other. */
static inline uint32_t lanewise_arity(uint32_t opcode) {
    if (opcode == FOLDRY_OP_SELECT || opcode == FOLDRY_OP_FSHL)
        return 3;
    if (is_cast(opcode) || (opcode >= FOLDRY_OP_ABS && opcode <= FOLDRY_OP_CTTZ) ||
        opcode == FOLDRY_OP_FABS)
        return 1;
    return (opcode >= FOLDRY_OP_ADD && opcode < FOLDRY_OP_ABS) || is_compare(opcode) ? 2 : 0;
}

static inline void view_clear(FoldryView *view) {
    view->opcode = FOLDRY_OP_OPAQUE;
    view->flags = view->use_count = view->traits = 0;
    view->type.bits = view->type.lanes = 0;
    view->constant = 0;
    view->accumulator = 0;
}

static inline void view_inspect(const FoldryHost *host, FoldryValue value, FoldryView *view) {
    view_clear(view);
    host->inspect(host->context, value, view);
}

/* With no operands yet. */
static inline void instruction_start(FoldryInstruction *instruction, uint32_t opcode,
                                     FoldryType type) {
    instruction->opcode = opcode;
    instruction->type = instruction->rule_type = type;
    instruction->flags = instruction->operand_count = 0;
    instruction->accesses[0] = instruction->accesses[1] = 0;
    instruction->traits = instruction->first_lane = 0;
    instruction->lane_step = 0;
    instruction->lanes = NULL;
}

#endif
