// Each operation computes its result exactly, or with a lowest bit that says whether any were lost,
// and rounds once.
#include "ir/ieee.h"

enum { EXPONENT_BITS = 18, GUARD_BITS = 3, EXPONENT_OF_ZERO = -20000 };

// The number significand * 2^exponent.
typedef struct {
    Value significand;
    Value exponent;
} Scaled;

static int32_t bias_of(uint32_t width) {
    return (int32_t)(ieee_infinity(width) >> (float_fraction_bits(width) + 1));
}

static Value offset(Value a, int64_t amount) {
    return amount ? plus(a, like(a, amount)) : a;
}

static Value infinity(Value beside, uint32_t width) {
    return sized(beside, width, (SignedBits)ieee_infinity(width));
}

// The solver may first take a box for an unknown function of its operands, which often is enough.
static Value box(Op kind, Value result, const Value *operands, uint8_t count) {
    Term term = {.op = OP_BOX,
                 .imm = kind,
                 .type = type_int(width_of(result)),
                 .arity = (uint8_t)(count + 1),
                 .operands = {result.id}};
    for (uint8_t i = 0; i < count; i++)
        term.operands[i + 1] = operands[i].id;
    return (Value){result.graph, graph_add_folded(result.graph, term)};
}

// Of a box that is neither negative nor a NaN, which the solver is told.
static Value size_box(Op kind, Value result, const Value *operands, uint8_t count) {
    const Value size = ieee_magnitude(box(kind, result, operands, count));
    return pick(ieee_is_nan(size), infinity(size, width_of(size)), size);
}

static Scaled unpack(Value a) {
    const uint32_t width = width_of(a);
    const uint32_t fraction = float_fraction_bits(width);
    const Value biased = resize(field(a, fraction, width - 1 - fraction), EXPONENT_BITS);
    return (Scaled){join(bit_not(is_zero(biased)), field(a, 0, fraction)),
                    offset(pick(is_zero(biased), like(biased, 1), biased),
                           -bias_of(width) - (int64_t)fraction)};
}

// The same number, with zeros appended to make the significand `bits` wide.
static Scaled lengthen(Scaled a, uint32_t bits) {
    const uint32_t more = bits - width_of(a.significand);
    return (Scaled){shift_left(resize(a.significand, bits), more),
                    offset(a.exponent, -(int64_t)more)};
}

// Moves the leading one to the top.
static Scaled normalize(Scaled a) {
    const uint32_t bits = width_of(a.significand);
    Value shifted = like(a.exponent, 0);
    for (uint32_t step = 1U << (g_bit_storage(bits - 1) - 1); step > 0 && step < bits; step /= 2) {
        const Value has_room = is_zero(field(a.significand, bits - step, step));
        a.significand = pick(has_room, shift_left(a.significand, step), a.significand);
        shifted = bit_or(shifted, pick(has_room, like(shifted, step), like(shifted, 0)));
    }
    return (Scaled){a.significand, minus(a.exponent, shifted)};
}

static Value shift_by(Op op, Value a, Value amount) {
    return pick(below(amount, like(amount, width_of(a))),
                value_apply(op, 0, a, resize(amount, width_of(a))), like(a, 0));
}

static Value with_sticky_bit(Value a, Value is_inexact) {
    return bit_or(a, resize(is_inexact, width_of(a)));
}

static Value shift_right_sticky(Value a, Value amount) {
    const Value lost = bit_and(a, bit_not(shift_by(OP_SHL, like(a, -1), amount)));
    return with_sticky_bit(shift_by(OP_LSHR, a, amount), bit_not(is_zero(lost)));
}

// The nearest float that is not negative.
static Value pack(Scaled exact, uint32_t width) {
    const uint32_t fraction = float_fraction_bits(width);
    const uint32_t bits = MAX(width_of(exact.significand), fraction + GUARD_BITS);
    const Scaled a = normalize(lengthen(exact, bits));
    const Value binade =
        offset(a.exponent, (int64_t)bits - 2 + bias_of(width)); // from 0, if normal
    const Value is_subnormal = is_negative(binade);
    const Value zero = like(binade, 0);
    const Value aligned =
        shift_right_sticky(a.significand, pick(is_subnormal, minus(zero, binade), zero));

    const uint32_t cut = bits - fraction - 1;
    const Value is_odd = field(aligned, cut, 1);
    const Value rounds_up = bit_and(field(aligned, cut - 1, 1),
                                    bit_or(is_odd, bit_not(is_zero(field(aligned, 0, cut - 1)))));
    // The leading one, and any carry of the rounding, run into the exponent.
    const Value base = shift_left(resize(pick(is_subnormal, zero, binade), width), fraction);
    const Value rounded = plus(plus(base, field(aligned, cut, width)), resize(rounds_up, width));
    return pick(is_zero(exact.significand), like(rounded, 0),
                pick(less(binade, like(binade, (SignedBits)2 * bias_of(width))), rounded,
                     infinity(rounded, width)));
}

