#include "support/toy.h"

// A state is the lanes of one value: a scalar, or for a pair lane 0 + 5 * lane 1, with 4 for
// poison.
typedef uint32_t States;

enum { POISON = TOY_POISON, UNDEFINED = -1, PAIR_STATES = 25 };

typedef struct {
    int at[2];
} Lanes;

static Lanes lanes_of(ToyType type, int state) {
    return type == TOY_PAIR
               ? (Lanes){{state % 5 == 4 ? POISON : state % 5, state / 5 == 4 ? POISON : state / 5}}
               : (Lanes){{state, 0}};
}

static States state_of(ToyType type, Lanes lanes) {
    return 1U << (type == TOY_PAIR ? MIN(lanes.at[0], 4) + 5 * MIN(lanes.at[1], 4) : lanes.at[0]);
}

#define EACH_STATE(state, states)                                                                  \
    for (int(state) = 0; (state) < PAIR_STATES; (state)++)                                         \
        if ((states) >> (state) & 1)

// With any value for each lane that is `open`.
static States spread(ToyType type, Lanes lanes, int open) {
    States states = 0;
    for (int a = 0; a < 1 << toy_bits(type); a++)
        for (int b = 0; b < 4; b++)
            states |= state_of(type, (Lanes){{lanes.at[0] == open ? a : lanes.at[0],
                                              lanes.at[1] == open ? b : lanes.at[1]}});
    return states;
}

static int to_signed(int value, int bits) {
    return value >> (bits - 1) ? value - (1 << bits) : value;
}

static int wrap(const ToyStep *step, int as_unsigned, int as_signed) {
    const int bits = (int)toy_bits(step->type);
    const int value = as_unsigned & ((1 << bits) - 1);
    return (step->flags & TOY_NUW && value != as_unsigned) ||
                   (step->flags & TOY_NSW && to_signed(value, bits) != as_signed)
               ? POISON
               : value;
}

static int compute(const ToyStep *step, int a, int b, int bits) {
    const int mask = (1 << toy_bits(step->type)) - 1;
    const bool is_signed_division = step->op == TOY_SDIV || step->op == TOY_SREM;
    if (step->op >= TOY_UDIV && step->op <= TOY_SREM &&
        (b == POISON || b == 0 ||
         (is_signed_division && b == mask && (a == POISON || a == 1 << (bits - 1)))))
        return UNDEFINED;
    if (a == POISON || b == POISON || (step->op >= TOY_SHL && step->op <= TOY_ASHR && b >= bits))
        return POISON;
    const int x = to_signed(a, bits);
    const int y = to_signed(b, bits);
    const bool flag = step->flags;
    // clang-format off
    switch (step->op) {
    case TOY_ADD:  return wrap(step, a + b, x + y);
    case TOY_SUB:  return wrap(step, a - b, x - y);
    case TOY_MUL:  return wrap(step, a * b, x * y);
    case TOY_SHL:  return wrap(step, a << b, x * (1 << b));
    case TOY_LSHR: return flag && a % (1 << b) ? POISON : a >> b;
    case TOY_ASHR: return flag && a % (1 << b) ? POISON : x >> b & mask;
    case TOY_UDIV: return flag && a % b ? POISON : a / b;
    case TOY_SDIV: return flag && x % y ? POISON : x / y & mask;
    case TOY_UREM: return a % b;
    case TOY_SREM: return x % y & mask;
    case TOY_AND:  return a & b;
    case TOY_OR:   return flag && a & b ? POISON : a | b;
    case TOY_XOR:  return a ^ b;
    case TOY_UMIN: return MIN(a, b);
    case TOY_SMAX: return x > y ? a : b;
    case TOY_UADD_SAT: return MIN(a + b, mask);
    case TOY_SSUB_SAT: return CLAMP(x - y, -mask / 2 - 1, mask / 2) & mask;
    case TOY_ZEXT: return flag && x < 0 ? POISON : a;
    case TOY_SEXT: return x & mask;
    case TOY_TRUNC: return wrap(step, a, x);
    default: return flag && (x < 0) != (y < 0) ? POISON : step->op == TOY_EQ ? a == b : step->op == TOY_ULT ? a < b : x < y;
    }
    // clang-format on
}

