#include "rules/generalize.h"

#include "ir/copy.h"
#include "ir/define.h"
#include "ir/eval.h"

#include <string.h>

enum {
    EXAMPLE_BITS = 8,
    TRIAL_BITS = 4,
    POINTS = 1 << TRIAL_BITS * MAX_EXAMPLE_SYMBOLS,
    TRIAL_TESTS = 160,
    MAX_READINGS = 5, // of one literal
    MAX_LITERALS = 4, // with more than one reading
    MAX_TRIALS = 25,
    MAX_CLAUSES = 3,
    MAX_PROPOSALS = 3,
};

// A set of values of the symbols.
typedef struct {
    uint64_t words[POINTS / 64];
} Points;

typedef struct {
    TermId condition;
    Points points;
} Clause;

typedef struct {
    TermId literal; // in the example
    TermId readings[MAX_READINGS];
    uint32_t count;
} Literal;

typedef struct {
    const Example *example;
    Graph *graph; // over T
    TermId source;
    TermId symbols[MAX_EXAMPLE_SYMBOLS];
    GArray *literals;
} Workshop;

typedef struct {
    TermId replacement;
    TermId precondition;
    uint32_t coverage;
    uint32_t clause_count;
} Proposal;

static void add_id(GArray *ids, TermId id) {
    g_array_append_val(ids, id);
}

static TermId number(const Workshop *shop, SignedBits value) {
    return graph_const(shop->graph, TYPE_T, (Bits)value);
}

static Type over_t(Type type) {
    return type_vector(LANES_OF_T, type.bits == 1              ? 1
                                   : type.bits == EXAMPLE_BITS ? BITS_OF_T
                                   : type.bits > EXAMPLE_BITS  ? BITS_OF_W
                                                               : BITS_OF_H);
}

static Bits evaluate(const Workshop *shop, TermId id, uint32_t bits, const Bits *symbol_values) {
    const Term *term = &shop->graph->terms[id];
    if (term->op == OP_INPUT)
        return symbol_values[id != shop->symbols[0]] & bits_mask(bits);
    if (term->arity == 0)
        return (term->op == OP_WIDTH     ? bits
                : term->op == OP_SIGNBIT ? bits_sign(bits)
                                         : term->imm) &
               bits_mask(bits);
    Term sized = *term;
    sized.type = type_instantiate(term->type, type_int(bits));
    Lane operands[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < term->arity; i++)
        operands[i].bits = evaluate(shop, term->operands[i], bits, symbol_values);
    return eval_term(&sized, bits, operands).bits;
}

static Bits value_in_example(const Workshop *shop, TermId id) {
    Bits values[MAX_EXAMPLE_SYMBOLS] = {0};
    for (uint32_t i = 0; i < shop->example->symbol_count; i++)
        values[i] = (uint8_t)shop->example->symbol_values[i];
    return evaluate(shop, id, EXAMPLE_BITS, values);
}

// ---- Readings of literals, simplest first

static void add_variations(const Workshop *shop, TermId base, GArray *out) {
    Graph *graph = shop->graph;
    add_id(out, graph_binary(graph, OP_ADD, base, number(shop, 1)));
    add_id(out, graph_binary(graph, OP_SUB, base, number(shop, 1)));
    add_id(out, graph_binary(graph, OP_SUB, number(shop, 0), base));
    add_id(out, graph_binary(graph, OP_XOR, base, number(shop, -1)));
    add_id(out, graph_binary(graph, OP_XOR, base, graph_leaf(graph, OP_SIGNBIT, TYPE_T, 0)));
}

