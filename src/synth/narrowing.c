// Each operation of the source's shape is tried between casts, with every value known to fit. The
// rule then keeps as few of those facts as its proof needs.
#include "synth/narrowing.h"

bool can_be_narrowed(const Graph *graph, TermId source) {
    const Term *term = &graph->terms[source];
    bool can = op_is_lanewise(term->op) && term->op < OP_FREEZE && !term->flags &&
               OPS[term->op].shape != SHAPE_CAST && !op_has(term->op, TRAIT_DIVIDES) &&
               graph_type(graph, term->operands[term->arity - 1]).bits == BITS_OF_T;
    for (uint8_t i = 0; can && i < term->arity; i++)
        can = graph->terms[term->operands[i]].op == OP_INPUT &&
              !graph_is_compile_time(graph, term->operands[i]);
    return can;
}

static void add_fit(Rule *rule, TermId value, uint32_t bits, bool is_signed) {
    const int64_t most = (int64_t)bits_mask(bits - is_signed);
    rule->facts.facts[rule->facts.count++] =
        fact_in_range(rule->graph, value, is_signed ? ~most : 0, most);
}

static Rule *propose(const Narrowing *narrowing, Op op, bool is_signed) {
    Rule *rule = rule_new(narrowing->target);
    Graph *graph = rule->graph;
    g_autoptr(Copier) copier = copier_new(narrowing->graph, graph);
    copier->keeps_names = true;
    rule->source = copier_copy(copier, narrowing->source);
    type_list_add(&rule->types, narrowing->t);
    const uint32_t half_bits = narrowing->t.bits / 2U;
    const Type half = type_with_bits(TYPE_T, BITS_OF_H);
    Term core = graph_term(graph, rule->source);
    for (uint8_t i = core.op == OP_SELECT; i < core.arity; i++) {
        if (op_has(core.op, TRAIT_SHIFTS) && i == 1)
            add_fit(rule, core.operands[i], g_bit_storage(half_bits - 1), false);
        else
            add_fit(rule, core.operands[i], half_bits, is_signed);
        core.operands[i] = graph_unary(graph, OP_TRUNC, half, core.operands[i]);
    }
    core.op = op;
    if (OPS[op].shape == SHAPE_COMPARE) {
        rule->replacement = graph_add(graph, core);
        return rule;
    }
    core.type = half;
    add_fit(rule, rule->source, half_bits, is_signed);
    rule->replacement =
        graph_unary(graph, is_signed ? OP_SEXT : OP_ZEXT, TYPE_T, graph_add(graph, core));
    return rule;
}

// The last fact is that of the result, which mostly does alone.
static void keep_fewest_facts(const Narrowing *narrowing, Rule *rule) {
    const Facts all = rule->facts;
    for (uint32_t count = 1; count < all.count; count++) {
        for (uint32_t subset = 1U << all.count; --subset > 0;) {
            rule->facts.count = 0;
            for (uint32_t i = 0; i < all.count; i++)
                if (subset >> i & 1)
                    rule->facts.facts[rule->facts.count++] = all.facts[i];
            if (rule->facts.count == count && prover_proves(narrowing->prover, rule, narrowing->t))
                return;
        }
    }
    rule->facts = all;
}

static Rule *find_rule(const Narrowing *narrowing, bool is_signed) {
    const Op own = narrowing->graph->terms[narrowing->source].op;
    for (Op next = OP_ADD - 1; next < OP_FREEZE; next++) {
        const Op op = next < OP_ADD ? own : next;
        if (next == own || OPS[op].shape != OPS[own].shape || OPS[op].arity != OPS[own].arity ||
            op_has(op, TRAIT_DIVIDES))
            continue;
        g_autoptr(Rule) rule = propose(narrowing, op, is_signed);
        if (!prover_proves(narrowing->prover, rule, narrowing->t))
            continue;
        keep_fewest_facts(narrowing, rule);
        return g_steal_pointer(&rule);
    }
    return NULL;
}

GPtrArray *narrowing_find_rules(const Narrowing *narrowing) {
    GPtrArray *rules = rule_list_new();
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        Rule *rule = find_rule(narrowing, is_signed);
        if (rule)
            g_ptr_array_add(rules, rule);
    }
    return rules;
}

static TermId take_narrow_input(Copier *copier, TermId original, Term term) {
    (void)original;
    if (term.op == OP_INPUT && term.type.bits > 1) {
        term.type.bits /= 2;
        return graph_add(copier->to, term);
    }
    return OPS[term.op].shape == SHAPE_CAST ? term.operands[0] : NO_TERM;
}

TermId narrowing_core(const Rule *rule, Graph *to, Type t) {
    g_autoptr(Copier) copier = copier_new(rule->graph, to);
    copier->t = t;
    copier->hook = take_narrow_input;
    return copier_copy(copier, rule->replacement);
}
