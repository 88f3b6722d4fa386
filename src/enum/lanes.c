// The kernels, built once for each lane width and SIMD level. KERNELS_NAME names the table.
#include "enum/lanes.h"

#define EACH_CHUNK for (size_t i = 0; i < count; i++)

// ---- Forward: operands `a`, `b` and `c` give `result`, which is poison where `poison` is not 0.

#define FORWARD_PARTIAL(name, result, poison)                                                      \
    static bool forward_##name(Chunk *out, const Stream *in, size_t count, Widths widths) {        \
        const Sizes k = sizes_of(widths);                                                          \
        const Stream first = in[0], second = in[1], third = in[2];                                 \
        Vec poisoned = {0};                                                                        \
        EACH_CHUNK {                                                                               \
            const Vec a = load_at(first, i), b = load_at(second, i), c = load_at(third, i);        \
            (void)b, (void)c;                                                                      \
            poisoned |= (poison);                                                                  \
            store(&out[i], (result) & k.result_mask);                                              \
        }                                                                                          \
        return !any(poisoned);                                                                     \
    }
#define FORWARD(name, result) FORWARD_PARTIAL(name, result, splat(0))

INLINE Vec nonzero(Vec a) {
    return a | (is_zero(a) & 1);
}

INLINE Vec bad_signed_division(Vec a, Vec b, Sizes k) {
    return is_zero(b) | (equal(a, k.sign) & equal(b, k.mask));
}

// `overflow` has the sign bit set where `wrapped` is wrong.
INLINE Vec saturate_signed(Vec a, Vec wrapped, Vec overflow, Sizes k) {
    return blend(is_negative(overflow, k), (k.sign - 1) - is_negative(a, k), wrapped);
}

// Whether two floats stand in one of a set of FloatOrder.
INLINE Vec in_order(Vec a, Vec b, uint32_t orders, Widths widths, Sizes k) {
    const Vec infinity =
        (k.sign - 1) & ~splat(((uint64_t)1 << float_fraction_bits(widths.operand)) - 1);
    const Vec has_nan = below(infinity, a & ~k.sign) | below(infinity, b & ~k.sign);
    const Vec x = negate_if(is_negative(a, k), a & ~k.sign) & k.mask;
    const Vec y = negate_if(is_negative(b, k), b & ~k.sign) & k.mask;
    const Vec order = blend(has_nan, splat(ORDER_NONE),
                            blend(equal(x, y), splat(ORDER_EQUAL),
                                  blend(less(x, y, k), splat(ORDER_LESS), splat(ORDER_GREATER))));
    return ~is_zero(order & splat(orders));
}

#define FORWARD_FCMP(op) FORWARD(op, in_order(a, b, OP_##op - OP_FFALSE, widths, k))
#define FCMP_ENTRY(op) [OP_##op] = forward_##op,

// clang-format off
#define EACH_FCMP(X) X(FOEQ) X(FOGT) X(FOGE) X(FOLT) X(FOLE) X(FONE) X(FORD) \
                     X(FUNO) X(FUEQ) X(FUGT) X(FUGE) X(FULT) X(FULE) X(FUNE)
EACH_FCMP(FORWARD_FCMP)
FORWARD(fabs, a & ~k.sign)
FORWARD(add, a + b)
FORWARD(sub, a - b)
FORWARD(mul, a * b)
FORWARD_PARTIAL(udiv, quotient(a, nonzero(b)), is_zero(b))
FORWARD_PARTIAL(urem, remainder_of(a, nonzero(b)), is_zero(b))
FORWARD_PARTIAL(sdiv, negate_if(is_negative(a ^ b, k), quotient(magnitude(a, k), nonzero(magnitude(b, k)))),
                bad_signed_division(a, b, k))
FORWARD_PARTIAL(srem, negate_if(is_negative(a, k), remainder_of(magnitude(a, k), nonzero(magnitude(b, k)))),
                bad_signed_division(a, b, k))
