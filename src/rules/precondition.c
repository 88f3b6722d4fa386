#include "rules/precondition.h"

#include "ir/define.h"
#include "ir/eval.h"

#include <string.h>

enum { POINTS = 1 << POINT_BITS * MAX_EXAMPLE_SYMBOLS, TRIAL_TESTS = 160, MAX_CLAUSES = 3 };

// A set of values of the symbols.
typedef struct {
    uint64_t words[POINTS / 64];
} Points;

typedef struct {
    TermId condition;
    Points points;
} Clause;

typedef struct {
    const Rule *rule;
    const Symbols *symbols;
} Trial;

static TermId number(const Trial *trial, SignedBits value) {
    return graph_const(trial->rule->graph, TYPE_T, (Bits)value);
}

Bits symbols_evaluate(const Symbols *symbols, const Graph *graph, TermId id) {
    const uint32_t bits = symbols->bits;
    const Term *term = &graph->terms[id];
    if (term->op == OP_INPUT)
        return symbols->values[id != symbols->ids[0]] & bits_mask(bits);
    if (term->arity == 0)
        return (term->op == OP_WIDTH     ? bits
                : term->op == OP_SIGNBIT ? bits_sign(bits)
                                         : term->imm) &
               bits_mask(bits);
    Term sized = *term;
    sized.type = type_instantiate(term->type, type_int(bits));
    Lane operands[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < term->arity; i++)
        operands[i].bits = symbols_evaluate(symbols, graph, term->operands[i]);
    return eval_term(&sized, bits, operands).bits;
}

// ---- Where the rule holds

static void points_add(Points *points, uint32_t point) {
    points->words[point / 64] |= (uint64_t)1 << point % 64;
}

// Widens a value of POINT_BITS by repeating its second bit, which keeps the edges and both orders.
static Bits stretch(const Trial *trial, Bits point) {
    const uint32_t bits = trial->symbols->trial_bits;
    return (point & 3) | (point & 4 ? bits_mask(bits - 1) & ~(Bits)3 : 0) |
           (point & 8 ? bits_sign(bits) : 0);
}

static Bits symbol_at(uint32_t point, uint32_t symbol) {
    return point >> symbol * POINT_BITS & bits_mask(POINT_BITS);
}

static uint32_t point_count(const Trial *trial) {
    return 1U << POINT_BITS * trial->symbols->count;
}

// The first variable runs through all its values. The others often sit at or beside a symbol or
// the variable before them.
static void set_variables(const Trial *trial, const GArray *variables, uint32_t test,
                          uint32_t point, Lane *values) {
    uint32_t noise = (test + 1) * 0x9E3779B1U;
    Bits previous = test;
    for (guint i = 0; i < variables->len; i++) {
        noise = (noise ^ noise >> 15) * 0x85EBCA6BU;
        const Bits anchors[] = {previous, symbol_at(point, 0), symbol_at(point, 1), noise >> 8};
        previous = i == 0
                       ? test
                       : anchors[noise >> 30] + (noise >> 29 & 1 ? 0 : (noise >> 20) % 3 - (Bits)1);
        values[id_at(variables, i)].bits = stretch(trial, previous);
    }
}

static Points valid_points(const Trial *trial) {
    enum { SOURCE, REPLACEMENT, FACTS, SYMBOLS };
    const Rule *rule = trial->rule;
    const Symbols *symbols = trial->symbols;
    const TermId facts = rule_condition(rule);
    g_autoptr(Graph) graph = graph_new();
    TermId roots[] = {rule->source, rule->replacement,
                      facts == NO_TERM ? graph_const(rule->graph, type_with_bits(TYPE_T, 1), 1)
                                       : facts,
                      symbols->ids[0], symbols->ids[1]};
    const size_t root_count = SYMBOLS + symbols->count;
    target_expand(rule->target, EXPAND_MEANING, rule->graph, graph, type_int(symbols->trial_bits),
                  roots, root_count);
    for (size_t i = 0; i < SYMBOLS; i++)
        roots[i] = define_all(graph, roots[i]);
    g_autoptr(GArray) order = graph_order(graph, roots, root_count);
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < order->len; i++)
        if (graph->terms[id_at(order, i)].op == OP_INPUT &&
            !graph_is_compile_time(graph, id_at(order, i)))
            g_array_append_vals(variables, (TermId[]){id_at(order, i)}, 1);

    g_autofree Lane *values = g_new0(Lane, graph->count);
    Points valid = {0};
    const uint32_t tests = variables->len == 1 ? 1 << POINT_BITS : TRIAL_TESTS;
    for (uint32_t point = 0; point < point_count(trial); point++) {
        for (uint32_t i = 0; i < trial->symbols->count; i++)
            values[roots[SYMBOLS + i]].bits = stretch(trial, symbol_at(point, i));
        bool holds = true;
        for (uint32_t test = 0; holds && test < tests; test++) {
            set_variables(trial, variables, test, point, values);
            for (guint i = 0; i < variables->len; i++)
                values[id_at(variables, i)].bits &=
                    bits_mask(graph_type(graph, id_at(variables, i)).bits);
            eval_terms(graph, order, values);
            const Lane source = values[roots[SOURCE]];
            const Lane replacement = values[roots[REPLACEMENT]];
            holds = source.poison || !lane_is_true(values[roots[FACTS]]) ||
                    (!replacement.poison && replacement.bits == source.bits);
        }
        if (holds)
            points_add(&valid, point);
    }
    return valid;
}

