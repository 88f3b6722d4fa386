// What the theories share: variables, and how poison flows.
#include "smt/theory.h"

Z3_ast either(Z3_context z3, Z3_ast a, Z3_ast b) {
    if (Z3_get_bool_value(z3, a) == Z3_L_FALSE)
        return b;
    return Z3_get_bool_value(z3, b) == Z3_L_FALSE ? a : Z3_mk_or(z3, 2, (Z3_ast[]){a, b});
}

Z3_ast both(Z3_context z3, Z3_ast a, Z3_ast b) {
    return Z3_mk_and(z3, 2, (Z3_ast[]){a, b});
}

Z3_ast differs(Z3_context z3, Z3_ast a, Z3_ast b) {
    return Z3_mk_not(z3, Z3_mk_eq(z3, a, b));
}

Bits decode_literal(Z3_context z3, Z3_ast literal) {
    if (Z3_get_sort_kind(z3, Z3_get_sort(z3, literal)) == Z3_BOOL_SORT)
        return Z3_get_bool_value(z3, literal) == Z3_L_TRUE;
    return bits_parse(Z3_get_numeral_string(z3, literal));
}

Z3_ast apply_logic(Op op, const Operands *x) {
    if (op == OP_XOR && Z3_get_bool_value(x->z3, x->b) == Z3_L_TRUE)
        return Z3_mk_not(x->z3, x->a);
    return (op == OP_AND  ? both
            : op == OP_OR ? either
            : op == OP_EQ ? Z3_mk_eq
                          : differs)(x->z3, x->a, x->b);
}

Z3_ast unknown_function(Z3_context z3, const char *name, Z3_sort result, const Z3_ast *operands,
                        uint8_t count) {
    Z3_sort sorts[MAX_OPERANDS];
    for (uint8_t i = 0; i < count; i++)
        sorts[i] = Z3_get_sort(z3, operands[i]);
    return Z3_mk_app(z3, Z3_mk_func_decl(z3, Z3_mk_string_symbol(z3, name), count, sorts, result),
                     count, operands);
}

static Encoded choose(Z3_context z3, Z3_ast condition, Encoded a, Encoded b) {
    if (Z3_get_bool_value(z3, condition) == Z3_L_FALSE)
        return (Encoded){b.value, b.poison, b.within, NULL};
    return (Encoded){Z3_mk_ite(z3, condition, a.value, b.value),
                     a.poison == b.poison ? a.poison : Z3_mk_ite(z3, condition, a.poison, b.poison),
                     {MIN(a.within.least, b.within.least), MAX(a.within.most, b.within.most)},
                     NULL};
}

static Encoded encode_variable(const Theory *theory, Z3_context z3, const Term *term, int number) {
    Z3_sort sort = Z3_get_sort(z3, theory->literal(z3, 0, term->type.bits));
    Encoded variable =
        theory->leaf(z3, term, Z3_mk_const(z3, Z3_mk_int_symbol(z3, 2 * number), sort));
    if (term->op == OP_INPUT && !(term->flags & (FLAG_NOUNDEF | FLAG_SYMBOL)))
        variable.poison =
            Z3_mk_const(z3, Z3_mk_int_symbol(z3, 2 * number + 1), Z3_mk_bool_sort(z3));
    return variable;
}

static Encoded encode_strict(const Theory *theory, Z3_context z3, const Graph *graph,
                             const Term *term, const Encoded *encoded) {
    g_assert(op_is_lanewise(term->op) && term->op != OP_FREEZE && term->type.lanes == 0);
    const Encoded left = encoded[term->operands[0]];
    const Encoded right = encoded[term->operands[term->arity - 1]];
    const Operands x = {z3,          left.value,
                        right.value, graph_type(graph, term->operands[0]).bits,
                        left.within, right.within};
    Encoded result = theory->apply(term, &x);
    result.poison = either(z3, result.poison, either(z3, left.poison, right.poison));
    return result;
}

static Encoded encode_term(const Theory *theory, Z3_context z3, const Graph *graph, TermId id,
                           const Encoded *encoded, const Range *ranges) {
    const Term *term = &graph->terms[id];
    const TermId *operands = term->operands;
    switch (term->op) {
    case OP_INPUT:
    case OP_CHOICE:
        return encode_variable(theory, z3, term, (int)id);
    case OP_CONST:
    case OP_POISON: {
        Encoded literal = theory->leaf(z3, term, theory->literal(z3, term->imm, term->type.bits));
        literal.poison = term->op == OP_POISON ? Z3_mk_true(z3) : literal.poison;
        return literal;
    }
    case OP_THAW: {
        Encoded value = encoded[operands[0]];
        value.poison = Z3_mk_false(z3);
        return choose(z3, encoded[operands[0]].poison, encoded[operands[1]], value);
    }
    case OP_SELECT: {
        const Encoded condition = encoded[operands[0]];
        Encoded arm = choose(z3, condition.value, encoded[operands[1]], encoded[operands[2]]);
        arm.poison = either(z3, condition.poison, arm.poison);
        return arm;
    }
    default:
        if (!theory->knows(graph, term))
            return theory->approximate(z3, graph, id, encoded, ranges[id]);
        return term->op == OP_BOX ? encoded[operands[0]]
                                  : encode_strict(theory, z3, graph, term, encoded);
    }
}

void encode_terms(const Theory *theory, Z3_context z3, const Graph *graph, const GArray *order,
                  Encoded *encoded) {
    g_autofree Range *ranges = g_new(Range, graph->count);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        ranges[id] = range_of_term(graph, id, ranges);
        encoded[id] = encode_term(theory, z3, graph, id, encoded, ranges);
    }
}
