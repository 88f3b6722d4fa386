#include "synth/answers.h"

#include "base/random.h"
#include "ir/copy.h"
#include "ir/define.h"
#include "ir/eval.h"
#include "smt/refine.h"

#include <string.h>

enum { SEED = 16, TESTS = 128, MAX_PERMUTED = 6, POISON = UINT16_MAX };

typedef struct {
    Graph *graph;
    TermId source;
    TermId variables[MAX_INPUTS];
    uint8_t places[MAX_INPUTS];
    uint32_t max_cost; // of the searches that it answers
    GArray *found;
} Solved;

// ---- Fingerprints

// The widths of the variables, and then the results.
typedef struct {
    uint16_t values[MAX_INPUTS + TESTS];
} Outputs;

typedef struct {
    const Graph *graph;
    const GArray *order;
    Lane *lanes;
    uint8_t tests[TESTS][MAX_INPUTS];
    Fingerprint trial;
    Fingerprint best;
    Outputs least;
} Ordering;

// Values at or beside a constant of the space, or another value of the test, tell compares apart.
static void draw_tests(const SpaceSpec *spec, Ordering *ordering) {
    Random random = {SEED};
    for (uint32_t test = 0; test < TESTS; test++) {
        uint8_t *row = ordering->tests[test];
        for (uint32_t i = 0; i < MAX_INPUTS; i++) {
            const uint64_t choices[] = {
                spec->constants[random_below(&random, MAX(spec->constant_count, 1))],
                i ? row[random_below(&random, i)] : 0, random_below(&random, UINT8_MAX)};
            row[i] = (uint8_t)(choices[random_below(&random, G_N_ELEMENTS(choices))] +
                               (random_below(&random, 4) == 0));
        }
    }
}

static uint16_t output_at(const Ordering *ordering, uint32_t place) {
    const Fingerprint *trial = &ordering->trial;
    if (place < MAX_INPUTS)
        return place < trial->variable_count
                   ? graph_type(ordering->graph, trial->variables[place]).bits
                   : 0;
    for (uint32_t i = 0; i < trial->variable_count; i++)
        ordering->lanes[trial->variables[i]].bits =
            ordering->tests[place - MAX_INPUTS][i] &
            bits_mask(graph_type(ordering->graph, trial->variables[i]).bits);
    eval_terms(ordering->graph, ordering->order, ordering->lanes);
    const Lane result = ordering->lanes[id_at(ordering->order, ordering->order->len - 1)];
    return result.poison ? POISON : (uint16_t)result.bits;
}

static void keep_if_least(Ordering *ordering) {
    bool is_less = false;
    for (uint32_t place = 0; place < MAX_INPUTS + TESTS; place++) {
        const uint16_t output = output_at(ordering, place);
        if (!is_less && output > ordering->least.values[place])
            return;
        is_less |= output < ordering->least.values[place];
        ordering->least.values[place] = output;
    }
    if (is_less)
        ordering->best = ordering->trial;
}

static void try_orders(Ordering *ordering, uint32_t first) {
    Fingerprint *trial = &ordering->trial;
    if (first == trial->variable_count || trial->variable_count > MAX_PERMUTED) {
        keep_if_least(ordering);
        return;
    }
    for (uint32_t i = first; i < trial->variable_count; i++) {
        const Fingerprint before = *trial;
        trial->variables[first] = before.variables[i];
        trial->variables[i] = before.variables[first];
        trial->places[first] = before.places[i];
        trial->places[i] = before.places[first];
        try_orders(ordering, first + 1);
        *trial = before;
    }
}

static GBytes *key_of(const Search *search, const Outputs *outputs) {
    const SpaceSpec *spec = search->spec;
    const uint32_t space[] = {spec->register_type.bits,
                              spec->register_type.lanes,
                              spec->spans_class,
                              spec->scalars_vary,
                              spec->reach,
                              spec->arm_class,
                              spec->classes[search->class].bits,
                              search->solves_constants};
    GByteArray *key = g_byte_array_new();
    g_byte_array_append(key, (const guint8 *)outputs, sizeof *outputs);
    g_byte_array_append(key, (const guint8 *)space, sizeof space);
    g_byte_array_append(key, (const guint8 *)&spec->ops, sizeof spec->ops);
    g_byte_array_append(key, (const guint8 *)spec->constants,
                        spec->constant_count * (guint)sizeof *spec->constants);
    return g_byte_array_free_to_bytes(key);
}

