#include "smt/polynomial.h"

#include <string.h>

// Enough for any term that polynomial_term makes. Beyond it, a sum is taken as it stands.
enum { MAX_STEPS = 4 * MAX_MONOMIALS };

void polynomial_start(Polynomial *sum, uint32_t width, Bits constant) {
    sum->width = width;
    sum->count = 0;
    sum->constant = constant & bits_mask(width);
    sum->overflowed = false;
}

static void add_monomial(Polynomial *sum, Monomial part) {
    uint32_t at = 0;
    while (at < sum->count && sum->parts[at].term < part.term)
        at++;
    if (at < sum->count && sum->parts[at].term == part.term) {
        part.factor += sum->parts[at].factor;
        memmove(&sum->parts[at], &sum->parts[at + 1], (--sum->count - at) * sizeof part);
    }
    part.factor &= bits_mask(sum->width);
    sum->overflowed |= part.factor && sum->count == MAX_MONOMIALS;
    if (part.factor == 0 || sum->count == MAX_MONOMIALS)
        return;
    memmove(&sum->parts[at + 1], &sum->parts[at], (sum->count++ - at) * sizeof part);
    sum->parts[at] = part;
}

static void add_constant(Polynomial *sum, Bits value) {
    sum->constant = (sum->constant + value) & bits_mask(sum->width);
}

static void add_within(Polynomial *sum, const Graph *graph, Monomial part, uint32_t *steps) {
    const Term *term = &graph->terms[part.term];
    const TermId *operands = term->operands;
    const Term *last = term->arity ? &graph->terms[operands[term->arity - 1]] : term;
    const bool is_number = term->type.bits > 1 && (*steps)++ < MAX_STEPS;
    const bool has_constant = is_number && last->op == OP_CONST;
    if (term->op == OP_CONST) {
        add_constant(sum, part.factor * term->imm);
    } else if (negated_term(graph, part.term) != NO_TERM) {
        add_constant(sum, term->type.bits == 1 ? part.factor : -part.factor);
        add_within(sum, graph, (Monomial){operands[0], -part.factor}, steps);
    } else if (is_number && (term->op == OP_ADD || term->op == OP_SUB)) {
        add_within(sum, graph,
                   (Monomial){operands[1], term->op == OP_SUB ? -part.factor : part.factor}, steps);
        add_within(sum, graph, (Monomial){operands[0], part.factor}, steps);
    } else if (has_constant && (term->op == OP_MUL || term->op == OP_SHL)) {
        const Bits scale = term->op == OP_MUL ? last->imm : (Bits)1 << last->imm;
        add_within(sum, graph, (Monomial){operands[0], part.factor * scale}, steps);
    } else if (has_constant && term->op == OP_SELECT && graph->terms[operands[1]].op == OP_CONST) {
        const Bits step = graph->terms[operands[1]].imm - last->imm;
        add_constant(sum, part.factor * last->imm);
        add_within(sum, graph, (Monomial){operands[0], part.factor * step}, steps);
    } else {
        add_monomial(sum, part);
    }
}

void polynomial_add(Polynomial *sum, const Graph *graph, TermId term, Bits factor) {
    uint32_t steps = 0;
    add_within(sum, graph, (Monomial){term, factor}, &steps);
}

void polynomial_of(Polynomial *sum, const Graph *graph, TermId term) {
    polynomial_start(sum, graph_type(graph, term).bits, 0);
    polynomial_add(sum, graph, term, 1);
    if (!sum->overflowed)
        return;
    polynomial_start(sum, sum->width, 0);
    add_monomial(sum, (Monomial){term, 1});
}

bool polynomial_is_atom(const Polynomial *sum) {
    return sum->count == 1 && sum->parts[0].factor == 1 && sum->constant == 0;
}

static TermId monomial_term(Simplifier *simplifier, Monomial part, uint32_t width, Bits constant) {
    if (simple_width(simplifier, part.term) == 1)
        return logic_select(simplifier, part.term,
                            simple_const(simplifier, width, constant + part.factor),
                            simple_const(simplifier, width, constant));
    if (part.factor == 1)
        return part.term;
    const bool shifts = bits_is_power(part.factor);
    return simple_binary(
        simplifier, shifts ? OP_SHL : OP_MUL, part.term,
        simple_const(simplifier, width, shifts ? bits_trailing_zeros(part.factor) : part.factor));
}

static bool subtracts(Monomial part, uint32_t width) {
    return part.factor > bits_sign(width);
}

TermId polynomial_term(const Polynomial *sum, Simplifier *simplifier) {
    g_assert(!sum->overflowed);
    const uint32_t width = sum->width;
    const TermId constant = simple_const(simplifier, width, sum->constant);
    if (sum->count == 1 && simple_width(simplifier, sum->parts[0].term) == 1)
        return monomial_term(simplifier, sum->parts[0], width, sum->constant);
    if (sum->count == 1 && (sum->parts[0].factor & sum->constant) == bits_mask(width))
        return simple_binary(simplifier, OP_XOR, sum->parts[0].term, constant);
    TermId total = NO_TERM;
    for (uint32_t i = 0; i < sum->count; i++) {
        if (subtracts(sum->parts[i], width))
            continue;
        const TermId next = monomial_term(simplifier, sum->parts[i], width, 0);
        total = total == NO_TERM
                    ? next
                    : simple_binary(simplifier, width > 1 ? OP_ADD : OP_XOR, total, next);
    }
    const bool starts_with_constant = total == NO_TERM;
    total = starts_with_constant ? constant : total;
    for (uint32_t i = 0; i < sum->count; i++) {
        const Monomial negated = {sum->parts[i].term, -sum->parts[i].factor & bits_mask(width)};
        if (subtracts(sum->parts[i], width))
            total = simple_binary(simplifier, OP_SUB, total,
                                  monomial_term(simplifier, negated, width, 0));
    }
    return starts_with_constant || sum->constant == 0
               ? total
               : simple_binary(simplifier, width > 1 ? OP_ADD : OP_XOR, total, constant);
}
