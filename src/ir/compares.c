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

static bool compares_leaves(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    bool are_leaves = OPS[term->op].shape == SHAPE_COMPARE && !term->is_compile_time;
    for (uint8_t i = 0; i < term->arity; i++)
        are_leaves &= graph->terms[term->operands[i]].op == OP_INPUT ||
                      graph_is_compile_time(graph, term->operands[i]);
    return are_leaves;
}

bool joins_compares(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    if (term->op == OP_AND || term->op == OP_OR || term->op == OP_XOR)
        return compares_leaves(graph, term->operands[0]) &&
               compares_leaves(graph, term->operands[1]);
    return term->op == OP_SELECT && compares_leaves(graph, term->operands[0]) &&
           (graph_is_const(graph, term->operands[1], 1)
                ? compares_leaves(graph, term->operands[2])
                : graph_is_const(graph, term->operands[2], 0) &&
                      compares_leaves(graph, term->operands[1]));
}

bool consumes_condition(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    return (term->op == OP_SEXT || term->op == OP_ZEXT || term->op == OP_SELECT) &&
           term->type.bits != 1 && graph_type(graph, term->operands[0]).bits == 1;
}

TermId spell_bitwise(Copier *copier, TermId original, Term term) {
    (void)original;
    if (term.op != OP_SELECT || term.type.bits != 1)
        return NO_TERM;
    if (graph_is_const(copier->to, term.operands[1], 1))
        return graph_binary(copier->to, OP_OR, term.operands[0], term.operands[2]);
    return graph_is_const(copier->to, term.operands[2], 0)
               ? graph_binary(copier->to, OP_AND, term.operands[0], term.operands[1])
               : NO_TERM;
}

Op predicate_op(uint32_t predicate) {
    return (Op)(predicate < INTEGER_PREDICATES ? OP_EQ + predicate
                                               : OP_FFALSE + (predicate - INTEGER_PREDICATES));
}

const char *predicate_name(uint32_t predicate) {
    const Op op = predicate_op(predicate);
    return OPS[op].text + op_is_fcmp(op);
}

// Two integers are equal, or else lie in some order as unsigned numbers and in some as signed ones.
static uint32_t relations_of(Op compare) {
    if (op_is_fcmp(compare))
        return compare - OP_FFALSE;
    enum { EQUAL = 1, UGT_SGT = 2, UGT_SLT = 4, ULT_SGT = 8, ULT_SLT = 16 };
    const uint32_t sets[INTEGER_PREDICATES] = {[0] = EQUAL,
                                               [OP_NE - OP_EQ] =
                                                   UGT_SGT | UGT_SLT | ULT_SGT | ULT_SLT,
                                               [OP_UGT - OP_EQ] = UGT_SGT | UGT_SLT,
                                               [OP_UGE - OP_EQ] = UGT_SGT | UGT_SLT | EQUAL,
                                               [OP_ULT - OP_EQ] = ULT_SGT | ULT_SLT,
                                               [OP_ULE - OP_EQ] = ULT_SGT | ULT_SLT | EQUAL,
                                               [OP_SGT - OP_EQ] = UGT_SGT | ULT_SGT,
                                               [OP_SGE - OP_EQ] = UGT_SGT | ULT_SGT | EQUAL,
                                               [OP_SLT - OP_EQ] = UGT_SLT | ULT_SLT,
                                               [OP_SLE - OP_EQ] = UGT_SLT | ULT_SLT | EQUAL};
    return sets[compare - OP_EQ];
}

Op predicates_join(Op join, Op first, Op second) {
    const uint32_t left = relations_of(first);
    const uint32_t right = relations_of(second);
    const uint32_t set = join == OP_AND  ? left & right
                         : join == OP_OR ? left | right
                                         : left ^ right;
    if (op_is_fcmp(first) || set == 0)
        return (Op)(OP_FFALSE + set);
    for (Op compare = OP_EQ; compare <= OP_SLE; compare++)
        if (relations_of(compare) == set)
            return compare;
    return set == (relations_of(OP_EQ) | relations_of(OP_NE)) ? OP_FTRUE : OP_NONE;
}
