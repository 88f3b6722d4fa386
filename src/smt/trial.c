#include "smt/trial.h"

enum { SEED = 1987, SMALL_TRIES = 16, PAGE = 0x1000, OBJECT_START_AND_SIZE = 0x10000 };

GArray *choices_among(const Graph *graph, const GArray *order) {
    GArray *choices = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < order->len; i++)
        if (term_is_our_choice(&graph->terms[id_at(order, i)]))
            g_array_append_vals(choices, &g_array_index(order, TermId, i), 1);
    return choices;
}

bool choices_are_few(const Graph *graph, const GArray *choices) {
    for (guint i = 0; i < choices->len; i++)
        if (graph_type(graph, id_at(choices, i)).bits > 1)
            return false;
    return choices->len <= MAX_ENUMERATED_CHOICES;
}

// Inputs drawn at random are never in bounds, so these put all pointers in one great object.
static Bits usual_value(const Term *term, Random *random) {
    if (term->flags & FLAG_EVENT)
        return term->type.bits > 1 ? OBJECT_START_AND_SIZE : 0;
    const Bits address = OBJECT_START_AND_SIZE + PAGE * random_below(random, 2) +
                         (random_below(random, 4) ? 0 : 1U << random_below(random, 8));
    return (Bits)1 << term->type.bits / 2 | address;
}

// Small values first, and poison last, as they make the counterexamples that are easiest to read.
static void draw(const Graph *graph, const GArray *leaves, Random *random, uint32_t attempt,
                 uint32_t tries, Lane *values) {
    for (guint i = 0; i < leaves->len; i++) {
        const Term *term = &graph->terms[id_at(leaves, i)];
        if (term->op == OP_CONST)
            continue;
        const uint32_t kind = random_below(random, 8);
        const Bits nudge = (Bits)random_below(random, 3) - 1;
        Bits bits = nudge;
        if (attempt >= SMALL_TRIES)
            bits = kind < 4 ? values[id_at(leaves, random_below(random, leaves->len))].bits +
                                  (kind < 2 ? 0 : nudge)
                            : bits_random(random, term->type.bits);
        if (term->flags & (FLAG_EVENT | FLAG_POINTER) && attempt % 4 != 3)
            bits = usual_value(term, random);
        const bool poison = term->op == OP_INPUT && !(term->flags & (FLAG_NOUNDEF | FLAG_SYMBOL)) &&
                            attempt >= tries / 2 && attempt % 2 && random_below(random, 4) == 0;
        values[id_at(leaves, i)] = (Lane){poison ? 0 : bits & bits_mask(term->type.bits), poison};
    }
}

bool trial_can_hold(const Graph *graph, const GArray *order, const GArray *choices, Lane *values) {
    for (uint32_t way = 1U << choices->len; way-- > 0;) {
        for (guint i = 0; i < choices->len; i++)
            values[id_at(choices, i)] = (Lane){way >> i & 1, false};
        eval_terms(graph, order, values);
        if (lane_is_true(values[id_at(order, order->len - 1)]))
            return true;
    }
    return false;
}

bool trial_finds_witness(const Graph *graph, const GArray *order, const GArray *choices,
                         uint32_t tries, Deadline deadline, Lane *witness) {
    if (!choices_are_few(graph, choices))
        return false;
    g_autoptr(GArray) leaves = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        witness[id] = (Lane){term->op == OP_CONST ? term->imm : 0, false};
        if (term_is_their_variable(term) || (term->op == OP_CONST && term->type.bits > 1))
            g_array_append_val(leaves, id);
    }
    Random random = {SEED};
    for (uint32_t attempt = 0; attempt < tries && !deadline_passed(deadline); attempt++) {
        draw(graph, leaves, &random, attempt, tries, witness);
        if (!trial_can_hold(graph, order, choices, witness))
            return true;
    }
    return false;
}