FORWARD_PARTIAL(shl, shift_left(a, b), ~below(b, k.bits))
FORWARD_PARTIAL(lshr, shift_right(a, b), ~below(b, k.bits))
FORWARD_PARTIAL(ashr, shift_right_signed(a, b, k), ~below(b, k.bits))
FORWARD(and, a & b)
FORWARD(or, a | b)
FORWARD(xor, a ^ b)
FORWARD(eq, equal(a, b))
FORWARD(ne, ~equal(a, b))
FORWARD(ugt, below(b, a))
FORWARD(uge, ~below(a, b))
FORWARD(ult, below(a, b))
FORWARD(ule, ~below(b, a))
FORWARD(sgt, less(b, a, k))
FORWARD(sge, ~less(a, b, k))
FORWARD(slt, less(a, b, k))
FORWARD(sle, ~less(b, a, k))
FORWARD(select, blend(-a, b, c))
FORWARD(resize, a)
FORWARD(sext, (a ^ k.sign) - k.sign)
FORWARD(smin, blend(less(a, b, k), a, b))
FORWARD(smax, blend(less(a, b, k), b, a))
FORWARD(umin, blend(below(a, b), a, b))
FORWARD(umax, blend(below(a, b), b, a))
FORWARD(uadd_sat, (a + b) | below((a + b) & k.mask, a))
FORWARD(usub_sat, (a - b) & below(b, a))
FORWARD(sadd_sat, saturate_signed(a, a + b, ~(a ^ b) & (a ^ (a + b)), k))
FORWARD(ssub_sat, saturate_signed(a, a - b, (a ^ b) & (a ^ (a - b)), k))
FORWARD(abs, magnitude(a, k))
FORWARD(ctpop, count_ones(a))
FORWARD(ctlz, k.bits - count_ones(smear_right(a)))
FORWARD(cttz, count_ones(trailing_zeros(a) & k.mask))
// clang-format on

// ---- Backward: the result must be `value` in the bits of `care`. What does that ask of one
// operand, given the other, `s`?

typedef struct {
    Vec value;
    Vec care;
    Vec never; // not 0 where no operand will do
    Vec loose; // not 0 where the cube lets through operands that will not do
} Derived;

#define BACKWARD_LOOP(other, derivation)                                                           \
    const Sizes k = sizes_of(widths);                                                              \
    Vec loose = {0};                                                                               \
    EACH_CHUNK {                                                                                   \
        const Vec value = load(&goal[i].value), care = load(&goal[i].care);                        \
        const Vec s = (other);                                                                     \
        const Derived derived = (derivation);                                                      \
        (void)s, (void)k, (void)value, (void)care;                                                 \
        if (any(derived.never))                                                                    \
            return FIT_NEVER;                                                                      \
        loose |= derived.loose;                                                                    \
        store(&out[i].value, derived.value & derived.care);                                        \
        store(&out[i].care, derived.care);                                                         \
    }                                                                                              \
    return any(loose) ? FIT_NECESSARY : FIT_EXACT

#define BACKWARD_SIGNATURE(name)                                                                   \
    static Fit backward_##name(Cube *out, const Cube *goal, const Stream *in, uint32_t position,   \
                               size_t count, Widths widths)

#define BACKWARD_UNARY(name, derivation)                                                           \
    BACKWARD_SIGNATURE(name) {                                                                     \
        (void)in, (void)position;                                                                  \
        BACKWARD_LOOP(splat(0), derivation);                                                       \
    }

#define BACKWARD(name, known, unknown)                                                             \
    BACKWARD_SIGNATURE(name) {                                                                     \
        const Stream sibling = in[1 - position];                                                   \
        if (sibling.at) {                                                                          \
            BACKWARD_LOOP(load_at(sibling, i), known);                                             \
        }                                                                                          \
        BACKWARD_LOOP(splat(0), unknown);                                                          \
    }

INLINE Derived exactly(Vec value, Vec care, Vec never) {
    return (Derived){value, care, never, splat(0)};
}

INLINE Derived at_least(Vec value, Vec care, Vec never) {
    return (Derived){value, care, never, splat(1)};
}

INLINE Derived only_unless(Vec never) {
    return at_least(splat(0), splat(0), never);
}

INLINE Derived anything(void) {
    return only_unless(splat(0));
}

// A carry runs upwards, so only the unbroken run of low bits can be undone.
INLINE Derived undo_carry(Vec value, Vec care) {
    const Vec low = trailing_zeros(~care);
    return (Derived){value, low, splat(0), care ^ low};
}

