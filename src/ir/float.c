// What LLVM's floating-point operations add to IEEE 754: the choice of NaNs, and fast-math flags.
#include "ir/define.h"
#include "ir/ieee.h"

static Value either(Value a, Value b) {
    return bit_or(a, b);
}

static Value both(Value a, Value b) {
    return bit_and(a, b);
}

static Value is_signalling(Value a) {
    return both(ieee_is_nan(a), bit_not(field(a, float_fraction_bits(width_of(a)) - 1, 1)));
}

static Value is_zero_times_infinity(Value a, Value b) {
    return either(both(ieee_is_zero(a), ieee_is_infinite(b)),
                  both(ieee_is_infinite(a), ieee_is_zero(b)));
}

// ---- Comparing and classifying

// Unsigned order of these is the order of the floats, with -0 below +0.
static Value rank(Value a) {
    return pick(is_negative(a), bit_not(a), ieee_negate(a));
}

static Value compare(uint32_t orders, Value a, Value b) {
    const Value are_equal = either(equal(a, b), both(ieee_is_zero(a), ieee_is_zero(b)));
    return pick(either(ieee_is_nan(a), ieee_is_nan(b)), sized(a, 1, (orders & ORDER_NONE) != 0),
                pick(are_equal, sized(a, 1, (orders & ORDER_EQUAL) != 0),
                     pick(below(rank(a), rank(b)), sized(a, 1, (orders & ORDER_LESS) != 0),
                          sized(a, 1, (orders & ORDER_GREATER) != 0))));
}

// The mask has signalling and quiet NaN, then the classes from minus to plus infinity.
static Value is_in_class(uint32_t mask, Value a) {
    const uint32_t width = width_of(a);
    const uint32_t fraction = float_fraction_bits(width);
    const Bits infinity = ieee_infinity(width);
    const Bits limits[] = {1, (Bits)1 << fraction, infinity, infinity + 1};
    const Value magnitude = ieee_magnitude(a);
    const Value is_quiet =
        bit_not(below(magnitude, like(a, (SignedBits)(infinity | (Bits)1 << (fraction - 1)))));
    Value result = pick(is_quiet, sized(a, 1, mask >> 1 & 1), sized(a, 1, mask & 1));
    for (uint32_t size = G_N_ELEMENTS(limits); size-- > 0;)
        result = pick(below(magnitude, like(a, (SignedBits)limits[size])),
                      pick(is_negative(a), sized(a, 1, mask >> (5 - size) & 1),
                           sized(a, 1, mask >> (6 + size) & 1)),
                      result);
    return result;
}

// ---- NaNs

// The top of a fraction, in `bits` bits.
static Value fit_fraction(Value fraction, uint32_t bits) {
    const uint32_t old_bits = width_of(fraction);
    return old_bits < bits ? shift_left(resize(fraction, bits), bits - old_bits)
                           : field(fraction, old_bits - bits, bits);
}

static Value fraction_of(Value a, uint32_t bits) {
    return fit_fraction(field(a, 0, float_fraction_bits(width_of(a))), bits);
}

Value nan_choice_for(Value wanted) {
    return fraction_of(wanted, NAN_CHOICE_BITS);
}

// A fraction that a NaN may take, as it is or made quiet.
typedef struct {
    Value fraction;
    Value is_open;
} Offer;

enum { FIRST_OPERAND_OFFER = 2 };

// The preferred NaN, the machine's, and each operand that is one.
static uint32_t list_offers(const Term *term, const Value *x, const Chooser *chooser,
                            Offer *offers) {
    const uint32_t bits = float_fraction_bits(term->type.bits);
    const Value yes = sized(x[0], 1, 1);
    offers[0] = (Offer){fit_fraction(yes, bits), yes};
    offers[1] = (Offer){fit_fraction(join(yes, chooser->machine_payload(chooser->context)), bits),
                        sized(yes, 1, !(term->flags & FLAG_PLAIN_NAN))};
    if (term->flags & FLAG_ONES_NAN)
        offers[1].fraction = sized(yes, bits, -1);
    for (uint8_t i = 0; i < term->arity; i++)
        offers[FIRST_OPERAND_OFFER + i] = (Offer){fraction_of(x[i], bits), ieee_is_nan(x[i])};
    return FIRST_OPERAND_OFFER + (uint32_t)term->arity;
}

static Value quiet_if(Value condition, Value fraction) {
    return join(either(is_negative(fraction), condition),
                field(fraction, 0, width_of(fraction) - 1));
}

static Value take_any_offer(const Offer *offers, uint32_t count, const Chooser *chooser) {
    Value fraction = offers[0].fraction;
    for (uint32_t i = 1; i < count; i++)
        fraction = pick(both(offers[i].is_open, chooser->choose(chooser->context, 1)),
                        offers[i].fraction, fraction);
    return quiet_if(chooser->choose(chooser->context, 1), fraction);
}

