#include "ir/pieces.h"

#include "ir/value.h"

static TermId overlay(Graph *graph, TermId below, TermId above, int64_t distance) {
    above = bytes_of(graph, above);
    return bytes_overlay(graph, below, above,
                         graph_const(graph, type_with_bits(graph_type(graph, above), 1), 1),
                         graph_const(graph, type_int(32), (Bits)distance));
}

// The operand that holds the whole piece, if there is one. `*offset` becomes its place in that.
static TermId holder_of(const Graph *graph, const Term *whole, uint32_t *offset, uint32_t size) {
    const TermId first = whole->operands[0];
    const bool is_of_bytes = whole->arity > 0 && graph_type(graph, first).bits % CHAR_BIT == 0;
    const bool extends = (whole->op == OP_ZEXT || whole->op == OP_SEXT) && whole->type.lanes == 0;
    if (is_of_bytes && (whole->op == OP_BITCAST ||
                        (extends && *offset + size <= type_byte_count(graph_type(graph, first)))))
        return first;
    if (whole->op != OP_OVERLAY || !graph_is_const(graph, whole->operands[2], 1) ||
        graph->terms[whole->operands[3]].op != OP_CONST || *offset + size > whole->type.lanes)
        return NO_TERM;
    const Term *distance = &graph->terms[whole->operands[3]];
    const SignedBits start = *offset + bits_signed(distance->imm, distance->type.bits);
    const uint32_t length = graph_type(graph, whole->operands[1]).lanes;
    if (start >= 0 && start + size <= length) {
        *offset = (uint32_t)start;
        return whole->operands[1];
    }
    return start + size <= 0 || start >= length ? first : NO_TERM;
}

// Of two halves, which may be those of one number.
static TermId joined(Graph *graph, TermId high, TermId low) {
    const Term lower = graph_term(graph, low);
    const Value halves[] = {{graph, low}, {graph, high}};
    const Value whole = {graph, lower.operands[0]};
    const uint32_t bits = lower.type.bits;
    if (lower.op == OP_TRUNC && width_of(whole) == 2 * bits && field(whole, bits, bits).id == high)
        return whole.id;
    return graph_is_const(graph, high, 0) ? resize(halves[0], 2 * bits).id
                                          : join(halves[1], halves[0]).id;
}

static bool is_word_sized(uint32_t size) {
    return size <= sizeof(uint64_t) && !(size & (size - 1));
}

// A number is put together from numbers, where it can be. It is then easier to tell what it is.
static TermId number_in(Graph *graph, TermId whole, uint32_t offset, uint32_t size) {
    const Term term = graph_term(graph, whole);
    const uint32_t own_size = type_byte_count(term.type);
    const bool is_patched = term.op == OP_OVERLAY && graph_is_const(graph, term.operands[2], 1) &&
                            graph->terms[term.operands[3]].op == OP_CONST;
    if (is_patched && size > 1) {
        const Type half = type_int(size * CHAR_BIT / 2);
        const TermId low = piece_of(graph, whole, offset, half);
        return joined(graph, piece_of(graph, whole, offset + size / 2, half), low);
    }
    if (is_patched || !is_word_sized(own_size))
        return NO_TERM;
    const TermId number = graph_cast(graph, OP_BITCAST, type_int(own_size * CHAR_BIT), whole);
    return field((Value){graph, number}, offset * CHAR_BIT, size * CHAR_BIT).id;
}

TermId piece_of(Graph *graph, TermId whole, uint32_t offset, Type type) {
    const Term term = graph_term(graph, whole);
    const uint32_t size = type_byte_count(type);
    if (term.type.bits == 1 || (offset == 0 && type_equal(term.type, type)))
        return whole;
    if (offset >= type_byte_count(term.type) || graph_is_const(graph, whole, 0))
        return graph_const(graph, type, 0);
    const TermId holder = holder_of(graph, &term, &offset, size);
    if (holder != NO_TERM)
        return piece_of(graph, holder, offset, type);
    const bool is_whole = offset == 0 && size == type_byte_count(term.type);
    const TermId number =
        type.lanes == 0 && term.type.lanes > 0 && is_word_sized(size) &&
                (term.op == OP_OVERLAY || (!is_whole && type.bits != term.type.bits))
            ? number_in(graph, whole, offset, size)
            : NO_TERM;
    if (number != NO_TERM)
        return graph_cast(graph, OP_BITCAST, type, number);
    if (is_whole)
        return graph_unary(graph, OP_BITCAST, type, whole);
    if (type.lanes == 0 && term.type.lanes == 0)
        return graph_cast(graph, OP_BITCAST, type,
                          field((Value){graph, whole}, offset * CHAR_BIT, type.bits).id);
    if (type.lanes == 0 && type.bits == term.type.bits && offset % size == 0)
        return graph_cast(graph, OP_BITCAST, type, graph_extract(graph, whole, offset / size));
    return graph_cast(graph, OP_BITCAST, type,
                      overlay(graph, graph_const(graph, type_vector(size, 8), 0), whole, offset));
}

TermId piece_put(Graph *graph, TermId whole, uint32_t offset, TermId piece) {
    const uint32_t size = MAX(type_byte_count(graph_type(graph, whole)),
                              offset + type_byte_count(graph_type(graph, piece)));
    return overlay(graph, piece_of(graph, whole, 0, type_vector(size, 8)), piece, -(int64_t)offset);
}

TermId piece_select(Graph *graph, TermId condition, TermId if_true, TermId if_false) {
    const Term test = graph_term(graph, condition);
    if (test.op == OP_CONST || if_true == if_false)
        return test.op == OP_CONST && !test.imm ? if_false : if_true;
    const Type first = graph_type(graph, if_true);
    const Type second = graph_type(graph, if_false);
    const Type type = type_byte_count(first) < type_byte_count(second) ? second : first;
    if_true = piece_of(graph, if_true, 0, type);
    if_false = piece_of(graph, if_false, 0, type);
    return if_true == if_false ? if_true : graph_select(graph, condition, if_true, if_false);
}

TermId piece_from_bytes(Graph *graph, const uint8_t *bytes, uint32_t size) {
    TermId whole = graph_const(graph, type_vector(size, 8), bytes[0]);
    for (uint32_t i = 1; i < size; i++)
        if (bytes[i] != bytes[0])
            whole = graph_insert(graph, whole, graph_const(graph, type_int(8), bytes[i]), i);
    return whole;
}
