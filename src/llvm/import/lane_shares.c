// A lane of the source belongs to the lane of the target that changes with it, when what it alone
// is made of in a trip is changed.
#include "llvm/import/lane_shares.h"

#include "base/random.h"
#include "ir/scalarize.h"

enum { SEED = 7, TRIES = 4, NO_LANE = UINT32_MAX, SEVERAL_LANES = UINT32_MAX - 1 };

// The next values of two phis, lane by lane.
typedef struct {
    const Graph *excerpt;
    Graph *graph;
    GArray *lanes[SIDE_COUNT];
    GArray *order;   // of the target's terms
    uint32_t *users; // by id, the lane of the source that an input is in
    Lane *values;
    Random random;
} Trial;

static TermId read_input(void *context, TermId input, uint32_t lane) {
    const Trial *trial = context;
    (void)lane;
    return graph_variable(trial->graph, OP_INPUT, graph_type(trial->excerpt, input).bits, 0);
}

static void find_users(Trial *trial) {
    for (TermId id = 0; id < trial->graph->count; id++)
        trial->users[id] = NO_LANE;
    for (guint lane = 0; lane < trial->lanes[SIDE_SOURCE]->len; lane++)
        trial->users[id_at(trial->lanes[SIDE_SOURCE], lane)] = lane;
    for (TermId id = trial->graph->count; id-- > 0;) {
        const Term *term = &trial->graph->terms[id];
        for (uint8_t i = 0; i < term->arity && trial->users[id] != NO_LANE; i++) {
            uint32_t *user = &trial->users[term->operands[i]];
            *user =
                *user == NO_LANE || *user == trial->users[id] ? trial->users[id] : SEVERAL_LANES;
        }
    }
}

// With NO_LANE, all of them. They are small, so that little overflows.
static void draw_inputs(Trial *trial, uint32_t lane) {
    for (TermId id = 0; id < trial->graph->count; id++)
        if (trial->graph->terms[id].op == OP_INPUT && (lane == NO_LANE || trial->users[id] == lane))
            trial->values[id].bits = (1 + random_below(&trial->random, 100)) &
                                     bits_mask(graph_type(trial->graph, id).bits);
    eval_terms(trial->graph, trial->order, trial->values);
}

static uint32_t lane_changed_by(Trial *trial, uint32_t lane) {
    const GArray *lanes = trial->lanes[SIDE_TARGET];
    uint32_t changed = NO_LANE;
    for (uint32_t i = 0; i < TRIES && changed == NO_LANE; i++) {
        Bits before[MAX_LANES];
        for (guint k = 0; k < lanes->len; k++)
            before[k] = trial->values[id_at(lanes, k)].bits;
        draw_inputs(trial, lane);
        for (guint k = 0; k < lanes->len; k++)
            if (before[k] != trial->values[id_at(lanes, k)].bits)
                changed = changed == NO_LANE ? k : SEVERAL_LANES;
    }
    return changed;
}

static void add_shares(const Pair *excerpt, uint32_t partner, GArray *shares) {
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(GArray) theirs = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_autoptr(GArray) ours = g_array_new(FALSE, FALSE, sizeof(TermId));
    Trial trial = {excerpt->graph, graph, {theirs, ours}, .random = {SEED}};
    g_autoptr(Scalarizer) scalarizer = scalarizer_new(
        excerpt->graph, graph, (ScalarizeOptions){.read_input = read_input, .context = &trial});
    for (Side side = 0; side < SIDE_COUNT; side++)
        scalarize_use(scalarizer, g_array_index(excerpt->observations, Observation, 0).values[side],
                      trial.lanes[side]);
    g_autoptr(GArray) order = trial.order =
        graph_order(graph, &g_array_index(ours, TermId, 0), ours->len);
    g_autofree uint32_t *users = trial.users = g_new(uint32_t, graph->count);
    g_autofree Lane *values = trial.values = g_new0(Lane, graph->count);
    find_users(&trial);
    draw_inputs(&trial, NO_LANE);
    for (uint32_t from = 0; from < theirs->len; from++) {
        const LaneShare share = {partner, from, lane_changed_by(&trial, from)};
        if (share.to < ours->len)
            g_array_append_val(shares, share);
    }
}

GArray *guess_lane_shares(Importer *importer, const Cut *source, const Carried *own) {
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(LaneShare));
    g_autoptr(GArray) premises = g_array_new(FALSE, FALSE, sizeof(Premise));
    g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
    const Type type = graph_type(importer->graph, own->next);
    for (guint i = 0;
         i < source->carried->len && type.lanes > 0 && type.kind == TYPE_INT && source->end; i++) {
        const TermId next = g_array_index(source->carried, Carried, i).next;
        const Type other = graph_type(importer->graph, next);
        if (other.lanes == 0 || !type_equal(type_lane(other), type_lane(type)))
            continue;
        const Conjecture both = {{next, own->next}, false, premises, settled};
        g_autoptr(Pair) excerpt = excerpt_pair(&importer->interface->pairing->lemmas.excerpts,
                                               &both, (Depth){.own = UINT8_MAX});
        if (excerpt)
            add_shares(excerpt, i, shares);
    }
    return shares;
}
