#include "ir/sum.h"

#include "ir/value.h"

#include <string.h>

enum { MAX_DEPTH = 8 };

static void add_part(Sum *sum, Summand part, uint64_t mask) {
    uint32_t at = 0;
    while (at < sum->count && sum->parts[at].term < part.term)
        at++;
    if (at < sum->count && sum->parts[at].term == part.term) {
        part.factor += sum->parts[at].factor;
        memmove(&sum->parts[at], &sum->parts[at + 1], (--sum->count - at) * sizeof part);
    }
    part.factor &= mask;
    sum->overflowed |= part.factor && sum->count == MAX_SUMMANDS;
    if (part.factor == 0 || sum->overflowed)
        return;
    memmove(&sum->parts[at + 1], &sum->parts[at], (sum->count++ - at) * sizeof part);
    sum->parts[at] = part;
}

static bool adds(const Term *term) {
    return term->op == OP_ADD || (term->op == OP_OR && term->flags & FLAG_DISJOINT);
}

// An extension of a sum that does not wrap is the sum of the extensions.
static Term with_extension_inside(Graph *graph, Term term) {
    Term inner = graph_term(graph, term.operands[0]);
    const uint16_t needed = FLAG_DISJOINT | (term.op == OP_SEXT ? FLAG_NSW : FLAG_NUW);
    if (!adds(&inner) || !(inner.flags & needed))
        return term;
    inner.type = term.type;
    for (uint8_t i = 0; i < inner.arity; i++)
        inner.operands[i] =
            resize_by(term.op, (Value){graph, inner.operands[i]}, term.type.bits).id;
    return inner;
}

static void add_within(Sum *sum, Graph *graph, Summand part, uint32_t depth) {
    Term term = graph_term(graph, part.term);
    if (term.op == OP_SEXT || term.op == OP_ZEXT)
        term = with_extension_inside(graph, term);
    const Term last = graph_term(graph, term.arity ? term.operands[term.arity - 1] : part.term);
    const bool scales = last.op == OP_CONST &&
                        (term.op == OP_MUL || (term.op == OP_SHL && last.imm < term.type.bits));
    if (term.op == OP_CONST) {
        sum->constant += part.factor * (uint64_t)term.imm;
    } else if (depth > 0 && scales) {
        const uint64_t scale = term.op == OP_MUL ? (uint64_t)last.imm : (uint64_t)1 << last.imm;
        add_within(sum, graph, (Summand){term.operands[0], part.factor * scale}, depth - 1);
    } else if (depth > 0 && (adds(&term) || term.op == OP_SUB)) {
        add_within(sum, graph, (Summand){term.operands[0], part.factor}, depth - 1);
        add_within(sum, graph,
                   (Summand){term.operands[1], term.op == OP_SUB ? -part.factor : part.factor},
                   depth - 1);
    } else {
        add_part(sum, part, (uint64_t)bits_mask(term.type.bits));
    }
}

void sum_add(Sum *sum, Graph *graph, TermId term, uint64_t factor) {
    add_within(sum, graph, (Summand){term, factor}, MAX_DEPTH);
}

TermId sum_term(const Sum *sum, Graph *graph, Type type) {
    Value total = {graph, graph_const(graph, type, 0)};
    for (uint32_t i = 0; i < sum->count; i++) {
        const bool subtracts = sum->parts[i].factor & bits_sign(type.bits);
        const uint64_t factor = (subtracts ? -sum->parts[i].factor : sum->parts[i].factor) &
                                (uint64_t)bits_mask(type.bits);
        const Value term = {graph, sum->parts[i].term};
        const Value part = factor & (factor - 1)
                               ? value_apply(OP_MUL, 0, term, like(term, factor))
                               : shift_left(term, (uint32_t)__builtin_ctzll(factor));
        total = subtracts ? minus(total, part) : i > 0 ? plus(total, part) : part;
    }
    return total.id;
}
