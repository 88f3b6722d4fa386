#include "ir/compares.h"

G_STATIC_ASSERT(PREDICATE_COUNT <= 32);

void compares_add(Compares *compares, Op op) {
    for (uint32_t predicate = 0; predicate < PREDICATE_COUNT; predicate++) {
        if (predicate_op(predicate) == op) {
            compares->repeated |= compares->held & 1U << predicate;
            compares->held |= 1U << predicate;
        }
    }
}

Compares compares_under(const Graph *graph, TermId root) {
    Compares compares = {0};
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    for (guint i = 0; i < order->len; i++)
        if (!graph_is_compile_time(graph, id_at(order, i)))
            compares_add(&compares, graph_term(graph, id_at(order, i)).op);
    return compares;
}

bool compares_have_pair(Compares compares, uint32_t first, uint32_t second) {
    return first == second ? compares.repeated >> first & 1
                           : compares.held >> first & compares.held >> second & 1;
}

bool compares_have_only(Compares compares, uint32_t predicate) {
    return compares.held == 1U << predicate && !compares.repeated;
}

Op predicate_op(uint32_t predicate) {
    return (Op)(predicate < INTEGER_PREDICATES ? OP_EQ + predicate
                                               : OP_FFALSE + (predicate - INTEGER_PREDICATES));
}

const char *predicate_name(uint32_t predicate) {
    const Op op = predicate_op(predicate);
    return OPS[op].text + op_is_fcmp(op);
}
