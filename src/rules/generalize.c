#include "rules/generalize.h"

enum {
    MAX_READINGS = 5, // of one literal
    MAX_LITERALS = 4, // with more than one reading
    MAX_TRIALS = 25,
    MAX_PROPOSALS = 3,
};

typedef struct {
    TermId literal; // in the example
    TermId readings[MAX_READINGS];
    uint32_t count;
} Literal;

typedef struct {
    const Example *example;
    Rule *rule; // the pattern
    Symbols symbols;
    GArray *literals;
} Workshop;

typedef struct {
    TermId replacement;
    Guess guess;
} Proposal;

static void add_id(GArray *ids, TermId id) {
    g_array_append_val(ids, id);
}

static TermId number(const Workshop *shop, SignedBits value) {
    return graph_const(shop->rule->graph, TYPE_T, (Bits)value);
}

// ---- Readings of literals, simplest first

static void add_variations(const Workshop *shop, TermId base, GArray *out) {
    Graph *graph = shop->rule->graph;
    add_id(out, graph_binary(graph, OP_ADD, base, number(shop, 1)));
    add_id(out, graph_binary(graph, OP_SUB, base, number(shop, 1)));
    add_id(out, graph_binary(graph, OP_SUB, number(shop, 0), base));
    add_id(out, graph_binary(graph, OP_XOR, base, number(shop, -1)));
    add_id(out, graph_binary(graph, OP_XOR, base, graph_leaf(graph, OP_SIGNBIT, TYPE_T, 0)));
}

static GArray *list_expressions(const Workshop *shop) {
    Graph *graph = shop->rule->graph;
    GArray *list = g_array_new(FALSE, FALSE, sizeof(TermId));
    const TermId sign = graph_leaf(graph, OP_SIGNBIT, TYPE_T, 0);
    for (SignedBits value = -1; value <= 1; value++)
        add_id(list, number(shop, value));
    if (shop->example->is_of_any_width) {
        add_id(list, sign);
        add_id(list, graph_binary(graph, OP_SUB, sign, number(shop, 1)));
        add_id(list, graph_binary(graph, OP_SUB, graph_leaf(graph, OP_WIDTH, TYPE_T, 0),
                                  number(shop, 1)));
    }
    const guint first_symbolic = list->len;
    g_array_append_vals(list, shop->symbols.ids, shop->symbols.count);
    if (shop->symbols.count == 2) {
        static const Op JOINS[] = {OP_SUB, OP_XOR, OP_AND, OP_OR, OP_ADD};
        add_id(list, graph_binary(graph, OP_SUB, shop->symbols.ids[1], shop->symbols.ids[0]));
        for (size_t i = 0; i < G_N_ELEMENTS(JOINS); i++)
            add_id(list, graph_binary(graph, JOINS[i], shop->symbols.ids[0], shop->symbols.ids[1]));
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
        const uint32_t most = term->type.bits != shop->symbols.bits ? 0
                              : shop->literals->len < MAX_LITERALS  ? MAX_READINGS - 1
                                                                    : 1;
        for (guint k = 0; k < expressions->len && literal.count < most; k++)
            if (symbols_evaluate(&shop->symbols, shop->rule->graph, id_at(expressions, k)) ==
                term->imm)
                literal.readings[literal.count++] = id_at(expressions, k);
        if (literal.count == 0)
            literal.readings[literal.count++] =
                graph_add(shop->rule->graph, term_over_t(*term, shop->symbols.bits));
        g_array_append_val(shop->literals, literal);
    }
}

static TermId lift_to_t(Copier *copier, TermId original, Term term) {
    (void)original;
    term = term_over_t(term, *(const uint32_t *)copier->context);
    return term.op == OP_FREEZE ? NO_TERM : graph_add(copier->to, term);
}

// `choice` counts through the readings of all literals. NO_TERM once it is past the last.
static TermId read_replacement(const Workshop *shop, uint32_t choice) {
    g_autoptr(Copier) copier = copier_new(shop->example->found, shop->rule->graph);
    uint32_t bits = shop->symbols.bits;
    copier->hook = lift_to_t;
    copier->context = &bits;
    for (guint i = 0; i < shop->literals->len; i++) {
        const Literal *literal = &g_array_index(shop->literals, Literal, i);
        copier_bind(copier, literal->literal, literal->readings[choice % literal->count]);
        choice /= literal->count;
    }
    return choice == 0 ? copier_copy(copier, shop->example->replacement) : NO_TERM;
}

// ---- Rules

static Workshop workshop_new(const Example *example) {
    Workshop shop = {
        .example = example,
        .rule = rule_copy(&example->pattern, NULL, NULL),
        .symbols = {.count = example->symbol_count,
                    .bits = example->bits,
                    .trial_bits = example->is_of_any_width ? POINT_BITS : example->bits},
        .literals = g_array_new(FALSE, FALSE, sizeof(Literal))};
    for (uint32_t i = 0; i < example->symbol_count; i++) {
        shop.symbols.ids[i] =
            graph_add(shop.rule->graph, graph_term(example->pattern.graph, example->symbols[i]));
        shop.symbols.values[i] = example->values[i];
    }
    read_literals(&shop);
    return shop;
}

