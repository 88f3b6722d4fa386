#include "ir/sample.h"

#include "ir/define.h"
#include "ir/eval.h"

struct Sampler {
    const Graph *graph;
    GHashTable *samples;
    Graph *scratch; // in which defined operations fold
};

Sampler *sampler_new(const Graph *graph) {
    Sampler *sampler = g_new(Sampler, 1);
    *sampler = (Sampler){graph, g_hash_table_new_full(NULL, NULL, NULL, g_free), graph_new()};
    return sampler;
}

void sampler_free(Sampler *sampler) {
    g_hash_table_unref(sampler->samples);
    graph_free(sampler->scratch);
    g_free(sampler);
}

static uint64_t mix(uint64_t a, uint64_t b) {
    uint64_t hash = (a ^ b << 23 ^ b >> 7) * 0x9E3779B97F4A7C15U + b;
    hash = (hash ^ hash >> 31) * 0xD6E8FEB86659FD93U;
    return hash ^ hash >> 29;
}

// Many folds hold only for values that are known to be small, or not to be negative.
static uint64_t drawn(uint64_t seed, uint32_t index, Type type) {
    static const uint8_t WIDTHS[SAMPLE_COUNT] = {1, 2, 2, 3, 3,  4,  4,  5,
                                                 5, 7, 7, 9, 12, 15, 64, 64};
    const uint32_t bits =
        type.kind == TYPE_POINTER ? type.bits / 2U - 1 : MIN(type.bits, WIDTHS[index]);
    return mix(seed, index) & (uint64_t)bits_mask(bits);
}

static uint64_t defined_value(Sampler *sampler, Term term, const Lane *operands) {
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = graph_const(sampler->scratch,
                                       type_int(graph_type(sampler->graph, term.operands[i]).bits),
                                       operands[i].bits);
    const TermId value = define_term(sampler->scratch, &term, NULL);
    return (uint64_t)graph_term(sampler->scratch, value).imm;
}

static bool passes_operand_on(Op op) {
    return op == OP_FREEZE || op == OP_THAW || op == OP_SETTLE || op == OP_ANCHOR || op == OP_FACT;
}

// Any operation that is not worked out is some function of its operands, in any order.
static uint64_t value_at(Sampler *sampler, Term term, const Lane *operands, uint32_t index) {
    const uint32_t width = graph_type(sampler->graph, term.operands[0]).bits;
    if (passes_operand_on(term.op) || (term.op == OP_BITCAST && width == term.type.bits))
        return (uint64_t)operands[0].bits;
    // An attribute makes no poison either.
    if (term.op == OP_SELECT && sampler->graph->terms[term.operands[1]].op == OP_POISON)
        return (uint64_t)operands[2].bits;
    if (term.op == OP_OFFSET)
        return (uint64_t)(operands[0].bits + operands[1].bits) & (uint64_t)bits_mask(width / 2);
    term.op = term.op == OP_OR && term.flags & FLAG_DISJOINT ? OP_ADD : term.op;
    term.flags = 0;
    term.type = type_int(term.type.bits);
    const bool is_narrow = width <= MAX_BITS && term.type.bits <= MAX_BITS;
    if (is_narrow && term.op >= OP_ADD && term.op < OP_FREEZE)
        return (uint64_t)eval_term(&term, width, operands).bits;
    if (is_narrow && (term.op == OP_FSHL || (term.op >= OP_FSHR && term.op <= OP_OVERFLOWS)))
        return defined_value(sampler, term, operands);
    uint64_t seed = mix(term.op, (uint64_t)term.imm);
    for (uint8_t i = 0; i < term.arity; i++)
        seed += mix((uint64_t)operands[i].bits, 0);
    return drawn(seed, index, term.type);
}

static const Sample *keep(Sampler *sampler, TermId id, const Sample *sample) {
    Sample *copy = g_memdup2(sample, sizeof *sample);
    g_hash_table_insert(sampler->samples, GUINT_TO_POINTER(id), copy);
    return copy;
}

const Sample *sample_of(Sampler *sampler, TermId id) {
    const Sample *known = g_hash_table_lookup(sampler->samples, GUINT_TO_POINTER(id));
    if (known)
        return known;
    const Term term = graph_term(sampler->graph, id);
    const bool is_opaque = term.op == OP_INPUT || term.op == OP_OVERLAY;
    const Sample *operands[MAX_OPERANDS] = {0};
    const uint8_t arity = is_opaque ? 0 : term.op == OP_OFFSET ? 2 : term.arity;
    for (uint8_t i = 0; i < arity; i++)
        operands[i] = sample_of(sampler, term.operands[i]);
    Sample sample = {.leaves = is_opaque ? (uint64_t)1 << mix(id, 0) % 64 : 0};
    for (uint8_t i = 0; i < arity; i++)
        sample.leaves |= operands[i]->leaves;
    for (uint32_t index = 0; index < SAMPLE_COUNT; index++) {
        Lane lanes[MAX_OPERANDS] = {0};
        for (uint8_t i = 0; i < arity; i++)
            lanes[i].bits = operands[i]->at[index];
        sample.at[index] = is_opaque    ? drawn(id, index, term.type)
                           : arity == 0 ? (uint64_t)term.imm
                                        : value_at(sampler, term, lanes, index);
    }
    return keep(sampler, id, &sample);
}

void sampler_add_load(Sampler *sampler, TermId value, TermId address) {
    if (g_hash_table_contains(sampler->samples, GUINT_TO_POINTER(value)))
        return;
    Sample sample = *sample_of(sampler, address);
    sample.leaves = (uint64_t)1 << mix(sample.at[0], 0) % 64;
    for (uint32_t index = 0; index < SAMPLE_COUNT; index++)
        sample.at[index] = drawn(sample.at[index], index, graph_type(sampler->graph, value));
    keep(sampler, value, &sample);
}

uint32_t samples_agreement(const Sample *a, const Sample *b) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < SAMPLE_COUNT; index++)
        count += a->at[index] == b->at[index];
    return count;
}

// Small inputs are alike by chance, and large ones wrap.
bool samples_distance(const Sample *from, const Sample *to, uint32_t bits, int64_t *distance) {
    const uint64_t mask = (uint64_t)bits_mask(bits);
    const uint64_t gap = (to->at[SAMPLE_COUNT * 2 / 3] - from->at[SAMPLE_COUNT * 2 / 3]) & mask;
    uint32_t count = 0;
    for (uint32_t index = 0; index < SAMPLE_COUNT; index++)
        count += ((to->at[index] - from->at[index]) & mask) == gap;
    *distance = (int64_t)bits_signed(gap, bits);
    return count > SAMPLE_COUNT * 2 / 3;
}
