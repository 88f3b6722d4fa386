#include "smt/logic.h"

#include "ir/value.h"

enum { MAX_IMPLICATION_DEPTH = 3 };

Simplifier simplifier_new(Graph *graph, bool expands_products) {
    return (Simplifier){.graph = graph,
                        .ranges = g_array_new(FALSE, FALSE, sizeof(Range)),
                        .stand_ins = g_hash_table_new(NULL, NULL),
                        .fields = g_hash_table_new(NULL, NULL),
                        .joins = g_hash_table_new(NULL, NULL),
                        .expands_products = expands_products};
}

void simplifier_clear(Simplifier *simplifier) {
    g_array_unref(simplifier->ranges);
    g_hash_table_unref(simplifier->stand_ins);
    g_hash_table_unref(simplifier->fields);
    g_hash_table_unref(simplifier->joins);
}

Range simple_range(Simplifier *simplifier, TermId id) {
    GArray *ranges = simplifier->ranges;
    while (ranges->len <= id) {
        const Range next =
            range_of_term(simplifier->graph, ranges->len, (const Range *)(void *)ranges->data);
        g_array_append_val(ranges, next);
    }
    return g_array_index(ranges, Range, id);
}

TermId simple_known(Simplifier *simplifier, TermId id) {
    gpointer earlier = NULL;
    while (
        g_hash_table_lookup_extended(simplifier->stand_ins, GUINT_TO_POINTER(id), NULL, &earlier))
        id = GPOINTER_TO_UINT(earlier);
    const Range range = simple_range(simplifier, id);
    return range.least == range.most && simple_term(simplifier, id).op != OP_CONST
               ? simple_const(simplifier, simple_width(simplifier, id), range.least)
               : id;
}

TermId simple_add(Simplifier *simplifier, Term term) {
    return simple_known(simplifier, graph_add_folded(simplifier->graph, term));
}

TermId simple_unary(Simplifier *simplifier, Op op, uint32_t width, TermId operand) {
    return simple_add(simplifier,
                      (Term){.op = op, .type = type_int(width), .arity = 1, .operands = {operand}});
}

// Of two that commute, a constant or else the later one is on the right.
TermId simple_binary(Simplifier *simplifier, Op op, TermId a, TermId b) {
    const bool swaps = OPS[op].swapped == op && simple_term(simplifier, b).op != OP_CONST &&
                       (simple_term(simplifier, a).op == OP_CONST || a > b);
    const uint32_t width = OPS[op].shape == SHAPE_COMPARE ? 1 : simple_width(simplifier, a);
    return simple_add(simplifier, (Term){.op = op,
                                         .type = type_int(width),
                                         .arity = 2,
                                         .operands = {swaps ? b : a, swaps ? a : b}});
}

TermId negated_term(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    return term->op == OP_XOR && graph_is_const(graph, term->operands[1], ~(Bits)0)
               ? term->operands[0]
               : NO_TERM;
}

TermId logic_not(Simplifier *simplifier, TermId a) {
    const TermId inner = negated_term(simplifier->graph, a);
    return inner != NO_TERM ? simple_known(simplifier, inner)
                            : simple_binary(simplifier, OP_XOR, a, simple_const(simplifier, 1, 1));
}

// Whether `a` is plainly `value` wherever `premise` holds.
static bool decides(const Graph *graph, TermId premise, TermId a, bool value, uint32_t depth) {
    const Term *known = &graph->terms[premise];
    const Term *asked = &graph->terms[a];
    if (value ? premise == a : negated_term(graph, premise) == a)
        return true;
    if (negated_term(graph, a) != NO_TERM)
        return decides(graph, premise, asked->operands[0], !value, depth);
    for (uint8_t i = 0; i < 2 && depth > 0; i++)
        if ((known->op == OP_AND && decides(graph, known->operands[i], a, value, depth - 1)) ||
            (asked->op == OP_AND && !value &&
             decides(graph, premise, asked->operands[i], false, depth - 1)))
            return true;
    return graph_is_const(graph, a, value);
}

static bool implies(const Simplifier *simplifier, TermId premise, TermId a, bool value) {
    return decides(simplifier->graph, premise, a, value, MAX_IMPLICATION_DEPTH);
}

TermId logic_and(Simplifier *simplifier, TermId a, TermId b) {
    if (implies(simplifier, a, b, false) || implies(simplifier, b, a, false))
        return simple_const(simplifier, 1, 0);
    if (implies(simplifier, a, b, true))
        return a;
    return implies(simplifier, b, a, true) ? b : simple_binary(simplifier, OP_AND, a, b);
}

TermId logic_or(Simplifier *simplifier, TermId a, TermId b) {
    return logic_not(simplifier,
                     logic_and(simplifier, logic_not(simplifier, a), logic_not(simplifier, b)));
}

TermId logic_xor(Simplifier *simplifier, TermId a, TermId b) {
    const Graph *graph = simplifier->graph;
    if (a == b)
        return simple_const(simplifier, 1, 0);
    for (int i = 0; i < 2; i++) {
        const TermId own = i ? b : a;
        const TermId other = i ? a : b;
        if (graph->terms[own].op == OP_CONST)
            return graph->terms[own].imm ? logic_not(simplifier, other) : other;
        if (negated_term(graph, own) != NO_TERM)
            return logic_not(simplifier, logic_xor(simplifier, negated_term(graph, own), other));
    }
    return simple_binary(simplifier, OP_XOR, a, b);
}

