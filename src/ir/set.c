#include "ir/set.h"

#include "ir/copy.h"
#include "ir/define.h"

TermId set_as_compares(Graph *graph, TermId byte, Bits members) {
    TermId chain = NO_TERM;
    for (uint32_t value = 0; value < SET_LIMIT; value++) {
        if (!(members >> value & 1))
            continue;
        const TermId is_value =
            graph_binary(graph, OP_EQ, byte, graph_const(graph, graph_type(graph, byte), value));
        chain = chain == NO_TERM ? is_value : graph_binary(graph, OP_OR, chain, is_value);
    }
    return chain;
}

static TermId expand_member(Copier *copier, TermId original, Term term) {
    (void)original;
    if (term.op != OP_MEMBER || !graph_has_op(copier->to, term.operands[0], OP_INPUT))
        return NO_TERM;
    const Term low = graph_term(copier->to, term.operands[1]);
    const Term high = graph_term(copier->to, term.operands[2]);
    if (low.op != OP_CONST || high.op != OP_CONST)
        return define_term(copier->to, &term, NULL);
    const Bits members = low.imm | high.imm << 64;
    return members ? set_as_compares(copier->to, term.operands[0], members)
                   : graph_const(copier->to, term.type, 0);
}

TermId sets_expand(Graph *graph, TermId root) {
    if (!graph_has_op(graph, root, OP_MEMBER))
        return root;
    g_autoptr(Copier) copier = copier_new(graph, graph);
    copier->hook = expand_member;
    return copier_copy(copier, root);
}