static void workshop_clear(Workshop *shop) {
    rule_free(shop->rule);
    g_array_unref(shop->literals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workshop, workshop_clear)

// It borrows the workshop's graph.
static Rule rule_with(const Workshop *shop, TermId replacement, TermId precondition) {
    Rule rule = *shop->rule;
    rule.replacement = replacement;
    rule.precondition = precondition;
    return rule;
}

Rule *generalize_roughly(const Example *example) {
    g_auto(Workshop) shop = workshop_new(example);
    const Rule rule = rule_with(&shop, read_replacement(&shop, 0), NO_TERM);
    return rule_copy(&rule, NULL, NULL);
}

static int by_width(gconstpointer a, gconstpointer b) {
    const Guess *first = &((const Proposal *)a)->guess;
    const Guess *second = &((const Proposal *)b)->guess;
    return first->coverage != second->coverage
               ? (int)second->coverage - (int)first->coverage
               : (int)first->clause_count - (int)second->clause_count;
}

GPtrArray *generalize(const Example *example) {
    g_auto(Workshop) shop = workshop_new(example);
    g_autoptr(GArray) proposals = g_array_new(FALSE, FALSE, sizeof(Proposal));
    for (uint32_t choice = 0; choice < MAX_TRIALS; choice++) {
        const Rule rule = rule_with(&shop, read_replacement(&shop, choice), NO_TERM);
        if (rule.replacement == NO_TERM)
            break;
        const Proposal proposal = {rule.replacement, precondition_guess(&rule, &shop.symbols)};
        if (proposal.guess.coverage == 0)
            continue;
        g_array_append_val(proposals, proposal);
        if (proposal.guess.clause_count == 0)
            break;
    }
    g_array_sort(proposals, by_width);
    GPtrArray *rules = rule_list_new();
    for (guint i = 0; i < MIN(proposals->len, MAX_PROPOSALS); i++) {
        const Proposal *proposal = &g_array_index(proposals, Proposal, i);
        const Rule rule = rule_with(&shop, proposal->replacement, proposal->guess.precondition);
        g_ptr_array_add(rules, rule_copy(&rule, NULL, NULL));
    }
    return rules;
}

// ---- Symbols for the literals of a source

// Each amount of a shift is an instruction of its own, and not all exist.
static bool is_shift_amount(const Rule *rule, TermId id) {
    const Graph *graph = rule->graph;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
        const Record *record = term->op == OP_CALL ? target_callee(rule->target, term) : NULL;
        if ((record ? graph_has_trait(record->graph, record->meaning, TRAIT_SHIFTS)
                    : op_has(term->op, TRAIT_SHIFTS)) &&
            term->operands[term->arity - 1] == id)
            return true;
    }
    return false;
}

typedef struct {
    TermId literal;
    uint32_t position;
    const char *name;
    TermId symbol;
} Abstraction;

static TermId read_as_symbol(Copier *copier, TermId original, Term term) {
    Abstraction *abstraction = copier->context;
    if (original != abstraction->literal)
        return NO_TERM;
    abstraction->symbol = graph_input(copier->to, term.type, abstraction->position, FLAG_SYMBOL);
    graph_set_name(copier->to, abstraction->symbol, abstraction->name);
    return abstraction->symbol;
}

static Rule *first_proved(const Example *example, Prover *prover) {
    g_autoptr(GPtrArray) proposals = generalize(example);
    for (guint i = 0; i < proposals->len && prover->timeout_count == 0; i++)
        if (prover_proves_all(prover, proposals->pdata[i]))
            return g_ptr_array_steal_index(proposals, i);
    return NULL;
}

// A symbol takes the place of its literal, so the ids stay.
Rule *generalize_literals(const Example *example, Prover *prover) {
    static const char *const NAMES[MAX_EXAMPLE_SYMBOLS] = {"C1", "C2"};
    g_autoptr(Rule) pattern = rule_copy(&example->pattern, NULL, NULL);
    Example taken = *example;
    Rule *widest = NULL;
    for (TermId id = 0; id < pattern->source && taken.symbol_count < MAX_EXAMPLE_SYMBOLS; id++) {
        const Term literal = graph_term(pattern->graph, id);
        if (literal.op != OP_CONST || !type_equal(literal.type, TYPE_T) ||
            is_shift_amount(pattern, id))
            continue;
        Abstraction abstraction = {id, rule_input_count(pattern), NAMES[taken.symbol_count],
                                   NO_TERM};
        g_autoptr(Rule) abstract = rule_copy(pattern, read_as_symbol, &abstraction);
        Example next = taken;
        next.pattern = *abstract;
        next.symbols[next.symbol_count] = abstraction.symbol;
        next.values[next.symbol_count++] = literal.imm;
        Rule *rule = first_proved(&next, prover);
        if (!rule)
            continue;
        rule_free(widest);
        widest = rule;
        taken = next;
        rule_free(pattern);
        pattern = g_steal_pointer(&abstract);
    }
    return widest;
}
