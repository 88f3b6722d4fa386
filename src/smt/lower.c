// Under UNDEF_ANY_SET each of the target's reads of a lane is a variable of its own, and each of
// the source's is a choice among those. That is exact: a larger set only helps the source.
#include "smt/lower.h"

static GArray *reads_of(const Lowered *lowered, TermId input, uint32_t lane) {
    gpointer key = GSIZE_TO_POINTER((size_t)input * MAX_LANES + lane);
    GArray *reads = g_hash_table_lookup(lowered->reads_of_lane, key);
    if (!reads) {
        reads = g_array_new(FALSE, FALSE, sizeof(InputRead));
        g_hash_table_insert(lowered->reads_of_lane, key, reads);
    }
    return reads;
}

static void add_read(Lowered *lowered, TermId input, uint32_t lane, bool has_undef_bit) {
    const Term *term = &lowered->claim->graph->terms[input];
    InputRead read = {input, lane, NO_TERM, NO_TERM};
    read.value = graph_variable(lowered->graph, OP_INPUT, term->type.bits,
                                term->flags | (term->type.kind == TYPE_POINTER ? FLAG_POINTER : 0));
    if (has_undef_bit)
        read.is_undef = graph_variable(lowered->graph, OP_INPUT, 1, FLAG_NOUNDEF);
    g_array_append_val(reads_of(lowered, input, lane), read);
    g_array_append_val(lowered->reads, read);
}

static TermId read_input(void *context, TermId input, uint32_t lane) {
    Lowered *lowered = context;
    Graph *graph = lowered->graph;
    const Term *term = &lowered->claim->graph->terms[input];
    const UndefInputs model =
        term->flags & (FLAG_NOUNDEF | FLAG_SYMBOL) ? UNDEF_NEVER : lowered->model;
    const bool in_source = lowered->side == SIDE_SOURCE;
    const GArray *reads = reads_of(lowered, input, lane);
    const bool rereads = model == UNDEF_ANY_SET && !in_source && reads->len > 0;
    lowered->target_rereads |= rereads;
    if (reads->len == 0 || rereads)
        add_read(lowered, input, lane, model == UNDEF_WHOLE);

    const InputRead last = g_array_index(reads, InputRead, reads->len - 1);
    if (model == UNDEF_WHOLE) {
        const TermId any =
            graph_variable(graph, OP_CHOICE, term->type.bits, in_source ? CHOICE_OURS : 0);
        return graph_select(graph, last.is_undef, any, last.value);
    }
    TermId value = last.value;
    for (guint i = 0; in_source && i + 1 < reads->len; i++)
        value = graph_select(graph, graph_variable(graph, OP_CHOICE, 1, CHOICE_OURS),
                             g_array_index(reads, InputRead, i).value, value);
    return value;
}

// The first read of a lane is one of its values in every model.
static TermId read_first(void *context, TermId input, uint32_t lane) {
    Lowered *lowered = context;
    const GArray *reads = reads_of(lowered, input, lane);
    if (reads->len == 0)
        read_input(lowered, input, lane);
    return g_array_index(reads, InputRead, 0).value;
}

// The terms under `root` that choose once for all their uses.
static GArray *frozen_terms(const Lowered *lowered, TermId root) {
    const Graph *graph = lowered->claim->graph;
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    GArray *frozen = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        if (term_chooses(&graph->terms[id]) &&
            !scalarizer_may_vary(lowered->scalarizers[SIDE_TARGET], id))
            g_array_append_val(frozen, id);
    }
    return frozen;
}

// One use cannot tell a frozen value from an undef one; two can, unless the source is partly undef
// as well. A mirrored source then leaves its frozen choices to the target, and one use will do.
static uint32_t uses_needed(Lowered *lowered, Observation observation, bool mirrors) {
    Scalarizer *target = lowered->scalarizers[SIDE_TARGET];
    if (!scalarizer_may_vary(target, observation.values[SIDE_TARGET]))
        return 1;
    g_autoptr(GArray) frozen = frozen_terms(lowered, observation.values[SIDE_SOURCE]);
    if (frozen->len == 0 || !scalarizer_may_vary(target, observation.values[SIDE_SOURCE]))
        return frozen->len == 0 ? 1 : 2;
    lowered->can_only_refute |= !mirrors;
    g_autoptr(GArray) unused = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; mirrors && i < frozen->len; i++)
        scalarize_use(target, id_at(frozen, i), unused);
    return mirrors ? 1 : 2;
}