// The choice is the fraction that is wanted in the end, and gets an offer that agrees with it in
// full or, failing that, as far as a narrower type would keep. So one choice steers a whole chain
// of operations to the same NaN.
static Value take_wanted_offer(const Offer *offers, uint32_t count, const Chooser *chooser) {
    const uint32_t bits = width_of(offers[0].fraction);
    const Value wanted = fit_fraction(chooser->choose(chooser->context, NAN_CHOICE_BITS), bits);
    Value fraction = offers[0].fraction;
    // A signalling NaN leaves the next operation most freedom.
    for (uint32_t i = FIRST_OPERAND_OFFER; i < count; i++)
        fraction = pick(both(offers[i].is_open, bit_not(is_negative(offers[i].fraction))),
                        offers[i].fraction, fraction);
    for (uint32_t width = 16; width <= 64; width *= 2) {
        const uint32_t kept = float_fraction_bits(width);
        if (kept > bits || (kept < bits && !chooser->may_be_narrowed))
            continue;
        for (uint32_t i = 0; i < count; i++) {
            const Value offer = quiet_if(is_negative(wanted), offers[i].fraction);
            const Value agrees = equal(fit_fraction(offer, kept), fit_fraction(wanted, kept));
            fraction =
                pick(both(offers[i].is_open, agrees), kept == bits ? wanted : offer, fraction);
        }
    }
    return fraction;
}

static Value choose_nan(const Term *term, const Value *x, const Chooser *chooser) {
    const uint32_t width = term->type.bits;
    Offer offers[FIRST_OPERAND_OFFER + MAX_OPERANDS];
    const uint32_t count = list_offers(term, x, chooser, offers);
    Value fraction = (chooser->aims ? take_wanted_offer : take_any_offer)(offers, count, chooser);
    if (term->op == OP_FPTRUNC)
        fraction = quiet_if(is_zero(fraction), fraction);
    return ieee_with_sign(
        chooser->choose(chooser->context, 1),
        bit_or(sized(fraction, width, (SignedBits)ieee_infinity(width)), resize(fraction, width)));
}

static Value made_quiet(Value a, uint32_t width) {
    const Value fraction = quiet_if(sized(a, 1, 1), fraction_of(a, float_fraction_bits(width)));
    return ieee_with_sign(is_negative(a), bit_or(sized(a, width, (SignedBits)ieee_infinity(width)),
                                                 resize(fraction, width)));
}

// Arm passes on the first operand that signals, or else the first NaN, and an addend comes first.
// The NaN of an invalid product, or of no operand, is the preferred one.
static Value fixed_nan(const Term *term, const Value *x) {
    const uint32_t width = term->type.bits;
    if (term->flags & FLAG_ONES_NAN)
        return sized(x[0], width, -1);
    const bool adds = term->op == OP_FMA;
    const Value order[] = {x[adds ? 2 : 0], x[adds ? 0 : 1], x[1]};
    const Value preferred = made_quiet(like(x[0], 0), width);
    Value nan = preferred;
    for (uint8_t i = term->arity; i-- > 0;)
        nan = pick(ieee_is_nan(order[i]), made_quiet(order[i], width), nan);
    if (adds)
        nan = pick(is_zero_times_infinity(x[0], x[1]), preferred, nan);
    for (uint8_t i = term->arity; term->arity > 1 && i-- > 0;)
        nan = pick(is_signalling(order[i]), made_quiet(order[i], width), nan);
    return nan;
}

// ---- Arithmetic

// A result, unless it is a NaN for another reason than that an operand is.
typedef struct {
    Value value;
    Value is_invalid;
} Outcome;

static Outcome add(Value a, Value b) {
    return (Outcome){ieee_add(a, b), both(ieee_is_infinite(a), equal(a, ieee_negate(b)))};
}

static Outcome multiply(Value a, Value b) {
    return (Outcome){ieee_multiply(a, b), is_zero_times_infinity(a, b)};
}

static Outcome multiply_add(const Value *x, bool is_fused) {
    const Outcome product = multiply(x[0], x[1]);
    const Outcome total = add(product.value, x[2]);
    if (!is_fused)
        return (Outcome){total.value, either(product.is_invalid, total.is_invalid)};
    const Value has_infinity = either(ieee_is_infinite(x[0]), ieee_is_infinite(x[1]));
    return (Outcome){ieee_multiply_add(x[0], x[1], x[2]),
                     either(product.is_invalid, both(has_infinity, total.is_invalid))};
}