// One use of each operand. A lane of the result is UNDEFINED if behaviour is.
static Lanes apply(const ToyStep *step, Lanes a, Lanes b, Lanes c, ToyType first_type) {
    const bool has_poison = a.at[0] == POISON || a.at[1] == POISON;
    const Lanes poison = {{POISON, step->type == TOY_PAIR ? POISON : 0}};
    switch (step->op) {
    case TOY_SELECT:
        return has_poison ? poison : a.at[0] ? b : c;
    case TOY_BITCAST:
        return has_poison               ? poison
               : step->type == TOY_PAIR ? (Lanes){{a.at[0] % 4, a.at[0] / 4}}
                                        : (Lanes){{a.at[0] + 4 * a.at[1]}};
    case TOY_EXTRACT:
        return b.at[0] > 1 ? poison : (Lanes){{a.at[b.at[0]]}};
    case TOY_INSERT:
        a.at[c.at[0] & 1] = b.at[0];
        return c.at[0] > 1 ? poison : a;
    case TOY_REDUCE:
        return has_poison ? poison : (Lanes){{(a.at[0] + a.at[1]) % 4}};
    case TOY_SHUFFLE: {
        const int all[] = {a.at[0], a.at[1], b.at[0], b.at[1], POISON};
        return (Lanes){{all[step->lanes[0]], all[step->lanes[1]]}};
    }
    default:
        for (int i = 0; i <= (step->type == TOY_PAIR); i++)
            a.at[i] = compute(step, a.at[i], b.at[i], (int)toy_bits(first_type));
        return a;
    }
}

typedef struct {
    uint32_t count;
    bool has_returned; // if so, the last is the result, and the others are arguments of calls
    States seen[TOY_SIZE];
} Trace;

typedef struct {
    const Toy *toy;
    uint32_t last_call; // that one does not return
    States values[TOY_SIZE];
    bool skips;
    Trace trace;
    GArray *traces;
} Run;

// Two copies of one lane are two uses.
static States untie(States states) {
    States apart = 0;
    EACH_STATE(a, states)
    EACH_STATE(b, states)
    apart |= 1U << (a % 5 + b / 5 * 5);
    return apart;
}

// Empty if behaviour may be undefined.
static States evaluate(const Run *run, const ToyStep *step) {
    States of[3] = {1, 1, 1};
    ToyType types[3] = {0};
    for (uint32_t i = 0; i < toy_arity(step->op); i++) {
        of[i] = run->values[step->operands[i]];
        types[i] = run->toy->steps[step->operands[i]].type;
    }
    States states = 0;
    EACH_STATE(a, of[0])
    EACH_STATE(b, of[1])
    EACH_STATE(c, of[2]) {
        const Lanes result = apply(step, lanes_of(types[0], a), lanes_of(types[1], b),
                                   lanes_of(types[2], c), types[0]);
        if (result.at[0] == UNDEFINED || result.at[1] == UNDEFINED)
            return 0;
        states |= state_of(step->type, result);
    }
    return step->op == TOY_SHUFFLE && step->lanes[0] == step->lanes[1] ? untie(states) : states;
}

static bool is_settled(ToyType type, States states) {
    const Lanes lanes = lanes_of(type, __builtin_ctz(states));
    return __builtin_popcount(states) == 1 && lanes.at[0] != POISON && lanes.at[1] != POISON;
}

static bool run_from(Run run, uint32_t at);

static bool run_freeze(Run run, uint32_t at) {
    const ToyStep *step = &run.toy->steps[at];
    States options = 0;
    EACH_STATE(state, run.values[step->operands[0]])
    options |= spread(step->type, lanes_of(step->type, state), POISON);
    EACH_STATE(state, options) {
        run.values[at] = 1U << state;
        if (!run_from(run, at + 1))
            return false;
    }
    return true;
}