static void lower_target(Lowered *lowered, bool mirrors) {
    const Claim *claim = lowered->claim;
    Scalarizer *scalarizer = lowered->scalarizers[SIDE_TARGET];
    g_autoptr(GArray) scalars = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (uint32_t index = 0; index < claim_observation_count(claim); index++) {
        const Observation observation = claim_observation(claim, index);
        g_assert(type_equal(graph_type(claim->graph, observation.values[SIDE_SOURCE]),
                            graph_type(claim->graph, observation.values[SIDE_TARGET])));
        for (uint32_t uses = uses_needed(lowered, observation, mirrors); uses > 0; uses--) {
            scalarize_use(scalarizer, observation.values[SIDE_TARGET], scalars);
            for (guint lane = 0; lowered->lanes->len < scalars->len; lane++) {
                const LanePair pair = {{NO_TERM, id_at(scalars, lowered->lanes->len)}, index, lane};
                g_array_append_val(lowered->lanes, pair);
            }
        }
    }
    scalarize_conditions(scalarizer, claim->target.defined, lowered->conditions[SIDE_TARGET]);
}

static GArray *source_terms(const Claim *claim) {
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_array_append_vals(roots, &claim->source.defined, 1);
    for (uint32_t i = 0; i < claim_observation_count(claim); i++)
        g_array_append_vals(roots, &(TermId){claim_observation(claim, i).values[SIDE_SOURCE]}, 1);
    return graph_order(claim->graph, &g_array_index(roots, TermId, 0), roots->len);
}

static void lower_source(Lowered *lowered, Scalarizer *scalarizer) {
    lowered->side = SIDE_SOURCE;
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < lowered->lanes->len; i++) {
        LanePair *pair = &g_array_index(lowered->lanes, LanePair, i);
        if (pair->lane == 0)
            scalarize_use(scalarizer,
                          claim_observation(lowered->claim, pair->observation).values[SIDE_SOURCE],
                          lanes);
        pair->values[SIDE_SOURCE] = id_at(lanes, i);
    }
    scalarize_conditions(scalarizer, lowered->claim->source.defined,
                         lowered->conditions[SIDE_SOURCE]);
    lowered->overflowed = scalarizer_overflowed(scalarizer) ||
                          scalarizer_overflowed(lowered->scalarizers[SIDE_TARGET]);
}

static Lowered *lower(const Claim *claim, UndefInputs model, bool mirrors) {
    Lowered *lowered = g_new(Lowered, 1);
    *lowered = (Lowered){.claim = claim,
                         .model = model,
                         .graph = graph_new(),
                         .lanes = g_array_new(FALSE, FALSE, sizeof(LanePair)),
                         .reads = g_array_new(FALSE, FALSE, sizeof(InputRead)),
                         .reads_of_lane =
                             g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                         .side = SIDE_TARGET};
    lowered->facts = g_hash_table_new(NULL, NULL);
    lowered->anchors = scalarizer_new(
        claim->graph, lowered->graph,
        (ScalarizeOptions){.read_input = read_first, .context = lowered, .is_anchor = true});
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const ScalarizeOptions options = {.inputs_may_be_undef = model != UNDEF_NEVER,
                                          .is_source = side == SIDE_SOURCE,
                                          .read_input = read_input,
                                          .context = lowered,
                                          .anchors = lowered->anchors,
                                          .deadline = &claim->deadline,
                                          .facts = lowered->facts};
        lowered->scalarizers[side] = scalarizer_new(claim->graph, lowered->graph, options);
        lowered->conditions[side] = g_array_new(FALSE, FALSE, sizeof(TermId));
    }
    lower_target(lowered, mirrors);
    if (mirrors) {
        g_autoptr(GArray) source = source_terms(claim);
        scalarizer_mirror(lowered->scalarizers[SIDE_TARGET], source);
    }
    lower_source(lowered, lowered->scalarizers[mirrors ? SIDE_TARGET : SIDE_SOURCE]);
    return lowered;
}

Lowered *lower_claim(const Claim *claim, UndefInputs model) {
    return lower(claim, model, false);
}

Lowered *lower_mirrored(const Claim *claim, UndefInputs model) {
    return lower(claim, model, true);
}

const GArray *lowered_reads_of(const Lowered *lowered, TermId input, uint32_t lane) {
    return reads_of(lowered, input, lane);
}

// Reading as the source adds no members to the set of an input.
TermId lowered_peek(const Lowered *lowered, Side side, TermId id, uint32_t lane) {
    g_assert(lowered->side == SIDE_SOURCE);
    return scalarize_first_use(lowered->scalarizers[side], id, lane);
}

void lowered_free(Lowered *lowered) {
    for (Side side = 0; side < SIDE_COUNT; side++) {
        scalarizer_free(lowered->scalarizers[side]);
        g_array_unref(lowered->conditions[side]);
    }
    scalarizer_free(lowered->anchors);
    g_hash_table_unref(lowered->facts);
    graph_free(lowered->graph);
    g_array_unref(lowered->lanes);
    g_array_unref(lowered->reads);
    g_hash_table_unref(lowered->reads_of_lane);
    g_free(lowered);
}
