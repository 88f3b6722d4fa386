#include "rules/instance.h"

#include "ir/cell.h"
#include "ir/value.h"

enum { SECONDS_FOR_CONSTANTS = 10 };

static bool is_symbol(const Term *term) {
    return term->op == OP_INPUT && term->flags & FLAG_SYMBOL;
}

// A set is written as a compare for each member.
static Value has_its_count(Graph *graph, TermId member) {
    const Term term = graph_term(graph, member);
    const Value count = {graph, term.operands[3]};
    return equal(resize(count, 64), plus(value_unary(OP_CTPOP, (Value){graph, term.operands[1]}),
                                         value_unary(OP_CTPOP, (Value){graph, term.operands[2]})));
}

static Value spans_fit(const Rule *rule, Copier *lane, Type t) {
    Value fit = {lane->to, graph_const(lane->to, TYPE_BOOL, 1)};
    for (TermId id = 0; id <= rule->source; id++) {
        const Term *span = &rule->graph->terms[id];
        if (span->op != OP_SPAN)
            continue;
        const Value first =
            resize((Value){lane->to, copier_copy(lane, span->operands[0])}, MAX_BITS);
        const Value count =
            resize((Value){lane->to, copier_copy(lane, span->operands[1])}, MAX_BITS);
        fit = bit_and(fit, bit_and(below(plus(first, count), like(first, t.lanes + 1)),
                                   below(minus(count, like(count, 1)), like(count, t.lanes - 1))));
    }
    return fit;
}

// Binds constants that meet the precondition. Those from 3 to 100 are unlikely to make the source
// a special case, and are tried first.
static bool bind_constants(const Rule *rule, Copier *instance, Solver *solver, bool are_ordinary) {
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(Copier) lane = copier_new(rule->graph, graph);
    lane->t = type_lane(instance->t);
    Value is_fit = {graph, rule->precondition == NO_TERM ? graph_const(graph, TYPE_BOOL, 1)
                                                         : copier_copy(lane, rule->precondition)};
    Value last = {0};
    for (TermId id = 0; id < rule->graph->count; id++) {
        if (!is_symbol(&rule->graph->terms[id]))
            continue;
        const Value symbol = {graph, copier_copy(lane, id)};
        if (are_ordinary)
            is_fit = bit_and(is_fit, below(minus(symbol, like(symbol, 3)), like(symbol, 98)));
        if (are_ordinary && last.graph && width_of(last) == width_of(symbol))
            is_fit = bit_and(is_fit, unequal(last, symbol));
        last = symbol;
    }
    for (TermId id = 0; id < rule->graph->count; id++)
        if (rule->graph->terms[id].op == OP_MEMBER)
            is_fit = bit_and(is_fit, has_its_count(graph, copier_copy(lane, id)));
    if (rule_is_on_memory(rule))
        is_fit = bit_and(is_fit, spans_fit(rule, lane, instance->t));
    const TermId is_unfit = bit_not(is_fit).id;
    g_autofree Lane *values = g_new0(Lane, graph->count);
    if (solver_decide(solver, graph, is_unfit, deadline_in(SECONDS_FOR_CONSTANTS), values) !=
        ANSWER_FAILS)
        return false;
    for (TermId id = 0; id < rule->graph->count; id++)
        if (is_symbol(&rule->graph->terms[id]))
            copier_bind(instance, id,
                        graph_const(instance->to,
                                    type_instantiate(graph_type(rule->graph, id), instance->t),
                                    values[lane->copies[id]].bits));
    return true;
}

int32_t rule_instantiate(const Rule *original, Type t, Solver *solver, Graph *graph,
                         TermId roots[SIDE_COUNT]) {
    g_autoptr(GPtrArray) forms = rule_forms(original);
    const Rule *rule = forms->pdata[0];
    g_autoptr(Copier) copier = copier_new(rule->graph, graph);
    copier->t = t;
    copier->folds = true;
    uint32_t count = 0;
    for (TermId id = 0; id < rule->graph->count; id++) {
        const Term *term = &rule->graph->terms[id];
        if (term->op == OP_INPUT && !is_symbol(term))
            copier_bind(copier, id,
                        graph_input(graph, type_instantiate(term->type, t), count++,
                                    term->flags & FLAG_MEMORY ? cell_known_flags(rule->graph) : 0));
    }
    if (!bind_constants(rule, copier, solver, true) && !bind_constants(rule, copier, solver, false))
        return -1;
    roots[SIDE_SOURCE] = copier_copy(copier, rule->source);
    roots[SIDE_TARGET] = copier_copy(copier, rule->replacement);
    for (Side side = 0; side < SIDE_COUNT && rule_kept_state(rule) != NO_TERM; side++)
        roots[side] = cell_keep(graph, copier_copy(copier, rule_kept_state(rule)), roots[side]);
    return (int32_t)count;
}