// Appends every trace, but is false if behaviour may be undefined.
static bool run_from(Run run, uint32_t at) {
    if (at == TOY_SIZE) {
        run.trace.seen[run.trace.count++] = run.values[at - 1];
        run.trace.has_returned = true;
        g_array_append_val(run.traces, run.trace);
        return !run.toy->returns_noundef ||
               is_settled(run.toy->steps[at - 1].type, run.values[at - 1]);
    }
    const ToyStep *step = &run.toy->steps[at];
    const States first = run.values[step->operands[0]];
    if (run.skips && step->op != TOY_PHI)
        return run_from(run, at + 1);
    switch (step->op) {
    case TOY_INPUT:
        return (!step->flags || is_settled(step->type, run.values[at])) && run_from(run, at + 1);
    case TOY_CONST:
        run.values[at] = spread(step->type, (Lanes){{step->lanes[0], step->lanes[1]}}, TOY_UNDEF);
        break;
    case TOY_FREEZE:
        return run_freeze(run, at);
    case TOY_ASSUME:
        return first == 1U << 1 && run_from(run, at + 1);
    case TOY_CALL:
        run.trace.seen[run.trace.count++] = first;
        if (run.trace.count == run.last_call)
            g_array_append_val(run.traces, run.trace);
        return (!step->flags || is_settled(TOY_I2, first)) &&
               (run.trace.count == run.last_call || run_from(run, at + 1));
    case TOY_BRANCH:
        run.skips = first == 1U << 0;
        return is_settled(TOY_I1, first) && run_from(run, at + 1);
    case TOY_PHI:
        run.values[at] = run.values[step->operands[run.skips]];
        run.skips = false;
        break;
    default:
        run.values[at] = evaluate(&run, step);
    }
    return run.values[at] && run_from(run, at + 1);
}

static bool covers(ToyType type, States source, States target) {
    States allowed = source;
    EACH_STATE(state, source) {
        const Lanes lanes = lanes_of(type, state);
        for (int a = 0; a <= POISON; a++)
            for (int b = 0; b <= 4 && (lanes.at[0] == POISON || lanes.at[1] == POISON); b++)
                allowed |= state_of(type, (Lanes){{lanes.at[0] == POISON ? a : lanes.at[0],
                                                   lanes.at[1] == POISON ? b : lanes.at[1]}});
    }
    return !(target & ~allowed);
}

static bool is_among(const Trace *trace, const GArray *traces, ToyType result) {
    for (guint i = 0; i < traces->len; i++) {
        const Trace *source = &g_array_index(traces, Trace, i);
        bool matches = source->count == trace->count && source->has_returned == trace->has_returned;
        for (uint32_t k = 0; matches && k < trace->count; k++)
            matches = covers(trace->has_returned && k + 1 == trace->count ? result : TOY_I2,
                             source->seen[k], trace->seen[k]);
        if (matches)
            return true;
    }
    return false;
}

static bool refines_on(const Toy *source, const Toy *target, Run start) {
    g_autoptr(GArray) allowed = start.traces = g_array_new(FALSE, FALSE, sizeof(Trace));
    start.toy = source;
    if (!run_from(start, 0))
        return true;
    g_autoptr(GArray) seen = start.traces = g_array_new(FALSE, FALSE, sizeof(Trace));
    start.toy = target;
    bool refines = run_from(start, 0);
    for (guint i = 0; refines && i < seen->len; i++)
        refines =
            is_among(&g_array_index(seen, Trace, i), allowed, source->steps[TOY_SIZE - 1].type);
    return refines;
}

static bool refines_from(const Toy *source, const Toy *target, bool with_undef, Run start,
                         uint32_t at) {
    if (at == TOY_INPUTS)
        return refines_on(source, target, start);
    const ToyType type = source->steps[at].type;
    const int values = 1 << toy_bits(type);
    const int kinds = values + 1 + with_undef;
    for (int number = 0; number < (type == TOY_PAIR ? kinds * kinds : kinds); number++) {
        Lanes lanes = {{number % kinds, number / kinds}};
        for (int i = 0; i < 2; i++)
            lanes.at[i] += lanes.at[i] < values ? 0 : POISON - values;
        start.values[at] = spread(type, lanes, TOY_UNDEF);
        if (!refines_from(source, target, with_undef, start, at + 1))
            return false;
    }
    return true;
}

bool toy_refines(const Toy *source, const Toy *target, bool with_undef) {
    uint32_t calls = 0;
    for (uint32_t at = 0; at < TOY_SIZE; at++)
        calls += source->steps[at].op == TOY_CALL || target->steps[at].op == TOY_CALL;
    for (uint32_t last_call = 0; last_call <= calls; last_call++)
        if (!refines_from(source, target, with_undef, (Run){.last_call = last_call}, 0))
            return false;
    return true;
}