// The arm, without the selects at its top that `premise` decides.
static TermId arm_under(Simplifier *simplifier, TermId premise, TermId arm) {
    const Term term = simple_term(simplifier, arm);
    for (uint8_t value = 0; value < 2; value++) {
        if (term.type.bits == 1 && implies(simplifier, premise, arm, value))
            return simple_const(simplifier, 1, value);
        if (term.op == OP_SELECT && implies(simplifier, premise, term.operands[0], value))
            return arm_under(simplifier, premise, term.operands[2 - value]);
    }
    return arm;
}

static TermId select_conditions(Simplifier *simplifier, TermId condition, TermId a, TermId b) {
    const Graph *graph = simplifier->graph;
    if (graph->terms[b].op == OP_CONST)
        return graph->terms[b].imm ? logic_or(simplifier, logic_not(simplifier, condition), a)
                                   : logic_and(simplifier, condition, a);
    if (graph->terms[a].op == OP_CONST)
        return graph->terms[a].imm ? logic_or(simplifier, condition, b)
                                   : logic_and(simplifier, logic_not(simplifier, condition), b);
    return NO_TERM;
}

static TermId select_extreme(Simplifier *simplifier, TermId condition, TermId a, TermId b) {
    const Term test = simple_term(simplifier, condition);
    const bool takes_lesser = test.operands[0] == a && test.operands[1] == b;
    const bool takes_greater = test.operands[0] == b && test.operands[1] == a;
    if (test.arity != 2 || (!takes_lesser && !takes_greater))
        return NO_TERM;
    if (test.op == OP_ULT)
        return simple_binary(simplifier, takes_lesser ? OP_UMIN : OP_UMAX, a, b);
    if (test.op == OP_SLT)
        return simple_binary(simplifier, takes_lesser ? OP_SMIN : OP_SMAX, a, b);
    return test.op == OP_EQ ? b : NO_TERM;
}

TermId logic_select(Simplifier *simplifier, TermId condition, TermId if_true, TermId if_false) {
    const Term test = simple_term(simplifier, condition);
    if (test.op == OP_CONST)
        return test.imm ? if_true : if_false;
    if (negated_term(simplifier->graph, condition) != NO_TERM)
        return logic_select(simplifier, test.operands[0], if_false, if_true);
    const TermId a = arm_under(simplifier, condition, if_true);
    const TermId b = arm_under(simplifier, logic_not(simplifier, condition), if_false);
    if (a == b)
        return a;
    const Type type = graph_type(simplifier->graph, a);
    const TermId simpler =
        (type.bits == 1 ? select_conditions : select_extreme)(simplifier, condition, a, b);
    return simpler != NO_TERM ? simpler
                              : simple_add(simplifier, (Term){.op = OP_SELECT,
                                                              .type = type,
                                                              .arity = 3,
                                                              .operands = {condition, a, b}});
}

// ---- Assumptions

static void confine(Simplifier *simplifier, TermId id, Range range) {
    const Range both =
        range_meet(simple_range(simplifier, id), range, simple_width(simplifier, id));
    g_array_index(simplifier->ranges, Range, id) = both;
}

// That `low` is at most `high`, or with a gap of 1 below it.
static void assume_order(Simplifier *simplifier, bool is_signed, TermId low, TermId high,
                         uint8_t gap) {
    const Range lower = simple_range(simplifier, low);
    const Range higher = simple_range(simplifier, high);
    Range below_high = range_of_width(simple_width(simplifier, low));
    Range above_low = below_high;
    if (is_signed) {
        below_high.as_signed.most = (SignedBits)((Bits)higher.as_signed.most - gap);
        above_low.as_signed.least = (SignedBits)((Bits)lower.as_signed.least + gap);
    } else {
        below_high.most = higher.most - gap;
        above_low.least = lower.least + gap;
    }
    confine(simplifier, low, below_high);
    confine(simplifier, high, above_low);
}

static void assume_equal(Simplifier *simplifier, TermId a, TermId b) {
    const TermId earlier = MIN(a, b);
    const TermId later = MAX(a, b);
    confine(simplifier, earlier, simple_range(simplifier, later));
    if (simple_term(simplifier, later).op != OP_CONST)
        g_hash_table_insert(simplifier->stand_ins, GUINT_TO_POINTER(later),
                            GUINT_TO_POINTER(earlier));
}

void logic_assume(Simplifier *simplifier, TermId condition) {
    const TermId inner = negated_term(simplifier->graph, condition);
    const bool holds = inner == NO_TERM;
    const Term term = simple_term(simplifier, holds ? condition : inner);
    if (term.op == OP_CONST)
        return;
    confine(simplifier, condition, range_of_value(1, 1));
    if (!holds)
        confine(simplifier, inner, range_of_value(0, 1));
    if (term.arity != 2 || type_is_wide(graph_type(simplifier->graph, term.operands[0])))
        return;
    if (term.op == OP_ULT || term.op == OP_SLT) {
        assume_order(simplifier, term.op == OP_SLT, term.operands[!holds], term.operands[holds],
                     holds);
    } else if (term.op == OP_EQ && holds && term.operands[0] != term.operands[1]) {
        assume_equal(simplifier, term.operands[0], term.operands[1]);
    } else if (term.op == OP_EQ && !holds &&
               graph_is_const(simplifier->graph, term.operands[1], 0)) {
        assume_order(simplifier, false, term.operands[1], term.operands[0], 1);
    } else if (term.op == OP_AND && holds) {
        logic_assume(simplifier, term.operands[0]);
        logic_assume(simplifier, term.operands[1]);
    }
}