// `larger` has the greater exponent and magnitude. A sum that cancels is a positive zero.
static Value sum(Value is_minus, Scaled larger, Value subtracts, Scaled smaller, uint32_t width) {
    const uint32_t bits = width_of(larger.significand) + GUARD_BITS;
    const Scaled base = lengthen(larger, bits);
    const Value aligned = shift_right_sticky(lengthen(smaller, bits).significand,
                                             minus(larger.exponent, smaller.exponent));
    const Value total =
        plus(resize(base.significand, bits + 1), negate_if(subtracts, resize(aligned, bits + 1)));
    return ieee_with_sign(bit_and(is_minus, bit_not(bit_and(subtracts, is_zero(total)))),
                          pack((Scaled){total, base.exponent}, width));
}

// Operands that commute are put in one order, so that either spelling gives the same box.
static void sort_pair(Value key_a, Value key_b, Value pair[2]) {
    const Value swaps = below(key_a, key_b);
    const Value first = pick(swaps, pair[1], pair[0]);
    pair[1] = pick(swaps, pair[0], pair[1]);
    pair[0] = first;
}

static Value signs_differ(Value a, Value b) {
    return bit_xor(is_negative(a), is_negative(b));
}

static Value is_one(Value a) {
    return equal(a, like(a, (SignedBits)bias_of(width_of(a)) << float_fraction_bits(width_of(a))));
}

static bool is_literal_zero(Value a) {
    return graph_is_const(a.graph, ieee_magnitude(a).id, 0);
}

// The signs, and the cases that folds are about, stay outside the box.
Value ieee_add(Value a, Value b) {
    const Value of_zeros = bit_and(a, b);
    if (is_literal_zero(a) || is_literal_zero(b))
        return pick(is_zero(ieee_magnitude(bit_or(a, b))), of_zeros, is_literal_zero(a) ? b : a);
    Value x[] = {a.id < b.id ? a : b, a.id < b.id ? b : a};
    sort_pair(ieee_magnitude(x[0]), ieee_magnitude(x[1]), x);
    const Value key[] = {ieee_magnitude(x[0]), ieee_magnitude(x[1]), signs_differ(a, b)};
    const Value size = size_box(
        OP_FADD, sum(sized(a, 1, 0), unpack(key[0]), key[2], unpack(key[1]), width_of(a)), key, 3);
    const Value total = pick(bit_and(key[2], equal(key[0], key[1])), like(a, 0),
                             ieee_with_sign(is_negative(x[0]), size));
    return pick(is_zero(key[0]), of_zeros,
                pick(bit_or(ieee_is_infinite(x[0]), is_zero(key[1])), x[0], total));
}

static Scaled product(Value a, Value b) {
    const Scaled x = unpack(a);
    const Scaled y = unpack(b);
    const uint32_t bits = 2 * width_of(x.significand);
    return (Scaled){
        value_apply(OP_MUL, 0, resize(x.significand, bits), resize(y.significand, bits)),
        plus(x.exponent, y.exponent)};
}

Value ieee_multiply(Value a, Value b) {
    const uint32_t width = width_of(a);
    const Value first = ieee_magnitude(a.id < b.id ? a : b);
    const Value second = ieee_magnitude(a.id < b.id ? b : a);
    const Value key[] = {value_apply(OP_UMIN, 0, first, second),
                         value_apply(OP_UMAX, 0, first, second)};
    const Value finite = pick(is_one(first), second,
                              pick(is_one(second), first,
                                   size_box(OP_FMUL, pack(product(first, second), width), key, 2)));
    return ieee_with_sign(signs_differ(a, b), pick(ieee_is_infinite(key[1]), infinity(a, width),
                                                   pick(is_zero(key[0]), like(a, 0), finite)));
}