INLINE Derived undo_shl(Vec value, Vec care, Vec s, Sizes k) {
    const Vec shifted = shift_right(value, s);
    return exactly(shifted, shift_right(care, s),
                   (shift_left(shifted, s) ^ value) | ~below(s, k.bits));
}

INLINE Derived undo_lshr(Vec value, Vec care, Vec s, Sizes k) {
    return exactly(shift_left(value, s), shift_left(care, s) & k.mask,
                   (value & ~shift_right(k.mask, s)) | ~below(s, k.bits));
}

// The bits of `copies` all come from the operand's sign.
INLINE Derived with_sign_copies(Derived rest, Vec value, Vec care, Vec copies, Sizes k) {
    const Vec wants_one = ~is_zero(value & copies);
    const Vec wants_zero = ~is_zero(~value & care & copies);
    return exactly(rest.value | (wants_one & k.sign),
                   rest.care | ((wants_one | wants_zero) & k.sign),
                   rest.never | (wants_one & wants_zero));
}

INLINE Derived undo_ashr(Vec value, Vec care, Vec s, Sizes k) {
    const Vec kept = shift_right(k.sign - 1, s);
    return with_sign_copies(undo_lshr(value & kept, care & kept, s, k), value, care, ~kept, k);
}

INLINE Derived undo_sext(Vec value, Vec care, Sizes k) {
    const Vec kept = k.sign - 1;
    return with_sign_copies(exactly(value & kept, care & kept, splat(0)), value, care, ~kept, k);
}

INLINE Derived small_amount(Vec never, Sizes k) {
    return at_least(splat(0), ~smear_right(k.bits - 1) & k.mask, never);
}

// A result other than `s` is the operand itself. `beyond` is where the result cannot be.
INLINE Derived undo_extreme(Vec value, Vec care, Vec s, Vec beyond, Sizes k) {
    return at_least(value, care & ~is_zero((value ^ s) & care), beyond & equal(care, k.mask));
}

INLINE Derived undo_equality(Vec wants_equal, Vec s, Sizes k) {
    return at_least(s, -wants_equal & k.mask, splat(0));
}

// Nothing is less than the least value, nor greater than the greatest.
INLINE Derived undo_order(Vec wants_strict, Vec s, bool is_smaller, Vec least, Sizes k) {
    return only_unless(wants_strict &
                       equal(s, least ^ (k.mask & splat(is_smaller ? 0 : UINT64_MAX))));
}

// Each test puts the operand in an interval, whose ends have their high bits in common. `least` is
// the least value in the order, and `is_below` is set where the operand is to be below `s` or,
// unless `is_strict` is, equal to it.
INLINE Derived within_bounds(Vec care, Vec s, Vec is_below, Vec is_strict, Vec least, Sizes k) {
    const Vec bound = (s ^ least) + blend(is_below, is_strict, -is_strict);
    const Vec low = ~is_below & bound;
    const Vec high = blend(is_below, bound, k.mask);
    const Vec open = smear_right((low ^ high) & k.mask);
    const Vec matters = -care;
    const Vec is_empty = is_strict & equal(s ^ least, ~is_below & k.mask);
    return (Derived){low ^ least, ~open & k.mask & matters, is_empty & matters,
                     ((high - low) ^ open) & k.mask & matters};
}

// For `<` or `<=`.
INLINE Derived undo_less(Vec value, Vec care, Vec s, uint32_t position, bool is_strict, Vec least,
                         Sizes k) {
    const Vec holds = -value;
    return within_bounds(care, s, position == 0 ? holds : ~holds, is_strict ? holds : ~holds, least,
                         k);
}

INLINE Derived at_most_width(Vec value, Sizes k) {
    return only_unless(below(k.bits, value));
}

