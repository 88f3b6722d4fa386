// One step of getelementptr.
#include "ir/define.h"

static Value is_within(Value extent, Value address) {
    const uint32_t bits = width_of(address);
    // No object takes half of all addresses.
    const Value size = resize(field(extent, bits, bits - 1), bits);
    return bit_not(below(size, minus(address, field(extent, 0, bits))));
}

Value define_offset(const Term *term, const Value *operands) {
    const Value offset = operands[1];
    const uint32_t bits = width_of(offset);
    const Value address = field(operands[0], 0, bits);
    const Value provenance = field(operands[0], bits, bits);
    const Value moved = plus(address, offset);
    const Value wraps = below(moved, address);
    Value is_fit = term->flags & FLAG_NUW ? bit_not(wraps) : like(wraps, 1);
    if (term->flags & FLAG_NSW)
        is_fit = bit_and(is_fit, equal(wraps, is_negative(offset)));
    const Value moves = term->imm ? like(wraps, 1) : bit_not(is_zero(offset));
    if (term->flags & FLAG_NONZERO)
        is_fit = bit_and(is_fit, bit_not(bit_and(moves, bit_or(is_zero(address), is_zero(moved)))));
    if (term->arity > 2) {
        // A pointer that is undef in part may be of another object than the one that is given.
        const Value is_inside =
            bit_and(is_within(operands[2], address), is_within(operands[2], moved));
        is_fit = bit_and(is_fit, pick(bit_and(moves, equal(provenance, operands[3])), is_inside,
                                      like(wraps, 1)));
    }
    return poison_if(bit_not(is_fit), join(provenance, moved));
}
