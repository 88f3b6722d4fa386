// Under UNDEF_ANY_SET each of the target's reads of a lane is a variable of its own, and each of
// the source's is a choice among those. That is exact: a larger set only helps the source.
#include "smt/lower.h"

#include "ir/scalarize.h"

typedef struct {
    const Graph *from;
    Lowered *lowered;
    UndefInputs model;
    GHashTable *reads_of_lane; // (input, lane) to an array of InputRead
    bool in_source;
} Reader;

static GArray *reads_of(Reader *reader, TermId input, uint32_t lane) {
    gpointer key = GSIZE_TO_POINTER((size_t)input * MAX_LANES + lane);
    GArray *reads = g_hash_table_lookup(reader->reads_of_lane, key);
    if (!reads) {
        reads = g_array_new(FALSE, FALSE, sizeof(InputRead));
        g_hash_table_insert(reader->reads_of_lane, key, reads);
    }
    return reads;
}

static void add_read(Reader *reader, TermId input, uint32_t lane, bool has_undef_bit) {
    Graph *graph = reader->lowered->graph;
    const Term *term = &reader->from->terms[input];
    InputRead read = {input, lane, NO_TERM, NO_TERM};
    read.value = graph_input(graph, type_lane(term->type), graph->count, term->flags);
    if (has_undef_bit)
        read.is_undef = graph_input(graph, TYPE_BOOL, graph->count, FLAG_NOUNDEF);
    g_array_append_val(reads_of(reader, input, lane), read);
    g_array_append_val(reader->lowered->reads, read);
}

static TermId read_input(void *context, TermId input, uint32_t lane) {
    Reader *reader = context;
    Graph *graph = reader->lowered->graph;
    const bool varies = !(reader->from->terms[input].flags & (FLAG_NOUNDEF | FLAG_SYMBOL));
    const UndefInputs model = varies ? reader->model : UNDEF_NEVER;
    const GArray *reads = reads_of(reader, input, lane);
    const bool rereads = model == UNDEF_ANY_SET && !reader->in_source && reads->len > 0;
    reader->lowered->target_rereads |= rereads;
    if (reads->len == 0 || rereads)
        add_read(reader, input, lane, model == UNDEF_WHOLE);

    const InputRead last = g_array_index(reads, InputRead, reads->len - 1);
    if (model == UNDEF_WHOLE) {
        const TermId any =
            graph_choice(graph, graph_type(graph, last.value), reader->in_source ? CHOICE_OURS : 0);
        return graph_select(graph, last.is_undef, any, last.value);
    }
    TermId value = last.value;
    for (guint i = 0; reader->in_source && i + 1 < reads->len; i++)
        value = graph_select(graph, graph_choice(graph, TYPE_BOOL, CHOICE_OURS),
                             g_array_index(reads, InputRead, i).value, value);
    return value;
}

static LoweredSide lower_side(Reader *reader, const Claim *claim) {
    Lowered *lowered = reader->lowered;
    const Program program = reader->in_source ? claim->source : claim->target;
    const ScalarizeOptions options = {reader->model != UNDEF_NEVER,
                                      reader->in_source ? CHOICE_OURS : 0, read_input, reader};
    g_autoptr(Scalarizer) scalarizer = scalarizer_new(claim->graph, lowered->graph, options);
    // One use of the result cannot tell a frozen value from an undef one.
    if (!reader->in_source)
        lowered->reads_twice = scalarizer_may_vary(scalarizer, program.result) &&
                               graph_has_op(claim->graph, claim->source.result, OP_FREEZE);
    else
        lowered->can_only_refute =
            lowered->reads_twice && scalarizer_may_vary(scalarizer, program.result);
    const LoweredSide side = {g_array_new(FALSE, FALSE, sizeof(TermId)),
                              g_array_new(FALSE, FALSE, sizeof(TermId))};
    scalarize_use(scalarizer, program.result, side.lanes);
    if (lowered->reads_twice)
        scalarize_use(scalarizer, program.result, side.lanes);
    scalarize_conditions(scalarizer, program.defined, side.conditions);
    lowered->overflowed |= scalarizer_overflowed(scalarizer);
    return side;
}

Lowered *lower_claim(const Claim *claim, UndefInputs model) {
    Lowered *lowered = g_new0(Lowered, 1);
    lowered->graph = graph_new();
    lowered->reads = g_array_new(FALSE, FALSE, sizeof(InputRead));
    g_autoptr(GHashTable) reads_of_lane =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Reader reader = {claim->graph, lowered, model, reads_of_lane, false};
    lowered->target = lower_side(&reader, claim);
    reader.in_source = true;
    lowered->source = lower_side(&reader, claim);
    return lowered;
}

void lowered_free(Lowered *lowered) {
    graph_free(lowered->graph);
    g_array_unref(lowered->source.lanes);
    g_array_unref(lowered->source.conditions);
    g_array_unref(lowered->target.lanes);
    g_array_unref(lowered->target.conditions);
    g_array_unref(lowered->reads);
    g_free(lowered);
}