// clang-format off
BACKWARD(add, undo_carry(value - s, care), anything())
BACKWARD(sub, undo_carry(position == 0 ? value + s : s - value, care), anything())
BACKWARD(mul, only_unless(value & trailing_zeros(s)), anything())
BACKWARD(udiv, only_unless(position == 0 ? is_zero(s) : below(s, value)), anything())
BACKWARD(and, exactly(value, care & s, value & ~s), at_least(value, value, splat(0)))
BACKWARD(or, exactly(value, care & ~s, care & ~value & s), at_least(value, care & ~value, splat(0)))
BACKWARD(xor, exactly(value ^ s, care, splat(0)), anything())
BACKWARD(shl_value, undo_shl(value, care, s, k), anything())
BACKWARD(lshr_value, undo_lshr(value, care, s, k), anything())
BACKWARD(ashr_value, undo_ashr(value, care, s, k), anything())
BACKWARD(amount, small_amount(splat(0), k), small_amount(splat(0), k))
BACKWARD(eq, undo_equality(value, s, k), anything())
BACKWARD(ne, undo_equality(care & ~value, s, k), anything())
BACKWARD(ugt, undo_order(value, s, position == 1, splat(0), k), anything())
BACKWARD(uge, undo_order(care & ~value, s, position == 0, splat(0), k), anything())
BACKWARD(ult, undo_order(value, s, position == 0, splat(0), k), anything())
BACKWARD(ule, undo_order(care & ~value, s, position == 1, splat(0), k), anything())
BACKWARD(bound_ult, undo_less(value, care, s, position, true, splat(0), k), anything())
BACKWARD(bound_ule, undo_less(value, care, s, position, false, splat(0), k), anything())
BACKWARD(bound_slt, undo_less(value, care, s, position, true, k.sign, k), anything())
BACKWARD(bound_sle, undo_less(value, care, s, position, false, k.sign, k), anything())
BACKWARD(bound_ugt, undo_less(value, care, s, 1 - position, true, splat(0), k), anything())
BACKWARD(bound_uge, undo_less(value, care, s, 1 - position, false, splat(0), k), anything())
BACKWARD(bound_sgt, undo_less(value, care, s, 1 - position, true, k.sign, k), anything())
BACKWARD(bound_sge, undo_less(value, care, s, 1 - position, false, k.sign, k), anything())
BACKWARD(smin, undo_extreme(value, care, s, less(s, value, k), k), anything())
BACKWARD(smax, undo_extreme(value, care, s, less(value, s, k), k), anything())
BACKWARD(umin, undo_extreme(value, care, s, below(s, value), k), anything())
BACKWARD(umax, undo_extreme(value, care, s, below(value, s), k), anything())
BACKWARD_UNARY(zext, exactly(value, care & k.mask, value & ~k.mask))
BACKWARD_UNARY(sext, undo_sext(value, care, k))
BACKWARD_UNARY(trunc, exactly(value, care, splat(0)))
BACKWARD_UNARY(abs, only_unless(below(k.sign, value)))
BACKWARD_UNARY(count, at_most_width(value, k))
// clang-format on

// Whether, on each test of the first chunk, some amount shifts `s` to the goal.
#define BACKWARD_SHIFT(name, shifted)                                                              \
    BACKWARD_SIGNATURE(name) {                                                                     \
        if (position == 0)                                                                         \
            return backward_##name##_value(out, goal, in, position, count, widths);                \
        if (in[0].at) {                                                                            \
            const Sizes k = sizes_of(widths);                                                      \
            const Vec value = load(&goal->value), care = load(&goal->care), s = load(in[0].at);    \
            Vec reached = {0};                                                                     \
            for (int amount = 0; amount < widths.operand; amount++)                                \
                reached |= equal((shifted) & care, value);                                         \
            (void)k;                                                                               \
            if (any(~reached))                                                                     \
                return FIT_NEVER;                                                                  \
        }                                                                                          \
        return backward_amount(out, goal, in, position, count, widths);                            \
    }

BACKWARD_SHIFT(shl, s << amount)
BACKWARD_SHIFT(lshr, s >> amount)
BACKWARD_SHIFT(ashr, ((s ^ k.sign) >> amount) - (k.sign >> amount))

INLINE Derived undo_arm(Vec value, Vec care, Vec taken, Stream other, size_t index) {
    if (!other.at)
        return at_least(value, care & taken, splat(0));
    return exactly(value, care & taken, (load_at(other, index) ^ value) & care & ~taken);
}