static Outcome multiply_add_either_way(const Value *x, const Chooser *chooser) {
    const Value fuses = chooser->choose(chooser->context, 1);
    const Outcome fused = multiply_add(x, true);
    const Outcome apart = multiply_add(x, false);
    return (Outcome){pick(fuses, fused.value, apart.value),
                     pick(fuses, fused.is_invalid, apart.is_invalid)};
}

static Outcome compute(const Term *term, const Value *x, const Chooser *chooser) {
    const Value never = sized(x[0], 1, 0);
    switch (term->op) {
    case OP_FADD:
        return add(x[0], x[1]);
    case OP_FSUB:
        return add(x[0], ieee_negate(x[1]));
    case OP_FMUL:
        return multiply(x[0], x[1]);
    case OP_FDIV:
        return (Outcome){ieee_divide(x[0], x[1]),
                         either(both(ieee_is_zero(x[0]), ieee_is_zero(x[1])),
                                both(ieee_is_infinite(x[0]), ieee_is_infinite(x[1])))};
    case OP_FREM:
        return (Outcome){ieee_remainder(x[0], x[1]),
                         either(ieee_is_infinite(x[0]), ieee_is_zero(x[1]))};
    case OP_FMA:
        return multiply_add(x, true);
    case OP_FMULADD:
        return multiply_add_either_way(x, chooser);
    case OP_SQRT:
        return (Outcome){ieee_square_root(x[0]),
                         both(is_negative(x[0]), bit_not(ieee_is_zero(x[0])))};
    case OP_LDEXP:
        return (Outcome){ieee_scale(x[0], x[1]), never};
    case OP_FPEXT:
    case OP_FPTRUNC:
        return (Outcome){ieee_convert(x[0], term->type.bits), never};
    case OP_RINT:
    case OP_NEARBYINT:
        return (Outcome){ieee_round_to_integer(OP_ROUNDEVEN, x[0]), never};
    default:
        return (Outcome){ieee_round_to_integer(term->op, x[0]), never};
    }
}

// A select is marked FLAG_NNAN if its first arm is a NaN.
static Value nan_or(Value is_nan, Value nan, Value number) {
    const Term term = {.op = OP_SELECT,
                       .type = type_int(width_of(nan)),
                       .flags = FLAG_NNAN,
                       .arity = 3,
                       .operands = {is_nan.id, nan.id, number.id}};
    return (Value){nan.graph, graph_add_folded(nan.graph, term)};
}

// The same as `a` unless that is a NaN or poison. Without the choice of a NaN in them, the next
// operation's circuits come out the same on both sides, which a SAT solver would be slow to see.
static Value as_number(Value a) {
    const Term term = graph_term(a.graph, a.id);
    const Value last = {a.graph, term.operands[MAX(term.arity, 1) - 1]};
    if (term.op == OP_SELECT &&
        (term.flags & FLAG_NNAN || a.graph->terms[term.operands[1]].op == OP_POISON))
        return as_number(last);
    const Bits sign = bits_sign(width_of(a));
    if ((term.op == OP_XOR && graph_is_const(a.graph, last.id, sign)) ||
        (term.op == OP_AND && graph_is_const(a.graph, last.id, ~sign)))
        return value_apply(term.op, 0, as_number((Value){a.graph, term.operands[0]}), last);
    return a;
}

static Value arithmetic(const Term *term, const Value *x, const Chooser *chooser) {
    const Outcome outcome = compute(
        term, (Value[]){as_number(x[0]), term->arity > 1 ? as_number(x[1]) : x[1], as_number(x[2])},
        chooser);
    Value is_nan = outcome.is_invalid;
    for (uint8_t i = 0; i < term->arity; i++)
        is_nan = either(is_nan, ieee_is_nan(x[i]));
    if (term->flags & FLAG_NNAN)
        return poison_if(is_nan, outcome.value);
    return nan_or(is_nan,
                  term->flags & FLAG_FIXED_NAN ? fixed_nan(term, x) : choose_nan(term, x, chooser),
                  outcome.value);
}

static Value extreme(const Term *term, const Value *x, const Chooser *chooser) {
    const Op op = term->op;
    const bool is_least = op == OP_MINNUM || op == OP_MINIMUM || op == OP_MINIMUMNUM;
    const Value number = pick(below(rank(x[0]), rank(x[1])), x[!is_least], x[is_least]);
    if (term->flags & FLAG_NNAN)
        return number;
    const Value first_is_nan = ieee_is_nan(x[0]);
    const Value second_is_nan = ieee_is_nan(x[1]);
    Value is_nan =
        (op == OP_MINIMUM || op == OP_MAXIMUM ? either : both)(first_is_nan, second_is_nan);
    // A signalling NaN gives a NaN, but any operation may take it for a quiet one.
    if (op == OP_MINNUM || op == OP_MAXNUM)
        is_nan = either(is_nan, both(either(is_signalling(x[0]), is_signalling(x[1])),
                                     chooser->choose(chooser->context, 1)));
    return pick(is_nan, choose_nan(term, x, chooser),
                pick(first_is_nan, x[1], pick(second_is_nan, x[0], number)));
}

