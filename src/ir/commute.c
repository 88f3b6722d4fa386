#include "ir/commute.h"

#include "ir/copy.h"

// The operand that may change places with the one before it, or 0.
static uint8_t swaps_at(const Term *term) {
    return term->op == OP_CALL ? term_call(term).commutes_at : OPS[term->op].swapped != OP_NONE;
}

Swaps swaps_under(const Graph *graph, TermId root) {
    Swaps swaps = {0};
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    for (guint i = 0; i < order->len && swaps.count < MAX_SWAPS; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        // No compiler moves the constant of an intrinsic.
        if (swaps_at(term) &&
            (term->op == OP_CALL || !graph_is_compile_time(graph, term->operands[1])))
            swaps.terms[swaps.count++] = id_at(order, i);
    }
    return swaps;
}

static Term arrange(const Swaps *swaps, uint32_t arrangement, TermId id, Term term) {
    for (uint32_t i = 0; i < swaps->count; i++) {
        if (swaps->terms[i] == id && arrangement >> i & 1) {
            TermId *pair = &term.operands[swaps_at(&term) - 1];
            const TermId first = pair[0];
            pair[0] = pair[1];
            pair[1] = first;
            term.op = term.op == OP_CALL ? OP_CALL : OPS[term.op].swapped;
        }
    }
    return term;
}

Term swaps_arrange(const Swaps *swaps, uint32_t arrangement, const Graph *graph, TermId id) {
    return arrange(swaps, arrangement, id, graph_term(graph, id));
}

typedef struct {
    Swaps swaps;
    uint32_t arrangement;
} Arranger;

static TermId copy_arranged(Copier *copier, TermId original, Term copy) {
    const Arranger *arranger = copier->context;
    return graph_add(copier->to, arrange(&arranger->swaps, arranger->arrangement, original, copy));
}

GBytes *graph_canonical_key(const Graph *graph, TermId root) {
    Arranger arranger = {swaps_under(graph, root), 0};
    g_autoptr(Graph) scratch = graph_new();
    GBytes *least = NULL;
    for (; arranger.arrangement < 1U << arranger.swaps.count; arranger.arrangement++) {
        g_autoptr(Copier) copier = copier_new(graph, scratch);
        copier->hook = copy_arranged;
        copier->context = &arranger;
        const TermId arranged = copier_copy(copier, root);
        g_autoptr(GBytes) key = graph_key(scratch, &arranged, 1);
        if (!least || g_bytes_compare(key, least) < 0) {
            g_bytes_unref(least);
            least = g_steal_pointer(&key);
        }
    }
    return least;
}