INLINE Derived undo_condition(Vec value, Vec care, Vec if_true, Vec if_false) {
    const Vec true_fits = is_zero((if_true ^ value) & care);
    const Vec false_fits = is_zero((if_false ^ value) & care);
    return exactly(true_fits, (true_fits ^ false_fits) & 1, ~(true_fits | false_fits));
}

BACKWARD_SIGNATURE(select) {
    if (position == 0 && in[1].at && in[2].at) {
        BACKWARD_LOOP(splat(0), undo_condition(value, care, load_at(in[1], i), load_at(in[2], i)));
    }
    if (position > 0 && in[0].at) {
        BACKWARD_LOOP(load_at(in[0], i),
                      undo_arm(value, care, -(s ^ splat(position - 1)), in[3 - position], i));
    }
    BACKWARD_LOOP(splat(0), anything());
}

// ---- Comparing and hashing rows.

static size_t scan(const Chunk *chunks, size_t count, const Cube *goal) {
    const Vec value = load(&goal->value);
    const Vec care = load(&goal->care);
    size_t i = 0;
#pragma GCC unroll 4
    for (; i < count; i++)
        if (!any((load(&chunks[i]) ^ value) & care))
            break;
    return i;
}

static bool fits(const Chunk *row, const Cube *goal, size_t count) {
    Vec wrong = {0};
    EACH_CHUNK
    wrong |= (load(&row[i]) ^ load(&goal[i].value)) & load(&goal[i].care);
    return !any(wrong);
}

static bool is_point(const Cube *goal, size_t count, uint32_t bits) {
    const Vec mask = splat(UINT64_MAX >> (64 - bits));
    EACH_CHUNK
    if (any(~load(&goal[i].care) & mask))
        return false;
    return true;
}

static bool is_open(const Cube *goal, size_t count) {
    Vec care = {0};
    EACH_CHUNK
    care |= load(&goal[i].care);
    return !any(care);
}

INLINE WordVec multiply_halves(WordVec a) {
#ifdef __AVX2__
    return (WordVec)_mm256_mul_epu32((__m256i)a, (__m256i)(a >> 32));
#else
    return (a & UINT32_MAX) * (a >> 32);
#endif
}

// A sum of products of keyed halves, as in the NH hash.
static uint64_t hash(Stream row, size_t count) {
    WordVec key = {0x9E3779B97F4A7C15U, 0xC2B2AE3D27D4EB4FU, 0x165667B19E3779F9U,
                   0xD6E8FEB86659FD93U};
    WordVec sum = {0};
    EACH_CHUNK {
        sum += multiply_halves((WordVec)load_at(row, i) + key);
        key += (key << 7) ^ (key >> 9);
    }
    const uint64_t total = sum[0] + sum[1] + sum[2] + sum[3];
    return (total ^ total >> 32) * 0x9E3779B97F4A7C15U;
}

// ---- Columns

enum { LANES = CHUNK_BYTES * 8 / LANE_BITS };
typedef Unsigned Element __attribute__((may_alias));

static void transpose(Chunk *columns, size_t length, uint32_t tests, Stream rows, size_t count) {
    for (size_t i = 0; i < length * LANES; i++) {
        const Element *row = (const Element *)(rows.at + (i < count ? i : 0) * rows.step);
        for (uint32_t test = 0; test < tests; test++)
            ((Element *)(columns + test * length))[i] = row[test];
    }
}

static void repeat(Chunk *out, const Chunk *row, uint32_t test) {
    store(out, splat(((const Element *)row)[test]));
}

INLINE uint32_t sum_lanes(Vec counts) {
    uint32_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += (uint32_t)counts[lane];
    return sum;
}

static Survivors sift(Chunk *alive, const Chunk *column, size_t count, const Cube *goal,
                      uint32_t test, bool is_first) {
    const Vec value = splat(((const Element *)&goal[test / LANES].value)[test % LANES]);
    const Vec care = splat(((const Element *)&goal[test / LANES].care)[test % LANES]);
    Vec passed = {0};
    Vec left = {0};
    if (is_first) {
        EACH_CHUNK {
            const Vec meets = equal(load(&column[i]) & care, value);
            store(&alive[i], meets);
            passed -= meets;
        }
        const uint32_t total = any(passed) ? sum_lanes(passed) : 0;
        return (Survivors){total, total};
    }
    EACH_CHUNK {
        const Vec meets = equal(load(&column[i]) & care, value);
        const Vec both = meets & load(&alive[i]);
        store(&alive[i], both);
        passed -= meets;
        left -= both;
    }
    return (Survivors){sum_lanes(passed), sum_lanes(left)};
}

