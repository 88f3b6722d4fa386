// Normal forms against the evaluator, on random terms that are rich in what the simplifier knows.
#include "support/support.h"

#include "ir/value.h"
#include "smt/normalize.h"
#include "smt/trial.h"

enum { VARIABLES = 5, MAX_STEPS = 30, POINTS = 48, CONDITIONS = 4000 };

// A graph that grows around one point, at which its condition is made to fail. Random points
// would seldom meet what a failure needs, and so would not test what is assumed.
typedef struct {
    Random *random;
    Graph *graph;
    GArray *pool;
    uint32_t widths[3];
} Maker;

static uint32_t draw(const Maker *maker, uint32_t limit) {
    return random_below(maker->random, limit);
}

static Value constant(const Maker *maker, uint32_t width) {
    const uint32_t kind = draw(maker, 4);
    const Bits run = bits_mask(1 + draw(maker, width)) << draw(maker, MIN(width, MAX_BITS));
    const Bits value = kind == 0   ? draw(maker, width)
                       : kind == 1 ? run
                                   : bits_random(maker->random, MIN(width, MAX_BITS));
    return (Value){maker->graph, graph_const(maker->graph, type_int(width), value)};
}

static Value recent(const Maker *maker) {
    const guint count = maker->pool->len;
    return (Value){maker->graph,
                   id_at(maker->pool, count - 1 - draw(maker, draw(maker, 2) ? count : 3))};
}

static Value operand(const Maker *maker, uint32_t width) {
    Value value = recent(maker);
    for (int tries = 0; tries < 2 && width_of(value) != width; tries++)
        value = recent(maker);
    return draw(maker, 4) ? resize_by(draw(maker, 2) ? OP_ZEXT : OP_SEXT, value, width)
                          : constant(maker, width);
}

static Value flagged(const Maker *maker, Op op, Value a, uint32_t width) {
    const bool is_by_constant = op_has(op, TRAIT_SHIFTS) && draw(maker, 4);
    const Value b =
        is_by_constant ? like(a, draw(maker, width_of(a))) : operand(maker, width_of(a));
    const Term term = {
        .op = op,
        .type = type_int(OPS[op].shape == SHAPE_COMPARE ? 1 : width),
        .flags = draw(maker, 4) ? 0 : (uint16_t)(random_next(maker->random) & OPS[op].flags),
        .arity = OPS[op].arity,
        .operands = {a.id, b.id}};
    return (Value){a.graph, graph_add(a.graph, term)};
}

// As a store under a condition and a load do.
static Value taken_apart_and_joined(const Maker *maker, Value a) {
    const Value other = operand(maker, width_of(a));
    const Value condition = draw(maker, 2) ? operand(maker, 1) : sized(a, 1, 1);
    const uint32_t size = 1 + draw(maker, width_of(a) / 2 + 1);
    Value whole = pick(condition, field(a, 0, size), field(other, 0, size));
    for (uint32_t low = size; low + size <= width_of(a) && low < 4 * size; low += size)
        whole = join(pick(condition, field(a, low, size), field(other, low, size)), whole);
    return whole;
}

static Value grow(const Maker *maker) {
    static const Op COMMON[] = {OP_ADD,  OP_ADD,  OP_SUB, OP_MUL, OP_SHL,
                                OP_LSHR, OP_ASHR, OP_AND, OP_OR};
    const Value a = recent(maker);
    const uint32_t width = maker->widths[draw(maker, G_N_ELEMENTS(maker->widths))];
    const Op op = draw(maker, 2) ? COMMON[draw(maker, G_N_ELEMENTS(COMMON))]
                                 : (Op)(OP_ADD + draw(maker, OP_CTTZ - OP_ADD + 1));
    switch (draw(maker, 12)) {
    case 0:
        return or_if_poison(a, operand(maker, width_of(a)));
    case 1:
        return draw(maker, 4) ? resize_by(draw(maker, 2) ? OP_ZEXT : OP_SEXT, a, width)
                              : poison_if(operand(maker, 1), a);
    case 2:
        return taken_apart_and_joined(maker, a);
    case 3:
        return pick(operand(maker, 1), operand(maker, width_of(a)), operand(maker, width_of(a)));
    default:
        if (op == OP_SELECT || (OPS[op].shape == SHAPE_CAST && width == width_of(a)))
            return flagged(maker, OP_ULT, a, 1);
        return OPS[op].shape != SHAPE_CAST ? flagged(maker, op, a, width_of(a))
                                           : flagged(maker,
                                                     width < width_of(a) ? OP_TRUNC
                                                     : op == OP_TRUNC    ? OP_ZEXT
                                                                         : op,
                                                     a, width);
    }
}

