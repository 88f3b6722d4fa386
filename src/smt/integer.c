// An i1 is a boolean. Any wider value is an integer with the same low bits, which lies in a known
// interval. So a sum is brought into range only where it is compared or extended, and only if it
// can wrap.
#include "smt/theory.h"

enum { MAX_LINEAR_BITS = 64, MAX_LOOSE_BITS = 100, MAX_WRAPS_BY_CASES = 4 };

static Z3_ast number(Z3_context z3, SignedBits value) {
    if (value >= INT64_MIN && value <= INT64_MAX)
        return Z3_mk_int64(z3, (int64_t)value, Z3_mk_int_sort(z3));
    g_autoptr(GString) digits = g_string_new(NULL);
    bits_print(digits, (Bits)value, MAX_BITS);
    return Z3_mk_numeral(z3, digits->str, Z3_mk_int_sort(z3));
}

static Z3_ast literal(Z3_context z3, Bits value, uint32_t width) {
    if (width > 1)
        return number(z3, bits_signed(value & bits_mask(width), width));
    return value & 1 ? Z3_mk_true(z3) : Z3_mk_false(z3);
}

static Z3_ast lies_in(Z3_context z3, Z3_ast value, Interval interval) {
    return both(z3, Z3_mk_ge(z3, value, number(z3, interval.least)),
                Z3_mk_le(z3, value, number(z3, interval.most)));
}

static Encoded bounded(Z3_context z3, Z3_ast value, Interval interval) {
    return (Encoded){value, Z3_mk_false(z3), interval, lies_in(z3, value, interval)};
}

static Encoded leaf(Z3_context z3, const Term *term, Z3_ast value) {
    const uint32_t width = MIN(term->type.bits, MAX_BITS - 1);
    const SignedBits constant = bits_signed(term->op == OP_CONST ? term->imm : 0, width);
    if (width > 1 && (term->op == OP_INPUT || term->op == OP_CHOICE))
        return bounded(z3, value, interval_of_width(width, false));
    return (Encoded){value, Z3_mk_false(z3), {constant, constant}, NULL};
}

// ---- Numbers

typedef struct {
    Z3_ast value;
    Interval within;
} Number;

static Number constant(const Operands *x, SignedBits value) {
    return (Number){number(x->z3, value), {value, value}};
}

static SignedBits floor_of(SignedBits a, SignedBits divisor) {
    return a / divisor - (a % divisor < 0);
}

static Number choose(const Operands *x, Z3_ast condition, Number a, Number b) {
    return (Number){Z3_mk_ite(x->z3, condition, a.value, b.value),
                    {MIN(a.within.least, b.within.least), MAX(a.within.most, b.within.most)}};
}

static Z3_ast less_by(const Operands *x, Z3_ast a, SignedBits amount) {
    return amount ? Z3_mk_sub(x->z3, 2, (Z3_ast[]){a, number(x->z3, amount)}) : a;
}

static Number by_remainder(const Operands *x, Z3_ast a, Interval room) {
    Z3_ast rest =
        Z3_mk_mod(x->z3, less_by(x, a, room.least), number(x->z3, room.most - room.least + 1));
    return (Number){less_by(x, rest, -room.least), room};
}

// The value that the operands' width gives it.
static Number reading(const Operands *x, Number a, bool is_signed) {
    const Interval room = interval_of_width(x->width, is_signed);
    const SignedBits modulus = (SignedBits)1 << x->width;
    const SignedBits first = floor_of(a.within.least - room.least, modulus);
    const SignedBits last = floor_of(a.within.most - room.least, modulus);
    if (last - first > MAX_WRAPS_BY_CASES)
        return by_remainder(x, a.value, room);
    Z3_ast value = less_by(x, a.value, first * modulus);
    for (SignedBits wraps = first + 1; wraps <= last; wraps++)
        value =
            Z3_mk_ite(x->z3, Z3_mk_ge(x->z3, a.value, number(x->z3, room.least + wraps * modulus)),
                      less_by(x, a.value, wraps * modulus), value);
    return (Number){value, first < last ? room
                                        : (Interval){a.within.least - first * modulus,
                                                     a.within.most - first * modulus}};
}

