#include "ir/cell.h"

enum { MAX_SOURCE_ACCESSES = 2 };

bool cell_is_state(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    if (term->op == OP_CALL)
        return term->arity > 0 && cell_is_state(graph, term->operands[0]);
    return term->op == OP_INPUT
               ? term->flags & FLAG_MEMORY
               : term->op == OP_STORE || term->op == OP_STORE_RUN || term->op == OP_AFTER;
}

TermId cell_memory_of(const Graph *graph, TermId root) {
    for (TermId id = 0; id <= root; id++)
        if (graph->terms[id].op == OP_INPUT && graph->terms[id].flags & FLAG_MEMORY &&
            graph_reaches(graph, root, id))
            return id;
    return NO_TERM;
}

TermId cell_state_before(const Graph *graph, TermId root) {
    for (TermId id = root + 1; id-- > 0;)
        if (op_is_access(graph->terms[id].op) && graph_reaches(graph, root, id))
            return graph->terms[id].operands[0];
    return NO_TERM;
}

TermId cell_last_written(const Graph *graph, TermId state) {
    while (graph->terms[state].op == OP_AFTER)
        state = graph->terms[graph->terms[state].operands[0]].operands[0];
    return state;
}

TermId cell_access(Graph *graph, Op op, uint16_t flags, const TermId *operands) {
    const bool is_plain = graph_is_const(graph, operands[mask_position(op)], 1);
    return graph_add(graph, (Term){.op = op,
                                   .type = graph_type(graph, operands[0]),
                                   .flags = flags | (is_plain ? 0 : FLAG_MASKED),
                                   .arity = 3,
                                   .operands = {operands[0], operands[1], operands[2]}});
}

uint32_t cell_weight(const Term *term) {
    return term->op == OP_LOAD || term->op == OP_STORE
               ? (term->flags & FLAG_MASKED ? MASKED_WEIGHT : 1)
               : term->op == OP_SPAN;
}

TermId cell_fold_span(Graph *graph, const Term *term) {
    const uint32_t lanes = term->type.lanes;
    if (term->op != OP_SPAN || lanes == 0 || lanes > MAX_LANES)
        return NO_TERM;
    const Term first = graph_term(graph, term->operands[0]);
    const Term count = graph_term(graph, term->operands[1]);
    if (first.op != OP_CONST || count.op != OP_CONST)
        return NO_TERM;
    Term span = *term;
    const Bits left = MIN(count.imm, lanes - MIN(first.imm, lanes));
    span.operands[1] = graph_const(graph, count.type, left);
    return left == 0 || left == lanes ? graph_const(graph, span.type, left > 0)
                                      : graph_add(graph, span);
}

uint16_t cell_known_flags(const Graph *graph) {
    uint16_t flags = FLAG_MEMORY;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        flags |= op_is_access(term->op) ? term->flags & (FLAG_ALIGNED | FLAG_READABLE) : 0;
    return flags;
}

TermId cell_keep(Graph *graph, TermId state, TermId value) {
    return graph_add(graph, (Term){.op = OP_KEEP,
                                   .type = graph_type(graph, value),
                                   .arity = 2,
                                   .operands = {state, value}});
}

// ---- What the matcher can find

const char *cell_term_problem(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    const bool takes_state =
        op_is_access(term->op) || (term->op == OP_CALL && cell_is_state(graph, id));
    for (uint8_t i = 0; i < term->arity; i++)
        if (cell_is_state(graph, term->operands[i]) != (takes_state && i == 0))
            return "a state of memory is the first operand of each access, and of nothing else";
    if (term->op == OP_AFTER && graph->terms[term->operands[0]].op != OP_LOAD)
        return "'after' takes a load";
    const bool has_lanes =
        term->op == OP_SPAN || term->op == OP_LOAD_RUN || term->op == OP_STORE_RUN;
    return has_lanes && !(graph_is_compile_time(graph, term->operands[term->arity - 2]) &&
                          graph_is_compile_time(graph, term->operands[term->arity - 1]))
               ? "the lanes of a span or a run are given by constants"
               : NULL;
}

const char *cell_source_problem(const Graph *graph, TermId source) {
    g_autoptr(GArray) order = graph_order(graph, &source, 1);
    const TermId memory = cell_memory_of(graph, source);
    uint32_t accesses = 0;
    for (guint i = 0; i < order->len; i++) {
        const Op op = graph->terms[id_at(order, i)].op;
        if (cell_term_problem(graph, id_at(order, i)))
            return cell_term_problem(graph, id_at(order, i));
        if (op == OP_LOAD_RUN || op == OP_STORE_RUN || op == OP_CALL)
            return "a source on memory has no runs and no machine instructions";
        accesses += op_is_access(op);
    }
    if (memory == NO_TERM || accesses > MAX_SOURCE_ACCESSES ||
        graph_count_uses(graph, order, memory) != 1 || graph->terms[source].op == OP_AFTER)
        return "a source on memory has one or two accesses, of which only the first takes %mem";
    return NULL;
}