static Value nonzero(Value a) {
    return pick(is_zero(a), like(a, 1), a);
}

Value ieee_divide(Value a, Value b) {
    const uint32_t width = width_of(a);
    const Value key[] = {ieee_magnitude(a), ieee_magnitude(b)};
    const Scaled y = normalize(unpack(key[1]));
    const uint32_t precision = width_of(y.significand);
    const Scaled x = lengthen(normalize(unpack(key[0])), 2 * precision + GUARD_BITS);
    const Value divisor = resize(nonzero(y.significand), width_of(x.significand));
    const Value quotient = with_sticky_bit(
        resize(value_apply(OP_UDIV, 0, x.significand, divisor), precision + GUARD_BITS + 1),
        bit_not(is_zero(value_apply(OP_UREM, 0, x.significand, divisor))));
    const Value finite = pick(
        is_one(key[1]), key[0],
        size_box(OP_FDIV, pack((Scaled){quotient, minus(x.exponent, y.exponent)}, width), key, 2));
    return ieee_with_sign(
        signs_differ(a, b),
        pick(bit_or(ieee_is_infinite(a), ieee_is_zero(b)), infinity(a, width),
             pick(bit_or(ieee_is_infinite(b), ieee_is_zero(a)), like(a, 0), finite)));
}

Value ieee_remainder(Value a, Value b) {
    const uint32_t width = width_of(a);
    const Value key[] = {ieee_magnitude(a), ieee_magnitude(b)};
    const Scaled x = unpack(key[0]);
    const Scaled y = unpack(key[1]);
    const uint32_t precision = width_of(x.significand);
    const uint32_t bits = precision + 2 * (uint32_t)bias_of(width);
    const Value rest = value_apply(
        OP_UREM, 0, shift_by(OP_SHL, resize(x.significand, bits), minus(x.exponent, y.exponent)),
        resize(nonzero(y.significand), bits));
    const Value reduced =
        size_box(OP_FREM, pack((Scaled){resize(rest, precision), y.exponent}, width), key, 2);
    return pick(below(key[0], key[1]), a, ieee_with_sign(is_negative(a), reduced));
}

static Scaled comparable(Scaled a) {
    const Scaled normal = normalize(a);
    return (Scaled){normal.significand, pick(is_zero(a.significand),
                                             like(a.exponent, EXPONENT_OF_ZERO), normal.exponent)};
}

static Scaled pick_scaled(Value condition, Scaled a, Scaled b) {
    return (Scaled){pick(condition, a.significand, b.significand),
                    pick(condition, a.exponent, b.exponent)};
}

Value ieee_multiply_add(Value a, Value b, Value c) {
    const uint32_t width = width_of(a);
    Value factors[] = {ieee_magnitude(a), ieee_magnitude(b)};
    sort_pair(factors[0], factors[1], factors);
    const Value is_minus = signs_differ(a, b);
    const Scaled x = comparable(product(factors[0], factors[1]));
    const Scaled y = comparable(lengthen(unpack(c), width_of(x.significand)));
    const Value swaps = pick(equal(x.exponent, y.exponent), below(x.significand, y.significand),
                             less(x.exponent, y.exponent));
    const Value finite = sum(pick(swaps, is_negative(c), is_minus), pick_scaled(swaps, y, x),
                             bit_xor(is_minus, is_negative(c)), pick_scaled(swaps, x, y), width);
    const Value key[] = {ieee_with_sign(is_minus, factors[0]), factors[1], c};
    return pick(ieee_is_infinite(factors[0]), key[0],
                pick(ieee_is_infinite(c), c, box(OP_FMA, finite, key, 3)));
}