static Number left(const Operands *x, bool is_signed) {
    return reading(x, (Number){x->a, x->a_within}, is_signed);
}

static Number right(const Operands *x, bool is_signed) {
    return reading(x, (Number){x->b, x->b_within}, is_signed);
}

// One of the two is a constant if they are multiplied.
static Number combine(const Operands *x, Op op, Number a, Number b) {
    Number result = {(op == OP_ADD   ? Z3_mk_add
                      : op == OP_SUB ? Z3_mk_sub
                                     : Z3_mk_mul)(x->z3, 2, (Z3_ast[]){a.value, b.value}),
                     {0, 0}};
    return interval_apply(op, a.within, b.within, &result.within) &&
                   interval_is_within(result.within, interval_of_width(MAX_LOOSE_BITS, true))
               ? result
               : by_remainder(x, result.value, interval_of_width(x->width, false));
}

static Z3_ast is_negative(const Operands *x, Number a) {
    return Z3_mk_lt(x->z3, a.value, number(x->z3, 0));
}

// Rounds down. The divisor is positive.
static Number quotient(const Operands *x, Number a, SignedBits divisor) {
    const Interval within = {floor_of(a.within.least, divisor), floor_of(a.within.most, divisor)};
    if (within.most - within.least > 1)
        return (Number){Z3_mk_div(x->z3, a.value, number(x->z3, divisor)), within};
    return choose(x, Z3_mk_ge(x->z3, a.value, number(x->z3, within.most * divisor)),
                  constant(x, within.most), constant(x, within.least));
}

static Number divide(const Operands *x, Op op) {
    const bool is_signed = op == OP_SDIV || op == OP_SREM;
    const SignedBits divisor = x->b_within.least;
    const Number a = left(x, is_signed);
    const Number raised = combine(x, OP_ADD, a, constant(x, divisor - 1));
    const Number result =
        quotient(x, is_signed ? choose(x, is_negative(x, a), raised, a) : a, divisor);
    if (op == OP_UDIV || op == OP_SDIV)
        return result;
    return (Number){combine(x, OP_SUB, a, combine(x, OP_MUL, result, constant(x, divisor))).value,
                    {is_signed ? 1 - divisor : 0, divisor - 1}};
}

static Number clamp(const Operands *x, Number a, Interval room) {
    Z3_ast least = number(x->z3, room.least);
    Z3_ast most = number(x->z3, room.most);
    return (Number){Z3_mk_ite(x->z3, Z3_mk_lt(x->z3, a.value, least), least,
                              Z3_mk_ite(x->z3, Z3_mk_gt(x->z3, a.value, most), most, a.value)),
                    room};
}

static Number exactly(const Operands *x, Op op, bool is_signed) {
    const Number a = left(x, is_signed);
    return combine(x, op, a, right(x, is_signed));
}

static Number saturate(const Operands *x, Op op, bool is_signed) {
    return clamp(x, exactly(x, op, is_signed), interval_of_width(x->width, is_signed));
}

static Number extreme(const Operands *x, bool takes_lesser, bool is_signed) {
    const Number a = left(x, is_signed);
    const Number b = right(x, is_signed);
    return choose(x, (takes_lesser ? Z3_mk_lt : Z3_mk_gt)(x->z3, a.value, b.value), a, b);
}

static Number magnitude(const Operands *x) {
    const Number a = left(x, true);
    const Number size = choose(x, is_negative(x, a), combine(x, OP_SUB, constant(x, 0), a), a);
    return (Number){size.value, {0, size.within.most}};
}

