#include "rules/memory.h"

TermId rule_kept_state(const Rule *rule) {
    return !rule_is_on_memory(rule) || cell_is_state(rule->graph, rule->source)
               ? NO_TERM
               : cell_state_before(rule->graph, rule->source);
}

bool rule_reuses(const Rule *rule, TermId id) {
    return graph_reaches(rule->graph, rule->replacement, id) ||
           (rule_kept_state(rule) != NO_TERM &&
            graph_reaches(rule->graph, rule_kept_state(rule), id));
}

// What is built stands where the root stood, so its loads see the state before that, and precede
// its stores.
const char *memory_rule_problem(const Rule *rule) {
    const Graph *graph = rule->graph;
    if (cell_source_problem(graph, rule->source))
        return cell_source_problem(graph, rule->source);
    if (cell_is_state(graph, rule->source) != cell_is_state(graph, rule->replacement))
        return "one of the source and the replacement is a state of memory, and the other a value";
    const TermId present = cell_last_written(graph, cell_state_before(graph, rule->source));
    g_autoptr(GArray) order = graph_order(graph, &rule->replacement, 1);
    bool loads = false;
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        if (graph_reaches(graph, rule->source, id))
            continue;
        if (cell_term_problem(graph, id))
            return cell_term_problem(graph, id);
        if (term->op == OP_AFTER || (op_is_access(term->op) && term->flags & ~FLAG_MASKED))
            return "a replacement has no 'after', 'aligned' or 'readable' of its own";
        loads |= op_loads(term->op);
        if ((op_loads(term->op) || (loads && cell_is_state(graph, id))) &&
            cell_last_written(graph, term->operands[0]) != present)
            return "a replacement that loads starts from the state that the source's last access "
                   "does";
    }
    for (uint32_t i = 0; i < rule->types.count; i++) {
        const Type t = rule->types.types[i];
        const bool counts_lanes = graph_has_op(graph, rule->source, OP_SPAN) ||
                                  graph_has_op(graph, rule->replacement, OP_SPAN) ||
                                  graph_has_op(graph, rule->replacement, OP_LOAD_RUN) ||
                                  graph_has_op(graph, rule->replacement, OP_STORE_RUN);
        if (t.lanes == 0 || t.bits % CHAR_BIT ||
            (counts_lanes && (t.lanes == ANY_LANES || t.lanes - 1U > bits_mask(t.bits))))
            return "memory holds vectors of whole bytes, and a span needs a length that a lane can "
                   "count";
    }
    return NULL;
}

bool rule_shortens_span(const Rule *rule) {
    const Graph *graph = rule->graph;
    const Term *before = &graph->terms[rule->source];
    const Term *after = &graph->terms[rule->replacement];
    if ((before->op != OP_LOAD && before->op != OP_STORE) || after->op != before->op)
        return false;
    before = &graph->terms[before->operands[mask_position(before->op)]];
    after = &graph->terms[after->operands[mask_position(after->op)]];
    if (before->op != OP_SPAN || after->op != OP_SPAN)
        return false;
    const Term *count = &graph->terms[after->operands[1]];
    return count->op == OP_SUB && count->operands[0] == before->operands[1] &&
           graph->terms[count->operands[1]].op == OP_CONST &&
           !graph_is_const(graph, count->operands[1], 0);
}