static GArray *list_expressions(const Workshop *shop) {
    Graph *graph = shop->graph;
    GArray *list = g_array_new(FALSE, FALSE, sizeof(TermId));
    const TermId sign = graph_leaf(graph, OP_SIGNBIT, TYPE_T, 0);
    for (SignedBits value = -1; value <= 1; value++)
        add_id(list, number(shop, value));
    add_id(list, sign);
    add_id(list, graph_binary(graph, OP_SUB, sign, number(shop, 1)));
    add_id(list,
           graph_binary(graph, OP_SUB, graph_leaf(graph, OP_WIDTH, TYPE_T, 0), number(shop, 1)));
    const guint first_symbolic = list->len;
    g_array_append_vals(list, shop->symbols, shop->example->symbol_count);
    if (shop->example->symbol_count == 2) {
        static const Op JOINS[] = {OP_SUB, OP_XOR, OP_AND, OP_OR, OP_ADD};
        add_id(list, graph_binary(graph, OP_SUB, shop->symbols[1], shop->symbols[0]));
        for (size_t i = 0; i < G_N_ELEMENTS(JOINS); i++)
            add_id(list, graph_binary(graph, JOINS[i], shop->symbols[0], shop->symbols[1]));
    }
    const guint plain_count = list->len;
    for (guint i = first_symbolic; i < plain_count; i++)
        add_variations(shop, id_at(list, i), list);
    const guint varied_count = list->len;
    for (guint i = plain_count; i < varied_count; i++)
        add_variations(shop, id_at(list, i), list);
    return list;
}

static void read_literals(Workshop *shop) {
    const Graph *found = shop->example->found;
    g_autoptr(GArray) expressions = NULL;
    g_autoptr(GArray) order = graph_order(found, &shop->example->replacement, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &found->terms[id_at(order, i)];
        if (term->op != OP_CONST || term->type.bits == 1)
            continue;
        expressions = expressions ? expressions : list_expressions(shop);
        Literal literal = {.literal = id_at(order, i)};
        const uint32_t most = term->type.bits != EXAMPLE_BITS      ? 0
                              : shop->literals->len < MAX_LITERALS ? MAX_READINGS - 1
                                                                   : 1;
        for (guint k = 0; k < expressions->len && literal.count < most; k++)
            if (value_in_example(shop, id_at(expressions, k)) == term->imm)
                literal.readings[literal.count++] = id_at(expressions, k);
        if (literal.count == 0)
            literal.readings[literal.count++] = graph_const(
                shop->graph, over_t(term->type), (Bits)bits_signed(term->imm, term->type.bits));
        g_array_append_val(shop->literals, literal);
    }
}

static TermId lift_to_t(Copier *copier, TermId original, Term term) {
    (void)original;
    term.type = over_t(term.type);
    return term.op == OP_FREEZE ? NO_TERM : graph_add(copier->to, term);
}

// `choice` counts through the readings of all literals. NO_TERM once it is past the last.
static TermId read_replacement(const Workshop *shop, uint32_t choice) {
    g_autoptr(Copier) copier = copier_new(shop->example->found, shop->graph);
    copier->hook = lift_to_t;
    for (guint i = 0; i < shop->literals->len; i++) {
        const Literal *literal = &g_array_index(shop->literals, Literal, i);
        copier_bind(copier, literal->literal, literal->readings[choice % literal->count]);
        choice /= literal->count;
    }
    return choice == 0 ? copier_copy(copier, shop->example->replacement) : NO_TERM;
}

// ---- Where a reading holds

static void points_add(Points *points, uint32_t point) {
    points->words[point / 64] |= (uint64_t)1 << point % 64;
}

static Bits symbol_at(uint32_t point, uint32_t symbol) {
    return point >> symbol * TRIAL_BITS & bits_mask(TRIAL_BITS);
}

static uint32_t point_count(const Workshop *shop) {
    return 1U << TRIAL_BITS * shop->example->symbol_count;
}

// The first variable runs through all its values. The others often sit at or beside a symbol or
// the variable before them.
static void set_variables(const GArray *variables, uint32_t test, uint32_t point, Lane *values) {
    uint32_t noise = (test + 1) * 0x9E3779B1U;
    Bits previous = test;
    for (guint i = 0; i < variables->len; i++) {
        noise = (noise ^ noise >> 15) * 0x85EBCA6BU;
        const Bits anchors[] = {previous, symbol_at(point, 0), symbol_at(point, 1), noise >> 8};
        previous = i == 0
                       ? test
                       : anchors[noise >> 30] + (noise >> 29 & 1 ? 0 : (noise >> 20) % 3 - (Bits)1);
        values[id_at(variables, i)].bits = previous & bits_mask(TRIAL_BITS);
    }
}

