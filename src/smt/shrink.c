#include "smt/explain.h"

#include "ir/ieee.h"

static const double SHRINK_SECONDS = 0.2;

typedef struct {
    Solver *solver;
    const Graph *graph;
    TermId holds;
    GArray *variables;
    Lane *values;
    Deadline deadline;
} Shrinker;

static bool is_same(Lane a, Lane b) {
    return a.poison == b.poison && a.bits == b.bits;
}

// Variables that are equal often have to stay so, and may change together.
static bool try_value(Shrinker *shrinker, TermId variable, Bits bits, bool takes_equals) {
    const uint32_t width = graph_type(shrinker->graph, variable).bits;
    const Lane old = shrinker->values[variable];
    g_autoptr(GArray) changed = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < shrinker->variables->len; i++) {
        const TermId id = id_at(shrinker->variables, i);
        if (id == variable || (takes_equals && graph_type(shrinker->graph, id).bits == width &&
                               is_same(shrinker->values[id], old))) {
            shrinker->values[id] = (Lane){bits & bits_mask(width), false};
            g_array_append_val(changed, id);
        }
    }
    if ((!takes_equals || changed->len > 1) && !deadline_passed(shrinker->deadline) &&
        choose_is_defeated(shrinker->solver, shrinker->graph, shrinker->holds, shrinker->values,
                           shrinker->deadline))
        return true;
    for (guint i = 0; i < changed->len; i++)
        shrinker->values[id_at(changed, i)] = old;
    return false;
}

static bool try_list(Shrinker *shrinker, TermId variable, const Bits *list, size_t count) {
    const Bits mask = bits_mask(graph_type(shrinker->graph, variable).bits);
    for (size_t i = 0; i < count; i++)
        if (is_same(shrinker->values[variable], (Lane){list[i] & mask, false}) ||
            try_value(shrinker, variable, list[i], false) ||
            try_value(shrinker, variable, list[i], true))
            return true;
    return false;
}

// Drops high bits for as long as that keeps the failure.
static void shrink_integer(Shrinker *shrinker, TermId variable, uint32_t width) {
    const Bits plain[] = {
        0, 1, ~(Bits)0, 2, ~(Bits)1, 3, 4, bits_sign(width), bits_sign(width) - 1};
    if (try_list(shrinker, variable, plain, G_N_ELEMENTS(plain)) ||
        shrinker->values[variable].poison)
        return;
    for (uint32_t kept = 3; kept < width; kept += 1 + kept / 4) {
        const Bits low = shrinker->values[variable].bits & bits_mask(kept);
        if (try_list(shrinker, variable, (Bits[]){low, low | ~bits_mask(kept)}, 2))
            return;
    }
}

static void shrink_float(Shrinker *shrinker, TermId variable, uint32_t width) {
    const Bits sign = bits_sign(width);
    const Bits infinity = ieee_infinity(width);
    const Bits one = infinity >> 1 & infinity;
    const Bits quiet = bits_sign(float_fraction_bits(width));
    const Bits plain[] = {0,
                          one,
                          sign,
                          sign | one,
                          sign >> 1,
                          sign >> 1 | quiet,
                          infinity,
                          sign | infinity,
                          infinity | quiet,
                          infinity | 1};
    if (try_list(shrinker, variable, plain, G_N_ELEMENTS(plain)) ||
        shrinker->values[variable].poison)
        return;
    for (uint32_t dropped = float_fraction_bits(width); dropped > 0; dropped = dropped * 3 / 4)
        if (try_list(shrinker, variable,
                     &(Bits){shrinker->values[variable].bits & ~bits_mask(dropped)}, 1))
            return;
}

static bool try_extent(Shrinker *shrinker, const TermId extent[2], Bits start, Bits size) {
    const Lane old = shrinker->values[extent[0]];
    shrinker->values[extent[0]].bits = start;
    const bool is_kept = try_value(shrinker, extent[1], size, false);
    if (!is_kept)
        shrinker->values[extent[0]] = old;
    return is_kept;
}

// Cuts off each end of an object, in ever smaller pieces, until it just holds what is accessed.
static void shrink_object(Shrinker *shrinker, const TermId extent[2]) {
    const Lane *start = &shrinker->values[extent[0]];
    const Lane *size = &shrinker->values[extent[1]];
    for (uint32_t end = 0; end < 2; end++)
        for (Bits piece = (Bits)1 << bits_length(size->bits) >> 1; piece > 0; piece /= 2)
            if (piece <= size->bits)
                try_extent(shrinker, extent, start->bits + (end ? piece : 0), size->bits - piece);
}

// An object's start and its size are two inputs in a row.
static void shrink_objects(Shrinker *shrinker, const Lowered *lowered) {
    const Graph *graph = lowered->claim->graph;
    TermId extent[] = {NO_TERM, NO_TERM};
    for (TermId id = 0, count = 0; id < graph->count; id++) {
        const Term *term = &graph->terms[id];
        if (term->op != OP_INPUT || !(term->flags & FLAG_EVENT) || term->type.bits == 1) {
            count = term->op == OP_INPUT ? 0 : count;
            continue;
        }
        const GArray *reads = lowered_reads_of(lowered, id, 0);
        extent[count++ % 2] = reads->len ? g_array_index(reads, InputRead, 0).value : NO_TERM;
        if (count % 2 == 0 && MAX(extent[0], extent[1]) <= shrinker->holds)
            shrink_object(shrinker, extent);
    }
}

void witness_shrink(Solver *solver, const Lowered *lowered, TermId holds, Witness *witness) {
    g_autoptr(GArray) order = graph_order(lowered->graph, &holds, 1);
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < order->len; i++)
        if (term_is_their_variable(&lowered->graph->terms[id_at(order, i)]))
            g_array_append_vals(variables, &g_array_index(order, TermId, i), 1);
    g_autofree bool *is_float = g_new0(bool, lowered->graph->count);
    for (guint i = 0; i < lowered->reads->len; i++) {
        const InputRead *read = &g_array_index(lowered->reads, InputRead, i);
        is_float[read->value] = graph_type(lowered->claim->graph, read->input).kind == TYPE_FLOAT;
    }
    Shrinker shrinker = {solver,    lowered->graph,  holds,
                         variables, witness->values, deadline_in(SHRINK_SECONDS)};
    // One variable's shrinking may free an earlier one.
    for (guint i = 0; i < 2 * variables->len && !deadline_passed(shrinker.deadline); i++) {
        const TermId id = id_at(variables, i % variables->len);
        (is_float[id] ? shrink_float : shrink_integer)(&shrinker, id,
                                                       graph_type(lowered->graph, id).bits);
    }
    shrinker.deadline = deadline_in(SHRINK_SECONDS);
    shrink_objects(&shrinker, lowered);
}
