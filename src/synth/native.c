#include "synth/native.h"

#include "rules/instance.h"

static bool is_truncated(const Graph *graph, TermId variable, Type *narrow) {
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
        if (term->op == OP_TRUNC && term->operands[0] == variable) {
            *narrow = term->type;
            return true;
        }
    }
    return false;
}

// The back end knows a fact only from the code before: an extension, or else a mask.
static TermId show_fact(Copier *copier, TermId original, Term variable) {
    const Rule *rule = copier->context;
    const Fact *fact = rule->facts.facts;
    while (fact < rule->facts.facts + rule->facts.count && fact->value != original)
        fact++;
    if (variable.op != OP_INPUT || fact == rule->facts.facts + rule->facts.count ||
        fact->clear != NO_TERM)
        return NO_TERM;
    const bool is_unsigned = graph_is_const(rule->graph, fact->least, 0);
    Term narrow = variable;
    if (is_truncated(rule->graph, original, &narrow.type))
        return graph_cast(copier->to, is_unsigned ? OP_ZEXT : OP_SEXT, variable.type,
                          graph_add(copier->to, narrow));
    return is_unsigned ? graph_binary(copier->to, OP_AND, graph_add(copier->to, variable),
                                      copier_copy(copier, fact->most))
                       : NO_TERM;
}

typedef struct {
    Price prices[SIDE_COUNT];
} Comparison;

// A back end that selects an instruction which deals still moves the lanes back each time. On words
// that is true of the casts around any other, too.
static bool may_be_native(const Rule *rule) {
    const Graph *graph = rule->graph;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        if (term->op == OP_CALL && (target_callee(rule->target, term)->deals ||
                                    target_class_of(rule->target, rule->types.types[0])->typecast))
            return false;
    return true;
}

// The back end hardly ever narrows a core operation, so only an instruction is measured.
static Comparison compare_sides(const Rule *rule, Meter *meter, Solver *solver) {
    Comparison comparison = {0};
    const Term *root = &rule->graph->terms[rule->replacement];
    if (root->op == OP_ZEXT || root->op == OP_SEXT)
        root = &rule->graph->terms[root->operands[0]];
    if (root->op != OP_CALL || !may_be_native(rule))
        return comparison;
    g_autoptr(Rule) shown = rule_copy(rule, show_fact, (void *)rule);
    shown->facts.count = 0;
    g_autoptr(Graph) graph = graph_new();
    TermId roots[SIDE_COUNT];
    const Type t = rule->types.types[0];
    const int32_t input_count = rule_instantiate(shown, t, solver, graph, roots);
    for (Side side = 0; side < SIDE_COUNT && input_count >= 0; side++)
        comparison.prices[side] =
            meter_request(meter, graph, roots[side], t, (uint32_t)input_count);
    return comparison;
}

void rules_mark_native(const GPtrArray *rules, Meter *meter, Solver *solver) {
    g_autofree Comparison *comparisons = g_new(Comparison, rules->len);
    for (guint i = 0; i < rules->len; i++)
        comparisons[i] = compare_sides(rules->pdata[i], meter, solver);
    meter_settle(meter, NULL);
    for (guint i = 0; i < rules->len; i++) {
        const Price *prices = comparisons[i].prices;
        ((Rule *)rules->pdata[i])->is_native =
            prices->count > 0 && price_is_known(prices[SIDE_TARGET]) &&
            price_within(prices[SIDE_SOURCE], prices[SIDE_TARGET]);
    }
}