static Points valid_points(const Workshop *shop, TermId replacement) {
    g_autoptr(Graph) graph = graph_new();
    TermId roots[2 + MAX_EXAMPLE_SYMBOLS] = {shop->source, replacement, shop->symbols[0],
                                             shop->symbols[1]};
    const size_t root_count = 2 + shop->example->symbol_count;
    target_expand(shop->example->target, EXPAND_MEANING, shop->graph, graph, type_int(TRIAL_BITS),
                  roots, root_count);
    roots[0] = define_all(graph, roots[0]);
    roots[1] = define_all(graph, roots[1]);
    g_autoptr(GArray) order = graph_order(graph, roots, root_count);
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < order->len; i++)
        if (graph->terms[id_at(order, i)].op == OP_INPUT &&
            !graph_is_compile_time(graph, id_at(order, i)))
            add_id(variables, id_at(order, i));

    g_autofree Lane *values = g_new0(Lane, graph->count);
    Points valid = {0};
    const uint32_t tests = variables->len == 1 ? 1 << TRIAL_BITS : TRIAL_TESTS;
    for (uint32_t point = 0; point < point_count(shop); point++) {
        for (uint32_t i = 0; i < shop->example->symbol_count; i++)
            values[roots[2 + i]].bits = symbol_at(point, i);
        bool holds = true;
        for (uint32_t test = 0; holds && test < tests; test++) {
            set_variables(variables, test, point, values);
            for (guint i = 0; i < variables->len; i++)
                values[id_at(variables, i)].bits &=
                    bits_mask(graph_type(graph, id_at(variables, i)).bits);
            eval_terms(graph, order, values);
            const Lane source = values[roots[0]];
            holds =
                source.poison || (!values[roots[1]].poison && values[roots[1]].bits == source.bits);
        }
        if (holds)
            points_add(&valid, point);
    }
    return valid;
}

// ---- Preconditions

static void add_clause(const Workshop *shop, Op compare, TermId left, TermId right,
                       GArray *clauses) {
    Clause clause = {.condition = graph_binary(shop->graph, compare, left, right)};
    if (!value_in_example(shop, clause.condition))
        return;
    for (uint32_t point = 0; point < point_count(shop); point++)
        if (evaluate(shop, clause.condition, TRIAL_BITS,
                     (Bits[]){symbol_at(point, 0), symbol_at(point, 1)}))
            points_add(&clause.points, point);
    g_array_append_val(clauses, clause);
}

static void add_pair_clauses(const Workshop *shop, GArray *clauses) {
    Graph *graph = shop->graph;
    const TermId one = number(shop, 1);
    for (Op compare = OP_EQ; compare <= OP_SLE; compare++)
        add_clause(shop, compare, shop->symbols[0], shop->symbols[1], clauses);
    const TermId common = graph_binary(graph, OP_AND, shop->symbols[0], shop->symbols[1]);
    add_clause(shop, OP_NE, common, number(shop, 0), clauses);
    const TermId difference = graph_binary(graph, OP_XOR, shop->symbols[0], shop->symbols[1]);
    add_clause(shop, OP_EQ, graph_unary(graph, OP_CTPOP, TYPE_T, difference), one, clauses);
    for (uint32_t i = 0; i < 2; i++) {
        const TermId gap = graph_binary(graph, OP_SUB, shop->symbols[1 - i], shop->symbols[i]);
        add_clause(shop, OP_EQ, gap, one, clauses);
        add_clause(shop, OP_NE, gap, one, clauses);
        add_clause(shop, OP_EQ, graph_unary(graph, OP_CTPOP, TYPE_T, gap), one, clauses);
    }
}