Value ieee_square_root(Value a) {
    const Scaled normal = normalize(unpack(a));
    const uint32_t digits = width_of(normal.significand) + GUARD_BITS;
    const Scaled x = lengthen(normal, 2 * digits - 1);
    const Value is_odd = field(x.exponent, 0, 1);
    Value rest = resize(x.significand, 2 * digits);
    rest = pick(is_odd, shift_left(rest, 1), rest);
    Value root = like(rest, 0);
    for (uint32_t digit = digits; digit-- > 0;) {
        const Value place = shift_left(like(rest, 1), 2 * digit);
        const Value trial = bit_or(root, place);
        const Value is_too_much = below(rest, trial);
        rest = pick(is_too_much, rest, minus(rest, trial));
        root = pick(is_too_much, shift_right(root, 1), bit_or(shift_right(root, 1), place));
    }
    const Scaled exact = {with_sticky_bit(resize(root, digits), bit_not(is_zero(rest))),
                          value_apply(OP_ASHR, 0, x.exponent, like(x.exponent, 1))};
    return pick(bit_or(ieee_is_infinite(a), ieee_is_zero(a)), a,
                size_box(OP_SQRT, pack(exact, width_of(a)), &a, 1));
}

// Adding to the bits of a magnitude carries into its exponent, just as rounding up has to.
Value ieee_round_to_integer(Op mode, Value a) {
    const uint32_t width = width_of(a);
    const uint32_t fraction = float_fraction_bits(width);
    const Value magnitude = ieee_magnitude(a);
    const Value one = like(a, (SignedBits)bias_of(width) << fraction);
    const Value half = like(a, (SignedBits)(bias_of(width) - 1) << fraction);
    const Value exponent = unpack(a).exponent;
    const Value unit = shift_by(OP_SHL, like(a, 1), minus(like(exponent, 0), exponent));
    const Value is_small = below(magnitude, one);
    const Value rest = pick(is_small, magnitude, bit_and(magnitude, offset(unit, -1)));
    const Value down = bit_xor(magnitude, rest);
    const Value middle = pick(is_small, half, shift_right(unit, 1));
    const Value is_inexact = bit_not(is_zero(rest));
    const Value rounds_up =
        mode == OP_FLOOR    ? bit_and(is_inexact, is_negative(a))
        : mode == OP_CEIL   ? bit_and(is_inexact, bit_not(is_negative(a)))
        : mode == OP_FTRUNC ? sized(a, 1, 0)
        : mode == OP_ROUND
            ? bit_not(below(rest, middle))
            : pick(equal(rest, middle), bit_not(is_zero(bit_and(down, unit))), below(middle, rest));
    const Value rounded = pick(rounds_up, pick(is_small, one, plus(down, unit)), down);
    return pick(is_negative(exponent), ieee_with_sign(is_negative(a), rounded), a);
}

Value ieee_scale(Value a, Value power) {
    enum { MAX_POWER = 4096 }; // which takes any finite number out of range
    power = resize_by(OP_SEXT, power, MAX(width_of(power), EXPONENT_BITS));
    power = value_apply(OP_SMIN, 0, power, like(power, MAX_POWER));
    power = resize(value_apply(OP_SMAX, 0, power, like(power, -MAX_POWER)), EXPONENT_BITS);
    Scaled exact = unpack(a);
    exact.exponent = plus(exact.exponent, power);
    const Value size =
        size_box(OP_LDEXP, pack(exact, width_of(a)), (Value[]){ieee_magnitude(a), power}, 2);
    return pick(ieee_is_infinite(a), a, ieee_with_sign(is_negative(a), size));
}

Value ieee_convert(Value a, uint32_t width) {
    const Value magnitude = ieee_magnitude(a);
    const Value finite = size_box(OP_FPEXT, pack(unpack(magnitude), width), &magnitude, 1);
    return ieee_with_sign(is_negative(a), pick(ieee_is_infinite(a), infinity(a, width), finite));
}

Value ieee_from_unsigned(Value a, uint32_t width) {
    return size_box(OP_UITOFP, pack((Scaled){a, sized(a, EXPONENT_BITS, 0)}, width), &a, 1);
}

Value ieee_to_unsigned(Value a, uint32_t bits) {
    const Scaled x = unpack(a);
    const uint32_t precision = width_of(x.significand);
    const Value significand = resize(x.significand, MAX(precision, bits));
    const Value integer =
        pick(is_negative(x.exponent),
             shift_by(OP_LSHR, significand, minus(like(x.exponent, 0), x.exponent)),
             shift_by(OP_SHL, significand, x.exponent));
    const Value fits = bit_and(less(x.exponent, like(x.exponent, (SignedBits)bits + 1 - precision)),
                               bit_not(ieee_is_infinite(a)));
    return pick(fits, resize(resize(integer, bits), bits + 1), sized(a, bits + 1, -1));
}