Fingerprint fingerprint_of(const Search *search) {
    Graph *graph = search->graph;
    const TermId root = define_all(graph, search->source.result);
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    g_autofree Lane *lanes = g_new0(Lane, graph->count);
    Ordering ordering = {.graph = graph, .order = order, .lanes = lanes};
    g_autoptr(GArray) terms = graph_order(graph, &search->source.result, 1);
    for (guint i = 0; i < terms->len; i++)
        if (graph->terms[id_at(terms, i)].op == OP_INPUT)
            ordering.trial.variables[ordering.trial.variable_count++] = id_at(terms, i);
    for (uint32_t i = 0; i < ordering.trial.variable_count; i++)
        ordering.trial.places[i] = (uint8_t)i;
    memset(&ordering.least, 0xFF, sizeof ordering.least);
    draw_tests(search->spec, &ordering);
    try_orders(&ordering, 0);
    ordering.best.key = key_of(search, &ordering.least);
    return ordering.best;
}

// ---- Answers

static void answer_free(gpointer data) {
    Solved *answer = data;
    graph_free(answer->graph);
    g_array_unref(answer->found);
    g_free(answer);
}

GPtrArray *answers_new(void) {
    return g_ptr_array_new_with_free_func(answer_free);
}

static GArray *copy_found(Copier *copier, const GArray *found, uint32_t max_cost) {
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(Found));
    for (guint i = 0; i < found->len; i++) {
        Found one = g_array_index(found, Found, i);
        if (one.cost > max_cost)
            continue;
        one.root = copier_copy(copier, one.root);
        g_array_append_val(copies, one);
    }
    return copies;
}

// A search looks no further than one past the least cost that it finds.
static Solved *answer_new(const Fingerprint *fingerprint, const Search *search,
                          const GArray *found) {
    Solved *answer = g_new0(Solved, 1);
    answer->graph = graph_new();
    g_autoptr(Copier) copier = copier_new(search->graph, answer->graph);
    answer->source = copier_copy(copier, search->source.result);
    for (uint32_t i = 0; i < fingerprint->variable_count; i++)
        answer->variables[i] = copier_copy(copier, fingerprint->variables[i]);
    memcpy(answer->places, fingerprint->places, sizeof answer->places);
    answer->found = copy_found(copier, found, search->max_cost);
    const bool is_final =
        found->len >= search->wanted ||
        (found->len > 0 && g_array_index(found, Found, 0).cost < search->max_cost);
    answer->max_cost = is_final ? UINT32_MAX : search->max_cost;
    return answer;
}

// NULL unless the answer's source is proved to refine the search's.
static GArray *take_answer(const Solved *answer, const Fingerprint *fingerprint,
                           const Search *search, Solver *solver) {
    g_autoptr(Copier) copier = copier_new(answer->graph, search->graph);
    for (uint32_t i = 0; i < fingerprint->variable_count; i++)
        copier_bind(copier, answer->variables[i], fingerprint->variables[i]);
    const Claim claim = {.graph = search->graph,
                         .source = search->source,
                         .target =
                             program_total(search->graph, copier_copy(copier, answer->source)),
                         .undef = search->undef,
                         .deadline = search->deadline};
    g_auto(Proof) proof = refine_prove(solver, &claim);
    return proof.verdict == VERDICT_PROVED ? copy_found(copier, answer->found, search->max_cost)
                                           : NULL;
}

SearchResult answers_search(GPtrArray *answers, const Fingerprint *fingerprint,
                            const Search *search, Solver *solver) {
    // An undef of the source may be any value, which no test shows.
    if (graph_has_op(search->graph, search->source.result, OP_UNDEF))
        return search_run(search);
    for (guint i = 0; i < answers->len; i++) {
        const Solved *answer = answers->pdata[i];
        if (answer->max_cost < search->max_cost ||
            memcmp(answer->places, fingerprint->places, sizeof answer->places) != 0)
            continue;
        GArray *found = take_answer(answer, fingerprint, search, solver);
        if (found)
            return (SearchResult){.found = found, .end = END_INCONCLUSIVE};
    }
    const SearchResult result = search_run(search);
    if (result.end != END_TIME && result.end != END_MEMORY)
        g_ptr_array_add(answers, answer_new(fingerprint, search, result.found));
    return result;
}

static uint32_t least_cost(const GArray *found) {
    return found->len > 0 ? g_array_index(found, Found, 0).cost : UINT32_MAX;
}

void answers_add_cheaper(const GPtrArray *answers, const Fingerprint *fingerprint,
                         const Search *search, Solver *solver, GArray *found) {
    g_autoptr(GArray) best = NULL;
    for (guint i = 0; i < answers->len; i++) {
        const Solved *answer = answers->pdata[i];
        const uint32_t cost = least_cost(answer->found);
        GArray *taken = cost <= search->max_cost && cost < least_cost(best ? best : found)
                            ? take_answer(answer, fingerprint, search, solver)
                            : NULL;
        if (!taken)
            continue;
        g_clear_pointer(&best, g_array_unref);
        best = taken;
    }
    if (best)
        g_array_prepend_vals(found, best->data, MIN(best->len, search->wanted));
}