extern const Kernels KERNELS_NAME;
const Kernels KERNELS_NAME = {
    .lane_bits = LANE_BITS,
    // clang-format off
    .forward = {
        [OP_ADD] = forward_add, [OP_SUB] = forward_sub, [OP_MUL] = forward_mul,
        [OP_UDIV] = forward_udiv, [OP_SDIV] = forward_sdiv, [OP_UREM] = forward_urem,
        [OP_SREM] = forward_srem, [OP_SHL] = forward_shl, [OP_LSHR] = forward_lshr,
        [OP_ASHR] = forward_ashr, [OP_AND] = forward_and, [OP_OR] = forward_or,
        [OP_XOR] = forward_xor, [OP_EQ] = forward_eq, [OP_NE] = forward_ne,
        [OP_UGT] = forward_ugt, [OP_UGE] = forward_uge, [OP_ULT] = forward_ult,
        [OP_ULE] = forward_ule, [OP_SGT] = forward_sgt, [OP_SGE] = forward_sge,
        [OP_SLT] = forward_slt, [OP_SLE] = forward_sle, [OP_SELECT] = forward_select,
        [OP_ZEXT] = forward_resize, [OP_SEXT] = forward_sext, [OP_TRUNC] = forward_resize,
        [OP_SMIN] = forward_smin, [OP_SMAX] = forward_smax, [OP_UMIN] = forward_umin,
        [OP_UMAX] = forward_umax, [OP_UADD_SAT] = forward_uadd_sat,
        [OP_USUB_SAT] = forward_usub_sat, [OP_SADD_SAT] = forward_sadd_sat,
        [OP_SSUB_SAT] = forward_ssub_sat, [OP_ABS] = forward_abs, [OP_CTPOP] = forward_ctpop,
        [OP_CTLZ] = forward_ctlz, [OP_CTTZ] = forward_cttz, [OP_FABS] = forward_fabs,
        EACH_FCMP(FCMP_ENTRY)
    },
    .backward = {
        [OP_ADD] = backward_add, [OP_SUB] = backward_sub, [OP_MUL] = backward_mul,
        [OP_UDIV] = backward_udiv, [OP_SHL] = backward_shl, [OP_LSHR] = backward_lshr,
        [OP_ASHR] = backward_ashr, [OP_AND] = backward_and, [OP_OR] = backward_or,
        [OP_XOR] = backward_xor, [OP_EQ] = backward_eq, [OP_NE] = backward_ne,
        [OP_UGT] = backward_ugt, [OP_UGE] = backward_uge, [OP_ULT] = backward_ult,
        [OP_ULE] = backward_ule, [OP_SELECT] = backward_select, [OP_ZEXT] = backward_zext,
        [OP_SEXT] = backward_sext, [OP_TRUNC] = backward_trunc, [OP_SMIN] = backward_smin,
        [OP_SMAX] = backward_smax, [OP_UMIN] = backward_umin, [OP_UMAX] = backward_umax,
        [OP_ABS] = backward_abs, [OP_CTPOP] = backward_count, [OP_CTLZ] = backward_count,
        [OP_CTTZ] = backward_count,
    },
    .closer = {
        [OP_ULT] = backward_bound_ult, [OP_ULE] = backward_bound_ule, [OP_SLT] = backward_bound_slt,
        [OP_SLE] = backward_bound_sle, [OP_UGT] = backward_bound_ugt, [OP_UGE] = backward_bound_uge,
        [OP_SGT] = backward_bound_sgt, [OP_SGE] = backward_bound_sge,
    },
    // clang-format on
    .scan = scan,
    .fits = fits,
    .is_point = is_point,
    .is_open = is_open,
    .hash = hash,
    .transpose = transpose,
    .repeat = repeat,
    .sift = sift,
};
