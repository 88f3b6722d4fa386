// Candidates are found by running both sides on a few inputs, and then proved.
#include "audit/lifting.h"

#include "ir/copy.h"
#include "ir/scalarize.h"

enum { FEWEST_TESTS = 3, SAMPLES = 24, MOST_CANDIDATES = 1024 };

typedef struct {
    TermId mask;
    uint32_t lane;
    uint32_t samples; // a bit for its value in each
} Candidate;

// From so few values, lanes are often equal and often of either sign.
static Bits sample_value(void *sample, TermId input, uint32_t lane) {
    Random random = {(uint64_t)GPOINTER_TO_UINT(sample) << 48 | (uint64_t)lane << 32 | input};
    return (Bits)random_below(&random, 3) - 1;
}

static void add_lanes(GArray *candidates, const Graph *graph, TermId mask) {
    const guint first = candidates->len;
    for (uint32_t lane = 0; lane < type_lane_count(graph_type(graph, mask)); lane++)
        g_array_append_vals(candidates, &(Candidate){mask, lane, 0}, 1);
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        g_autoptr(GArray) lanes =
            scalarize_under(graph, mask, sample_value, GUINT_TO_POINTER(sample));
        for (guint lane = 0; lane < lanes->len; lane++)
            g_array_index(candidates, Candidate, first + lane).samples |=
                (uint32_t)g_array_index(lanes, Lane, lane).bits << sample;
    }
}

static GArray *list_candidates(const Lifting *lifting) {
    const Pair *pair = lifting->source.pair;
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (TermId id = 0; id < lifting->source_end && candidates->len < MOST_CANDIDATES; id++) {
        const Term term = graph_term(pair->graph, id);
        if (term.op == OP_ANCHOR && term.type.bits == 1 && term.type.lanes > 0)
            add_lanes(candidates, pair->graph, term.operands[0]);
        else if (term.op == OP_INPUT && term.type.bits == 1 && term.type.lanes > 0)
            add_lanes(candidates, pair->graph, id);
    }
    return candidates;
}

static bool are_equal(Graph *graph, TermId a, TermId b, Solver *solver, Deadline deadline) {
    const TermId truth = graph_const(graph, TYPE_BOOL, 1);
    const Claim claim = {graph,       {truth, truth}, {graph_binary(graph, OP_EQ, a, b), truth},
                         UNDEF_NEVER, deadline,       NULL,
                         false};
    g_auto(Proof) proof = refine_prove(solver, &claim);
    return proof.verdict == VERDICT_PROVED;
}

// NO_TERM if no candidate is the test, or its negation.
static TermId restated(Graph *graph, TermId test, const GArray *candidates, Solver *solver,
                       Deadline deadline) {
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(Candidate));
    add_lanes(own, graph, test);
    const uint32_t samples = g_array_index(own, Candidate, 0).samples;
    for (guint i = 0; i < candidates->len && !deadline_passed(deadline); i++) {
        const Candidate candidate = g_array_index(candidates, Candidate, i);
        if (candidate.samples != samples && (candidate.samples ^ samples) != bits_mask(SAMPLES))
            continue;
        const TermId lane = graph_extract(graph, candidate.mask, candidate.lane);
        const TermId guess =
            candidate.samples == samples
                ? lane
                : graph_binary(graph, OP_XOR, lane, graph_const(graph, TYPE_BOOL, 1));
        if (are_equal(graph, test, guess, solver, deadline))
            return guess;
    }
    return NO_TERM;
}

void lifting_restate_branches(const Lifting *lifting, Solver *solver, Deadline deadline) {
    Pair *pair = lifting->source.pair;
    const GArray *tests = lifting->lifted.tests;
    if (pair->unsupported || tests->len < FEWEST_TESTS)
        return;
    g_autoptr(GArray) candidates = list_candidates(lifting);
    g_autoptr(Copier) copier = copier_new(pair->graph, pair->graph);
    for (TermId id = 0; id < lifting->source_end; id++)
        copier_bind(copier, id, id);
    for (guint i = 0; i < tests->len && candidates->len > 0; i++)
        if (copier->copies[id_at(tests, i)] == NO_TERM)
            copier_bind(copier, id_at(tests, i),
                        restated(pair->graph, id_at(tests, i), candidates, solver, deadline));
    pair->defined[SIDE_TARGET] = copier_copy(copier, pair->defined[SIDE_TARGET]);
    for (guint i = 0; i < pair->observations->len; i++) {
        TermId *seen = &g_array_index(pair->observations, Observation, i).values[SIDE_TARGET];
        *seen = copier_copy(copier, *seen);
    }
}
