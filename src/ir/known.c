#include "ir/known.h"

static uint64_t mask_of(uint32_t bits) {
    return (uint64_t)bits_mask(bits);
}

static int64_t signed_of(uint64_t value, uint32_t bits) {
    return (int64_t)bits_signed(value & mask_of(bits), bits);
}

Known known_nothing(uint32_t bits) {
    return (Known){0, signed_of((uint64_t)bits_sign(bits), bits), (int64_t)mask_of(bits - 1)};
}

bool known_allows(Known known, uint64_t value, uint32_t bits) {
    return !(value & known.zeros) && signed_of(value, bits) >= known.least &&
           signed_of(value, bits) <= known.most;
}

uint64_t known_coerce(Known known, uint64_t value, uint32_t bits) {
    if (known_allows(known, value, bits))
        return value;
    const Bits size = (Bits)((SignedBits)known.most - known.least + 1);
    if (!known_allows((Known){0, known.least, known.most}, value, bits))
        value = (uint64_t)known.least + (uint64_t)((value - (uint64_t)known.least) % size);
    return value & ~known.zeros & mask_of(bits);
}

// ---- Facts

Fact fact_in_range(Graph *graph, TermId value, int64_t least, int64_t most) {
    const Type type = graph_type(graph, value);
    const TermId low = graph_const(graph, type, (Bits)(SignedBits)least);
    return (Fact){value, low, graph_const(graph, type, (Bits)(SignedBits)most), NO_TERM};
}

Fact fact_clear(Graph *graph, TermId value, SignedBits zeros) {
    return (Fact){value, NO_TERM, NO_TERM,
                  graph_const(graph, graph_type(graph, value), (Bits)zeros)};
}

TermId fact_condition(Graph *graph, Fact fact) {
    const Type type = graph_type(graph, fact.value);
    const TermId always = graph_const(graph, type_with_bits(type, 1), 1);
    if (fact.clear != NO_TERM) {
        const TermId set = graph_binary(graph, OP_AND, fact.value, fact.clear);
        return graph_binary(graph, OP_THAW,
                            graph_binary(graph, OP_EQ, set, graph_const(graph, type, 0)), always);
    }
    const TermId above = graph_binary(graph, OP_SGE, fact.value, fact.least);
    const TermId below = graph_binary(graph, OP_SLE, fact.value, fact.most);
    return graph_binary(graph, OP_THAW, graph_binary(graph, OP_AND, above, below), always);
}