// ---- Preconditions

static void add_clause(const Trial *trial, Op compare, TermId left, TermId right, GArray *clauses) {
    Clause clause = {.condition = graph_binary(trial->rule->graph, compare, left, right)};
    if (!symbols_evaluate(trial->symbols, trial->rule->graph, clause.condition))
        return;
    Symbols at = *trial->symbols;
    at.bits = at.trial_bits;
    for (uint32_t point = 0; point < point_count(trial); point++) {
        for (uint32_t i = 0; i < at.count; i++)
            at.values[i] = stretch(trial, symbol_at(point, i));
        if (symbols_evaluate(&at, trial->rule->graph, clause.condition))
            points_add(&clause.points, point);
    }
    g_array_append_val(clauses, clause);
}

static void add_pair_clauses(const Trial *trial, GArray *clauses) {
    Graph *graph = trial->rule->graph;
    const TermId one = number(trial, 1);
    for (Op compare = OP_EQ; compare <= OP_SLE; compare++)
        add_clause(trial, compare, trial->symbols->ids[0], trial->symbols->ids[1], clauses);
    const TermId common =
        graph_binary(graph, OP_AND, trial->symbols->ids[0], trial->symbols->ids[1]);
    add_clause(trial, OP_NE, common, number(trial, 0), clauses);
    const TermId difference =
        graph_binary(graph, OP_XOR, trial->symbols->ids[0], trial->symbols->ids[1]);
    add_clause(trial, OP_EQ, graph_unary(graph, OP_CTPOP, TYPE_T, difference), one, clauses);
    for (uint32_t i = 0; i < 2; i++) {
        const TermId gap =
            graph_binary(graph, OP_SUB, trial->symbols->ids[1 - i], trial->symbols->ids[i]);
        add_clause(trial, OP_EQ, gap, one, clauses);
        add_clause(trial, OP_NE, gap, one, clauses);
        add_clause(trial, OP_EQ, graph_unary(graph, OP_CTPOP, TYPE_T, gap), one, clauses);
    }
}

// The clauses that are true of the example.
static GArray *list_clauses(const Trial *trial) {
    GArray *clauses = g_array_new(FALSE, FALSE, sizeof(Clause));
    if (trial->symbols->count == 2)
        add_pair_clauses(trial, clauses);
    const TermId zero = number(trial, 0);
    const TermId sign = graph_leaf(trial->rule->graph, OP_SIGNBIT, TYPE_T, 0);
    const TermId edges[] = {zero, number(trial, -1), sign,
                            graph_binary(trial->rule->graph, OP_SUB, sign, number(trial, 1))};
    for (uint32_t i = 0; i < trial->symbols->count; i++) {
        add_clause(trial, OP_SLT, trial->symbols->ids[i], zero, clauses);
        add_clause(trial, OP_SGE, trial->symbols->ids[i], zero, clauses);
        add_clause(trial, OP_SGT, trial->symbols->ids[i], zero, clauses);
        for (size_t k = 0; k < G_N_ELEMENTS(edges); k++)
            add_clause(trial, OP_NE, trial->symbols->ids[i], edges[k], clauses);
    }
    return clauses;
}

typedef struct {
    const GArray *clauses;
    Points valid;
    guint chosen[MAX_CLAUSES];
    guint best[MAX_CLAUSES];
    uint32_t best_count;
    uint32_t best_coverage;
} ClauseSearch;

static void choose_clauses(ClauseSearch *search, Points points, uint32_t count, guint next) {
    uint32_t coverage = 0;
    bool is_safe = true;
    for (size_t i = 0; i < G_N_ELEMENTS(points.words); i++) {
        coverage += (uint32_t)__builtin_popcountll(points.words[i]);
        is_safe &= (points.words[i] & ~search->valid.words[i]) == 0;
    }
    if (coverage < search->best_coverage ||
        (coverage == search->best_coverage && count >= search->best_count))
        return;
    if (is_safe) {
        memcpy(search->best, search->chosen, sizeof search->best);
        search->best_count = count;
        search->best_coverage = coverage;
        return;
    }
    for (; count < MAX_CLAUSES && next < search->clauses->len; next++) {
        Points narrower = g_array_index(search->clauses, Clause, next).points;
        for (size_t i = 0; i < G_N_ELEMENTS(points.words); i++)
            narrower.words[i] &= points.words[i];
        search->chosen[count] = next;
        choose_clauses(search, narrower, count + 1, next + 1);
    }
}

Guess precondition_guess(const Rule *rule, const Symbols *symbols) {
    const Trial trial = {rule, symbols};
    g_autoptr(GArray) clauses = list_clauses(&trial);
    ClauseSearch search = {.clauses = clauses, .valid = valid_points(&trial)};
    Points all = {0};
    for (uint32_t point = 0; point < point_count(&trial); point++)
        points_add(&all, point);
    choose_clauses(&search, all, 0, 0);
    Guess guess = {NO_TERM, search.best_coverage, search.best_count};
    for (uint32_t i = 0; i < search.best_count; i++) {
        const TermId clause = g_array_index(clauses, Clause, search.best[i]).condition;
        guess.precondition =
            i ? graph_binary(rule->graph, OP_AND, guess.precondition, clause) : clause;
    }
    return guess;
}
