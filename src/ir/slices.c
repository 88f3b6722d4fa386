#include "ir/slices.h"

#include "ir/value.h"

Joins joins_new(void) {
    return (Joins){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                   g_byte_array_new()};
}

void joins_clear(Joins *joins) {
    g_hash_table_unref(joins->parts);
    g_byte_array_unref(joins->is_never_poison);
}

static bool makes_no_poison(const Graph *graph, const Term *term) {
    if (term->op == OP_INPUT)
        return term->flags & FLAG_NOUNDEF;
    const Term *amount = op_has(term->op, TRAIT_SHIFTS) ? &graph->terms[term->operands[1]] : NULL;
    return term->op == OP_CHOICE || term->op == OP_CONST ||
           (term->op >= OP_ADD && term->op <= OP_CTTZ && !term->flags &&
            !op_has(term->op, TRAIT_DIVIDES) &&
            (!amount || (amount->op == OP_CONST && amount->imm < term->type.bits)));
}

static bool is_never_poison(Joins *joins, const Graph *graph, TermId id) {
    GByteArray *known = joins->is_never_poison;
    while (known->len <= id) {
        const Term *term = &graph->terms[known->len];
        guint8 is_so = term->op == OP_THAW || makes_no_poison(graph, term);
        for (uint8_t i = term->op == OP_THAW; i < term->arity; i++)
            is_so &= known->data[term->operands[i]];
        g_byte_array_append(known, &is_so, 1);
    }
    return known->data[id];
}

static void append(GArray *slices, Slice next) {
    Slice *last = slices->len ? &g_array_index(slices, Slice, slices->len - 1) : NULL;
    if (last && last->scalar == next.scalar && last->low + last->count == next.low)
        last->count += next.count;
    else
        g_array_append_val(slices, next);
}

// Appends those bits of the `parts` of a join.
static void append_within(GArray *slices, const GArray *parts, Slice wanted) {
    uint32_t start = 0;
    for (guint i = 0; i < parts->len; i++) {
        const Slice part = g_array_index(parts, Slice, i);
        const uint32_t from = MAX(start, wanted.low);
        const uint32_t to = MIN(start + part.count, wanted.low + wanted.count);
        if (from < to)
            append(slices, (Slice){part.scalar, part.low + from - start, to - from});
        start += part.count;
    }
}

// Only joins of what is never poison are remembered, as leaving out a part then changes nothing.
TermId slices_join(Joins *joins, Graph *graph, const GArray *slices) {
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Slice));
    uint32_t bits = 0;
    for (guint i = 0; i < slices->len; i++) {
        const Slice slice = g_array_index(slices, Slice, i);
        const GArray *known = g_hash_table_lookup(joins->parts, GUINT_TO_POINTER(slice.scalar));
        if (known)
            append_within(parts, known, slice);
        else
            append(parts, slice);
        bits += slice.count;
    }
    Value result = {0};
    for (uint32_t i = 0, at = 0; i < parts->len; at += g_array_index(parts, Slice, i++).count) {
        const Slice part = g_array_index(parts, Slice, i);
        const Value own = {graph, part.scalar};
        const uint32_t kept = at + part.count < bits ? part.count : bits;
        const Value piece = shift_left(resize(field(own, part.low, kept), bits), at);
        result = i == 0 ? piece : bit_or(result, piece);
    }
    if (is_never_poison(joins, graph, result.id) && graph->terms[result.id].arity > 0 &&
        result.id != g_array_index(parts, Slice, 0).scalar)
        g_hash_table_insert(joins->parts, GUINT_TO_POINTER(result.id), g_steal_pointer(&parts));
    return result.id;
}