static Number compute_number(Op op, const Operands *x) {
    const Number a = {x->a, x->a_within};
    const Number b = {x->b, x->b_within};
    const SignedBits power = (SignedBits)1 << (b.within.least & (MAX_LINEAR_BITS - 1));
    // clang-format off
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:      return combine(x, op, a, b);
    case OP_XOR:      return combine(x, OP_SUB, b, b.within.least == -1 ? a : combine(x, OP_SUB, constant(x, 0), a));
    case OP_AND:      return reading(&(Operands){.z3 = x->z3, .width = bits_length((Bits)b.within.least)}, a, false);
    case OP_SHL:      return combine(x, OP_MUL, a, constant(x, power));
    case OP_LSHR:
    case OP_ASHR:     return quotient(x, left(x, op == OP_ASHR), power);
    case OP_ZEXT:
    case OP_SEXT:     return left(x, op == OP_SEXT);
    case OP_TRUNC:    return a;
    case OP_SMIN:
    case OP_SMAX:     return extreme(x, op == OP_SMIN, true);
    case OP_UMIN:
    case OP_UMAX:     return extreme(x, op == OP_UMIN, false);
    case OP_UADD_SAT:
    case OP_SADD_SAT: return saturate(x, OP_ADD, op == OP_SADD_SAT);
    case OP_USUB_SAT:
    case OP_SSUB_SAT: return saturate(x, OP_SUB, op == OP_SSUB_SAT);
    case OP_ABS:      return magnitude(x);
    default:          return divide(x, op);
    }
    // clang-format on
}

// ---- Conditions

// Equality may be read either way, so it is read in one that needs no cases.
static Z3_ast compare(Op op, const Operands *x) {
    static Z3_ast (*const ORDERS[])(Z3_context, Z3_ast, Z3_ast) = {Z3_mk_gt, Z3_mk_ge, Z3_mk_lt,
                                                                   Z3_mk_le};
    const Interval room = interval_of_width(x->width, true);
    const bool is_signed = op >= OP_SGT || (op <= OP_NE && interval_is_within(x->a_within, room) &&
                                            interval_is_within(x->b_within, room));
    Z3_ast a = left(x, is_signed).value;
    return (op == OP_EQ   ? Z3_mk_eq
            : op == OP_NE ? differs
                          : ORDERS[(op - OP_UGT) % G_N_ELEMENTS(ORDERS)])(
        x->z3, a, right(x, is_signed).value);
}

static Z3_ast breaks_flags(const Term *term, const Operands *x) {
    Z3_context z3 = x->z3;
    Z3_ast poison = Z3_mk_false(z3);
    if (term->flags & FLAG_SAMESIGN)
        return Z3_mk_xor(z3, is_negative(x, left(x, true)), is_negative(x, right(x, true)));
    for (int is_signed = 0; is_signed < 2; is_signed++)
        if (term->flags & (is_signed ? FLAG_NSW : FLAG_NUW))
            poison = either(z3, poison,
                            Z3_mk_not(z3, lies_in(z3, exactly(x, term->op, is_signed).value,
                                                  interval_of_width(x->width, is_signed))));
    return poison;
}

static Encoded apply(const Term *term, const Operands *x) {
    Encoded result = {.poison = breaks_flags(term, x)};
    if (x->width == 1 && term->type.bits == 1) {
        result.value = apply_logic(term->op, x);
    } else if (OPS[term->op].shape == SHAPE_COMPARE) {
        result.value = compare(term->op, x);
    } else {
        const Number value =
            x->width == 1
                ? choose(x, x->a, constant(x, term->op == OP_SEXT ? -1 : 1), constant(x, 0))
                : compute_number(term->op, x);
        result.value = value.value;
        result.within = value.within;
    }
    return result;
}

