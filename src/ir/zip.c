#include "ir/zip.h"

#include "ir/copy.h"

uint32_t zip_register_count(const Graph *graph) {
    Bits count = 0;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
        const bool is_count =
            term->op == OP_CONST && count == 0 && term->imm >= 2 && term->imm <= MAX_OPERANDS;
        const bool is_zip = op_zips(term->op) && !graph_is_compile_time(graph, term->operands[0]) &&
                            graph_is_const(graph, term->operands[1], count);
        if (!type_equal(term->type, TYPE_T) ||
            !(is_count || is_zip || (term->op == OP_INPUT && !term->flags)))
            return 0;
        count = is_count ? term->imm : count;
    }
    return (uint32_t)count;
}

static TermId expand_zip(Copier *copier, TermId original, Term term) {
    (void)original;
    const uint32_t count = zip_register_count(copier->from);
    return op_zips(term.op) ? graph_transpose(copier->to, term.operands[0],
                                              term.op == OP_ZIP ? count : term.type.lanes / count)
                            : NO_TERM;
}

TermId zips_expand(const Graph *from, TermId root, Type t, Graph *to) {
    g_autoptr(Copier) copier = copier_new(from, to);
    copier->t = type_vector(t.lanes * zip_register_count(from), t.bits);
    copier->hook = expand_zip;
    copier->keeps_names = true;
    return copier_copy(copier, root);
}
