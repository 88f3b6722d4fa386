#include "synth/narrowing.h"

#include <string.h>

enum { IMPATIENCE = 10 };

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

static TermId half_width(Graph *graph) {
    return graph_binary(graph, OP_LSHR, graph_leaf(graph, OP_WIDTH, TYPE_T, 0),
                        graph_const(graph, TYPE_T, 1));
}

static TermId less_one(Graph *graph, TermId constant) {
    return graph_binary(graph, OP_SUB, constant, graph_const(graph, TYPE_T, 1));
}

// The values from `-limit`, or from 0, to below `limit`.
static void add_range(Rule *rule, TermId value, TermId limit, bool is_signed) {
    Graph *graph = rule->graph;
    const TermId zero = graph_const(graph, TYPE_T, 0);
    rule->facts.facts[rule->facts.count++] =
        (Fact){value, is_signed ? graph_binary(graph, OP_SUB, zero, limit) : zero,
               less_one(graph, limit), NO_TERM};
}

// The result's fact comes last, as it mostly does alone.
static void assume_all_fits(Rule *rule, bool is_signed) {
    Graph *graph = rule->graph;
    const Term source = graph_term(graph, rule->source);
    const TermId half = half_width(graph);
    const TermId limit = graph_binary(graph, OP_SHL, graph_const(graph, TYPE_T, 1),
                                      is_signed ? less_one(graph, half) : half);
    for (uint8_t i = source.op == OP_SELECT; i < source.arity; i++) {
        const bool is_amount = op_has(source.op, TRAIT_SHIFTS) && i == 1;
        add_range(rule, source.operands[i], is_amount ? half : limit, is_signed && !is_amount);
    }
    if (OPS[source.op].shape != SHAPE_COMPARE)
        add_range(rule, rule->source, limit, is_signed);
}

// The last fact is first tried alone, as a product is harder to prove with more. One that takes
// long to do without stays, which loses little.
static void drop_needless_facts(const Prover *patient, Rule *rule) {
    Prover prover = {patient->solver, patient->seconds / (double)IMPATIENCE, 0};
    const Facts given = rule->facts;
    rule->facts = (Facts){.facts = {given.facts[given.count - 1]}, .count = 1};
    if (given.count == 1 || !prover_proves_all(&prover, rule))
        rule->facts = given;
    for (uint32_t i = 0; i < rule->facts.count;) {
        const Facts all = rule->facts;
        rule->facts.count--;
        memmove(&rule->facts.facts[i], &all.facts[i + 1], (rule->facts.count - i) * sizeof(Fact));
        if (!prover_proves_all(&prover, rule)) {
            rule->facts = all;
            i++;
        }
    }
}

GPtrArray *narrowing_find_rules(TileSearch *search) {
    GPtrArray *rules = rule_list_new();
    const Rule *pattern = search->pattern;
    for (int is_signed = 0; is_signed < 2 && can_be_narrowed(pattern->graph, pattern->source);
         is_signed++) {
        g_autoptr(Rule) fitting = rule_copy(pattern, NULL, NULL);
        assume_all_fits(fitting, is_signed);
        search->pattern = fitting;
        g_ptr_array_extend_and_steal(rules, tiles_find(search));
    }
    search->pattern = pattern;
    for (guint i = 0; i < rules->len; i++)
        drop_needless_facts(search->prover, rules->pdata[i]);
    return rules;
}