static bool is_linear(const Graph *graph, const Term *term) {
    if (term->type.bits > MAX_LINEAR_BITS || term->op == OP_BOX)
        return false;
    if (term->arity == 0 || term->op == OP_SELECT || term->op == OP_THAW)
        return true;
    const Op op = term->op;
    const Term *last = &graph->terms[term->operands[term->arity - 1]];
    const uint32_t width = last->type.bits;
    if (width > MAX_LINEAR_BITS)
        return false;
    if (width > 1 && (op == OP_ADD || op == OP_SUB || OPS[op].shape == SHAPE_COMPARE))
        return true;
    if (term->flags)
        return false;
    if (OPS[op].shape == SHAPE_CAST)
        return term->type.bits > 1;
    if (width == 1)
        return op_is_logic(op);
    if (op >= OP_SMIN && op <= OP_ABS)
        return true;
    if (last->op != OP_CONST)
        return false;
    if (op == OP_XOR)
        return last->imm == bits_mask(width) || last->imm == bits_sign(width);
    if (op == OP_AND)
        return last->imm == bits_sign(width) - 1;
    return op == OP_MUL || (op_has(op, TRAIT_SHIFTS) && last->imm < width) ||
           (op_has(op, TRAIT_DIVIDES) && last->imm > 0 && last->imm < bits_sign(width));
}

// ---- The rest, as unknown functions

static Z3_ast argument(Z3_context z3, const Graph *graph, TermId id, const Encoded *encoded) {
    const Operands x = {.z3 = z3, .width = graph_type(graph, id).bits};
    return x.width == 1 || x.width > MAX_LINEAR_BITS
               ? encoded[id].value
               : reading(&x, (Number){encoded[id].value, encoded[id].within}, false).value;
}

// Each of `or` and `xor` is the sum of its operands, less the bits that they share.
static Encoded approximate_bitwise(Z3_context z3, const Term *term, const Z3_ast *operands) {
    Z3_ast shared = unknown_function(z3, "and", Z3_mk_int_sort(z3), operands, 2);
    Z3_ast joined = Z3_mk_sub(z3, 2, (Z3_ast[]){Z3_mk_add(z3, 2, operands), shared});
    Z3_ast bounds[] = {Z3_mk_ge(z3, shared, number(z3, 0)), Z3_mk_le(z3, shared, operands[0]),
                       Z3_mk_le(z3, shared, operands[1]),
                       Z3_mk_le(z3, joined, number(z3, (SignedBits)bits_mask(term->type.bits)))};
    return (Encoded){.value = term->op == OP_AND  ? shared
                              : term->op == OP_OR ? joined
                                                  : Z3_mk_sub(z3, 2, (Z3_ast[]){joined, shared}),
                     .fact = Z3_mk_and(z3, G_N_ELEMENTS(bounds), bounds)};
}

static Encoded approximate(Z3_context z3, const Graph *graph, TermId id, const Encoded *encoded,
                           Range range) {
    const Term *term = &graph->terms[id];
    const uint32_t width = term->type.bits;
    Z3_ast operands[MAX_OPERANDS];
    uint8_t count = 0;
    for (uint8_t i = term->op == OP_BOX; i < term->arity; i++)
        operands[count++] = argument(z3, graph, term->operands[i], encoded);
    g_autofree char *name =
        g_strdup_printf("%s %u %u", OPS[term->op == OP_BOX ? (Op)term->imm : term->op].text, width,
                        graph_type(graph, term->operands[term->op == OP_BOX]).bits);
    const bool is_number = width > 1 && width <= MAX_LINEAR_BITS;
    const Encoded known =
        is_number && term->op >= OP_AND && term->op <= OP_XOR
            ? approximate_bitwise(z3, term, operands)
            : (Encoded){.value = unknown_function(z3, name, Z3_get_sort(z3, literal(z3, 0, width)),
                                                  operands, count)};
    if (!is_number)
        return (Encoded){.value = known.value, .poison = Z3_mk_false(z3)};
    Encoded result = bounded(z3, known.value, range_interval(range, false));
    result.fact = known.fact ? both(z3, result.fact, known.fact) : result.fact;
    return result;
}

const Theory INTEGERS = {literal, leaf, apply, is_linear, approximate};
