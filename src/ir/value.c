#include "ir/value.h"

#include "ir/eval.h"

static bool is_literal(const Term *term) {
    return (term->op == OP_CONST || term->op == OP_POISON) && !type_is_wide(term->type);
}

TermId graph_add_folded(Graph *graph, Term term) {
    if (term.arity == 0)
        return graph_add(graph, term);
    const Term *first = &graph->terms[term.operands[0]];
    if (term.op == OP_SELECT && first->op == OP_CONST)
        return term.operands[first->imm ? 1 : 2];
    if (term.op == OP_THAW && is_literal(first))
        return term.operands[first->op == OP_POISON];
    Lane operands[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < term.arity; i++) {
        const Term *operand = &graph->terms[term.operands[i]];
        if (!is_literal(operand) || type_is_wide(term.type))
            return graph_add(graph, term);
        operands[i] = (Lane){operand->imm, operand->op == OP_POISON};
    }
    const Lane result = eval_term(&term, first->type.bits, operands);
    return graph_leaf(graph, result.poison ? OP_POISON : OP_CONST, term.type, result.bits);
}

Value value_apply(Op op, uint16_t flags, Value a, Value b) {
    g_assert(width_of(a) == width_of(b));
    const Type type = OPS[op].shape == SHAPE_COMPARE ? TYPE_BOOL : type_int(width_of(a));
    const Term term = {
        .op = op, .type = type, .flags = flags, .arity = 2, .operands = {a.id, b.id}};
    return (Value){a.graph, graph_add_folded(a.graph, term)};
}

static Value convert(Op op, Value a, uint32_t bits) {
    const Term term = {.op = op, .type = type_int(bits), .arity = 1, .operands = {a.id}};
    return (Value){a.graph, graph_add_folded(a.graph, term)};
}

Value value_unary(Op op, Value a) {
    return convert(op, a, width_of(a));
}

Value resize_by(Op extension, Value a, uint32_t bits) {
    return width_of(a) == bits ? a : convert(width_of(a) < bits ? extension : OP_TRUNC, a, bits);
}

Value pick(Value condition, Value if_true, Value if_false) {
    g_assert(width_of(condition) == 1 && width_of(if_true) == width_of(if_false));
    const Term term = {.op = OP_SELECT,
                       .type = type_int(width_of(if_true)),
                       .arity = 3,
                       .operands = {condition.id, if_true.id, if_false.id}};
    return (Value){condition.graph, graph_add_folded(condition.graph, term)};
}

Value strict_in(Value operand, Value result) {
    return pick(equal(operand, operand), result, result);
}