// ---- Conversions

static Value to_integer(Op op, Value a, uint32_t bits) {
    const bool is_signed = op == OP_FPTOSI || op == OP_FPTOSI_SAT;
    const Value magnitude = ieee_to_unsigned(a, bits);
    const Value top = shift_left(like(magnitude, 1), bits - is_signed);
    const Value most =
        pick(is_negative(a), is_signed ? top : like(top, 0), minus(top, like(top, 1)));
    const Value is_beyond = below(most, magnitude);
    if (op == OP_FPTOSI || op == OP_FPTOUI)
        return poison_if(either(ieee_is_nan(a), is_beyond),
                         negate_if(is_negative(a), resize(magnitude, bits)));
    return pick(ieee_is_nan(a), sized(a, bits, 0),
                negate_if(is_negative(a), resize(pick(is_beyond, most, magnitude), bits)));
}

static Value from_integer(const Term *term, Value a) {
    // Widths are rounded up, so that converting a value and its extension give the same box.
    const uint32_t bits = MAX(width_of(a), 32);
    if (term->op == OP_SITOFP)
        return ieee_with_sign(
            is_negative(a),
            ieee_from_unsigned(resize(negate_if(is_negative(a), a), bits), term->type.bits));
    const Value result = ieee_from_unsigned(resize(a, bits), term->type.bits);
    return term->flags & FLAG_NNEG ? poison_if(is_negative(a), result) : result;
}

// ---- Flags

static Value without_flags(const Term *term, const Value *x, const Chooser *chooser) {
    const uint32_t parameter = (uint32_t)term->imm;
    if (op_is_fcmp(term->op))
        return compare(term->op - OP_FFALSE, x[0], x[1]);
    // clang-format off
    switch (term->op) {
    case OP_FAST_MATH:  return x[0];
    case OP_FNEG:       return ieee_negate(x[0]);
    case OP_FABS:       return ieee_magnitude(x[0]);
    case OP_COPYSIGN:   return ieee_with_sign(is_negative(x[1]), ieee_magnitude(x[0]));
    case OP_IS_FPCLASS: return is_in_class(parameter, x[0]);
    case OP_NOFPCLASS:  return poison_if(is_in_class(parameter, x[0]), x[0]);
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_FPTOUI_SAT:
    case OP_FPTOSI_SAT: return to_integer(term->op, x[0], term->type.bits);
    case OP_UITOFP:
    case OP_SITOFP:     return from_integer(term, x[0]);
    default:            return (term->op >= OP_MINNUM ? extreme : arithmetic)(term, x, chooser);
    }
    // clang-format on
}

static Value with_any_zero(Value a, const Chooser *chooser) {
    return pick(ieee_is_zero(a), ieee_with_sign(chooser->choose(chooser->context, 1), like(a, 0)),
                a);
}

static Value is_ruled_out(uint16_t flags, Value a) {
    const Value never = sized(a, 1, 0);
    return either(flags & FLAG_NNAN ? ieee_is_nan(a) : never,
                  flags & FLAG_NINF ? ieee_is_infinite(a) : never);
}

// Its arity counts only its floats.
static Value define_on_floats(const Term *term, const Value *operands, const Chooser *chooser) {
    Value x[] = {operands[0], operands[1], operands[2]};
    // Only here does the sign of a zero operand reach a result that is not zero.
    if (term->flags & FLAG_NSZ && (term->op == OP_FDIV || term->op == OP_COPYSIGN))
        x[1] = with_any_zero(x[1], chooser);
    Value result = without_flags(term, x, chooser);
    const bool gives_float = !op_is_fcmp(term->op);
    if (term->flags & FLAG_NSZ && gives_float)
        result = with_any_zero(result, chooser);
    if (!(term->flags & (FLAG_NNAN | FLAG_NINF)))
        return result;
    Value is_bad = gives_float ? is_ruled_out(term->flags, result) : sized(result, 1, 0);
    for (uint8_t i = 0; i < term->arity; i++)
        is_bad = either(is_bad, is_ruled_out(term->flags, operands[i]));
    return poison_if(is_bad, result);
}

Value define_float(const Term *term, const Value *operands, const Chooser *chooser) {
    if (term->op != OP_LDEXP)
        return define_on_floats(term, operands, chooser);
    Term scaling = *term;
    scaling.arity = 1;
    return strict_in(operands[1], define_on_floats(&scaling, operands, chooser));
}
