// What the two encodings share: variables, and how poison flows.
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

static Encoded choose(Z3_context z3, Z3_ast condition, Encoded if_true, Encoded if_false) {
    return (Encoded){Z3_mk_ite(z3, condition, if_true.value, if_false.value),
                     Z3_mk_ite(z3, condition, if_true.poison, if_false.poison)};
}

static Encoded encode_variable(const Theory *theory, Z3_context z3, const Term *term, int number) {
    Z3_sort sort = Z3_get_sort(z3, theory->literal(z3, 0, term->type.bits));
    const bool may_be_poison =
        term->op == OP_INPUT && !(term->flags & (FLAG_NOUNDEF | FLAG_SYMBOL));
    return (Encoded){
        Z3_mk_const(z3, Z3_mk_int_symbol(z3, 2 * number), sort),
        may_be_poison ? Z3_mk_const(z3, Z3_mk_int_symbol(z3, 2 * number + 1), Z3_mk_bool_sort(z3))
                      : Z3_mk_false(z3)};
}

// A box is poison just where one of its operands is.
static Encoded encode_unknown_box(Z3_context z3, const Term *term, const Encoded *encoded) {
    Z3_ast operands[MAX_OPERANDS];
    Z3_ast poison = Z3_mk_false(z3);
    for (uint8_t i = 1; i < term->arity; i++) {
        operands[i - 1] = encoded[term->operands[i]].value;
        poison = either(z3, poison, encoded[term->operands[i]].poison);
    }
    return (Encoded){
        unknown_function(z3, (Op)term->imm, term->type.bits, operands, (uint8_t)(term->arity - 1)),
        poison};
}

static Encoded encode_strict(const Theory *theory, Z3_context z3, const Graph *graph,
                             const Term *term, const Encoded *encoded) {
    g_assert(op_is_lanewise(term->op) && term->op != OP_FREEZE && term->type.lanes == 0);
    const TermId left = term->operands[0];
    const TermId right = term->operands[term->arity - 1];
    const Operands x = {z3, encoded[left].value, encoded[right].value,
                        graph_type(graph, left).bits};
    Encoded result = theory->apply(term, &x);
    if (theory == &UNKNOWN_FUNCTIONS && term_is_hard(graph, term))
        result.value = unknown_arithmetic(term->op, &x);
    return (Encoded){result.value, either(z3, result.poison,
                                          either(z3, encoded[left].poison, encoded[right].poison))};
}

static Encoded encode_term(const Theory *theory, Z3_context z3, const Graph *graph, TermId id,
                           const Encoded *encoded) {
    const Term *term = &graph->terms[id];
    const TermId *operands = term->operands;
    switch (term->op) {
    case OP_INPUT:
    case OP_CHOICE:
        return encode_variable(theory, z3, term, (int)id);
    case OP_CONST:
        return (Encoded){theory->literal(z3, term->imm, term->type.bits), Z3_mk_false(z3)};
    case OP_POISON:
        return (Encoded){theory->literal(z3, 0, term->type.bits), Z3_mk_true(z3)};
    case OP_BOX:
        return theory == &UNKNOWN_FUNCTIONS ? encode_unknown_box(z3, term, encoded)
                                            : encoded[operands[0]];
    case OP_THAW: {
        const Encoded value = {encoded[operands[0]].value, Z3_mk_false(z3)};
        return choose(z3, encoded[operands[0]].poison, encoded[operands[1]], value);
    }
    case OP_SELECT: {
        const Encoded condition = encoded[operands[0]];
        const Encoded arm = choose(z3, theory->is_set(z3, condition.value), encoded[operands[1]],
                                   encoded[operands[2]]);
        return (Encoded){arm.value, either(z3, condition.poison, arm.poison)};
    }
    default:
        return encode_strict(theory, z3, graph, term, encoded);
    }
}

void encode_terms(const Theory *theory, Z3_context z3, const Graph *graph, const GArray *order,
                  Encoded *encoded) {
    for (guint i = 0; i < order->len; i++)
        encoded[id_at(order, i)] = encode_term(theory, z3, graph, id_at(order, i), encoded);
}