static Lane random_lane(const Maker *maker, const Term *variable) {
    const bool poison = variable->op == OP_INPUT && draw(maker, 12) == 0;
    const Bits small = ((Bits)draw(maker, 9) - 4) & bits_mask(variable->type.bits);
    return (Lane){poison           ? 0
                  : draw(maker, 2) ? small
                                   : bits_random(maker->random, variable->type.bits),
                  poison};
}

static Lane value_at(Value term, const Lane *point) {
    g_autoptr(GArray) order = graph_order(term.graph, &term.id, 1);
    g_autofree Lane *values = g_new0(Lane, term.graph->count);
    memcpy(values, point, VARIABLES * sizeof *point);
    eval_terms(term.graph, order, values);
    return values[term.id];
}

// Something that is true at the point: a compare, or the very value of a term.
static Value observation(const Maker *maker, const Lane *point) {
    const Value a = recent(maker);
    const Lane own = value_at(a, point);
    Value test = draw(maker, 3)
                     ? flagged(maker, (Op)(OP_EQ + draw(maker, OP_SLE - OP_EQ + 1)), a, 1)
                     : equal(a, like(a, (SignedBits)own.bits));
    if (value_at(test, point).poison)
        return is_poison(test);
    test = value_at(test, point).bits ? test : bit_not(test);
    return or_if_poison(test, like(test, 0));
}

static TermId make_condition(Maker *maker, Lane *point) {
    static const uint32_t WIDTHS[] = {1, 2, 3, 4, 8, 8, 16, 31, 32, 32, 64, 64, 65, 128, 130};
    for (size_t i = 0; i < G_N_ELEMENTS(maker->widths); i++)
        maker->widths[i] = WIDTHS[draw(maker, G_N_ELEMENTS(WIDTHS))];
    for (uint32_t i = 0; i < VARIABLES; i++) {
        const uint32_t width = MIN(maker->widths[i % 3], MAX_BITS);
        const bool is_ours = width == 1 && i > 2;
        const TermId id = graph_variable(maker->graph, is_ours ? OP_CHOICE : OP_INPUT, width,
                                         is_ours                 ? CHOICE_OURS
                                         : width == 64 && i == 0 ? FLAG_POINTER
                                                                 : 0);
        point[i] = random_lane(maker, &maker->graph->terms[id]);
        g_array_append_val(maker->pool, id);
    }
    Value fails = sized(recent(maker), 1, 1);
    for (uint32_t steps = 1 + draw(maker, MAX_STEPS); steps > 0; steps--) {
        const Value next = grow(maker);
        g_array_append_val(maker->pool, next.id);
        if (steps == 1 || draw(maker, 6) == 0)
            fails = bit_and(fails, observation(maker, point));
    }
    return bit_not(fails).id;
}

static Lane normal_value(Normal normal, const GArray *order, const Lane *point) {
    g_autofree Lane *values = g_new0(Lane, normal.graph->count);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &normal.graph->terms[id_at(order, i)];
        if (!term_is_their_variable(term))
            continue;
        const Part part = normal_part(term);
        // What a poison variable holds must not matter.
        const Bits bits = point[part.original].poison ? ~(Bits)i : point[part.original].bits;
        values[id_at(order, i)].bits = part.is_poison
                                           ? point[part.original].poison
                                           : bits >> part.low & bits_mask(term->type.bits);
    }
    eval_terms(normal.graph, order, values);
    return values[normal.holds];
}