// The clauses that are true of the example.
static GArray *list_clauses(const Workshop *shop) {
    GArray *clauses = g_array_new(FALSE, FALSE, sizeof(Clause));
    if (shop->example->symbol_count == 2)
        add_pair_clauses(shop, clauses);
    const TermId zero = number(shop, 0);
    const TermId sign = graph_leaf(shop->graph, OP_SIGNBIT, TYPE_T, 0);
    const TermId edges[] = {zero, number(shop, -1), sign,
                            graph_binary(shop->graph, OP_SUB, sign, number(shop, 1))};
    for (uint32_t i = 0; i < shop->example->symbol_count; i++) {
        add_clause(shop, OP_SLT, shop->symbols[i], zero, clauses);
        add_clause(shop, OP_SGE, shop->symbols[i], zero, clauses);
        add_clause(shop, OP_SGT, shop->symbols[i], zero, clauses);
        for (size_t k = 0; k < G_N_ELEMENTS(edges); k++)
            add_clause(shop, OP_NE, shop->symbols[i], edges[k], clauses);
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

static Proposal propose(const Workshop *shop, const GArray *clauses, TermId replacement) {
    ClauseSearch search = {.clauses = clauses, .valid = valid_points(shop, replacement)};
    Points all = {0};
    for (uint32_t point = 0; point < point_count(shop); point++)
        points_add(&all, point);
    choose_clauses(&search, all, 0, 0);
    Proposal proposal = {replacement, NO_TERM, search.best_coverage, search.best_count};
    for (uint32_t i = 0; i < search.best_count; i++) {
        const TermId clause = g_array_index(clauses, Clause, search.best[i]).condition;
        proposal.precondition =
            i ? graph_binary(shop->graph, OP_AND, proposal.precondition, clause) : clause;
    }
    return proposal;
}

// ---- Rules

static Workshop workshop_new(const Example *example) {
    Workshop shop = {.example = example,
                     .graph = graph_new(),
                     .literals = g_array_new(FALSE, FALSE, sizeof(Literal))};
    g_autoptr(Copier) copier = copier_new(example->pattern, shop.graph);
    copier->keeps_names = true;
    shop.source = copier_copy(copier, example->source);
    for (uint32_t i = 0; i < example->symbol_count; i++)
        shop.symbols[i] = copier_copy(copier, example->symbols[i]);
    read_literals(&shop);
    return shop;
}

static void workshop_clear(Workshop *shop) {
    graph_free(shop->graph);
    g_array_unref(shop->literals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workshop, workshop_clear)

static Rule *make_rule(const Workshop *shop, TermId replacement, TermId precondition) {
    Rule *rule = rule_new(shop->example->target);
    g_autoptr(Copier) copier = copier_new(shop->graph, rule->graph);
    copier->keeps_names = true;
    rule->source = copier_copy(copier, shop->source);
    rule->precondition = precondition == NO_TERM ? NO_TERM : copier_copy(copier, precondition);
    rule->replacement = copier_copy(copier, replacement);
    return rule;
}

Rule *generalize_roughly(const Example *example) {
    g_auto(Workshop) shop = workshop_new(example);
    return make_rule(&shop, read_replacement(&shop, 0), NO_TERM);
}

static int by_width(gconstpointer a, gconstpointer b) {
    const Proposal *first = a;
    const Proposal *second = b;
    return first->coverage != second->coverage
               ? (int)second->coverage - (int)first->coverage
               : (int)first->clause_count - (int)second->clause_count;
}

GPtrArray *generalize(const Example *example) {
    g_auto(Workshop) shop = workshop_new(example);
    g_autoptr(GArray) clauses = list_clauses(&shop);
    g_autoptr(GArray) proposals = g_array_new(FALSE, FALSE, sizeof(Proposal));
    for (uint32_t choice = 0; choice < MAX_TRIALS; choice++) {
        const TermId replacement = read_replacement(&shop, choice);
        if (replacement == NO_TERM)
            break;
        const Proposal proposal = propose(&shop, clauses, replacement);
        if (proposal.coverage > 0)
            g_array_append_val(proposals, proposal);
        if (proposal.coverage == point_count(&shop))
            break;
    }
    g_array_sort(proposals, by_width);
    GPtrArray *rules = rule_list_new();
    for (guint i = 0; i < MIN(proposals->len, MAX_PROPOSALS); i++) {
        const Proposal *proposal = &g_array_index(proposals, Proposal, i);
        g_ptr_array_add(rules, make_rule(&shop, proposal->replacement, proposal->precondition));
    }
    return rules;
}