// Returns the number of points at which the condition fails.
static uint32_t check_condition(uint64_t seed) {
    Random random = {seed};
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(GArray) pool = g_array_new(FALSE, FALSE, sizeof(TermId));
    Maker maker = {&random, graph, pool, {0}};
    Lane center[VARIABLES];
    const TermId condition = make_condition(&maker, center);
    g_auto(Normal) normal =
        normal_form(graph, condition, seed % 2 ? NORMAL_EXACT : NORMAL_EXPANDED);
    g_autoptr(GArray) order = graph_order(graph, &condition, 1);
    g_autoptr(GArray) normal_order = graph_order(normal.graph, &normal.holds, 1);
    g_autoptr(GArray) choices = choices_among(graph, order);
    g_autofree Lane *point = g_new0(Lane, graph->count);
    uint32_t failures = 0;
    for (uint32_t i = 0; i < POINTS; i++) {
        for (TermId id = 0; id < VARIABLES; id++)
            point[id] =
                draw(&maker, POINTS) < i ? random_lane(&maker, &graph->terms[id]) : center[id];
        const bool holds = trial_can_hold(graph, order, choices, point);
        const Lane found = normal_value(normal, normal_order, point);
        if (found.poison || found.bits != holds)
            cr_assert_fail("seed %llu, point %u", (unsigned long long)seed, i);
        failures += !holds;
    }
    return failures;
}

Test(normalize, forms_agree_with_the_evaluator) {
    const char *wanted = g_getenv("FOLDRY_CONDITIONS");
    const uint64_t count = wanted ? g_ascii_strtoull(wanted, NULL, 10) : CONDITIONS;
    uint64_t failures = 0;
    for (uint64_t seed = 0; seed < count; seed++)
        failures += check_condition(seed);
    cr_assert(failures > count * POINTS / 4 && failures < count * POINTS * 9 / 10);
}

#define XY "i32 (i32 noundef %x, i32 noundef %y)"
#define WIDE "i64 (i32 noundef %x, i32 noundef %y)"
#define BOTH_EXTENDED "%a = sext i32 %x to i64; %b = sext i32 %y to i64;"
#define SCALED_SUM(flags)                                                                          \
    "%s = add " flags " i32 %x, %y; %e = sext i32 %s to i64; %r = mul i64 %e, %e"
#define SQUARE_OF_SUM BOTH_EXTENDED "%s = add i64 %a, %b; %r = mul i64 %s, %s"
#define MIDDLE_OF_PRODUCT(places)                                                                  \
    BOTH_EXTENDED "%p = mul i64 %a, %b; %h = lshr i64 %p, " places                                 \
                  "; %t = trunc i64 %h to i32; %r = and i32 %t, 65535"

// A SAT solver would not finish any of the proofs.
static const Fold POLYNOMIALS[] = {
    {VERDICT_PROVED, XY, "%s = shl i32 %x, 2; %r = mul i32 %s, %y",
     "%p = mul i32 %y, %x; %r = shl i32 %p, 2"},
    {VERDICT_PROVED, XY, "%s = add i32 %x, %y; %d = sub i32 %x, %y; %r = mul i32 %s, %d",
     "%a = mul i32 %x, %x; %b = mul i32 %y, %y; %r = sub i32 %a, %b"},
    {VERDICT_PROVED, WIDE, SCALED_SUM("nsw"), SQUARE_OF_SUM},
    {VERDICT_REFUTED, WIDE, SCALED_SUM("nuw"), SQUARE_OF_SUM},
    {VERDICT_PROVED, WIDE, "%p = mul nsw i32 %x, %y; %r = sext i32 %p to i64",
     BOTH_EXTENDED "%r = mul i64 %a, %b"},
    {VERDICT_PROVED, XY, MIDDLE_OF_PRODUCT("16"), "%p = mul i32 %x, %y; %r = lshr i32 %p, 16"},
    {VERDICT_REFUTED, XY, MIDDLE_OF_PRODUCT("17"), "%p = mul i32 %x, %y; %r = lshr i32 %p, 17"},
};

Test(normalize, polynomials_are_proved_at_full_width) {
    check_folds("", POLYNOMIALS, G_N_ELEMENTS(POLYNOMIALS));
}
