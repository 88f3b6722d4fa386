#include "enum/search.h"

#include "ir/copy.h"

#include <string.h>

enum {
    POOL_TESTS = 2048,
    STOCK_POOL_TESTS = 512,
    OWN_TESTS = 32,
    OWN_LONG_TESTS = 12, // of several slots
    LONG_POOL_TESTS = 256,
    STOCK_CHUNKS = 8,
    STOCK_DEPTH = 2,
    RETRY_WANTED = 64, // how many to judge when the first candidate cannot be settled
    MAX_QUICK_RETRIES = 6,
    FIRST_SLOW_COST = 5, // from here on an exhaustive pass may take seconds
    COSTS_AHEAD = 2,
};

static const double SHARE_OF_SCOUT = 0.03;
static const double LEAST_GROWTH = 25; // of the time, from one cost to the next

typedef struct {
    const Search *search;
    Judge judge;
    GArray *tests;
    uint32_t counterexample_slots; // they stand first among the tests
    const Bank *bank;
    Bank *own_bank;
    Cube goal[MAX_ROW_CHUNKS];
    uint32_t max_cost;
    GHashTable *judged;
    bool is_sure; // whether every pass so far that should have been exhaustive was
    uint32_t earlier_memory_failures; // of the solver
    SearchResult result;
} Searcher;

Stock *stock_new(const SpaceSpec *spec, MemoryBudget *budget) {
    Stock *stock = g_new(Stock, 1);
    stock->space = space_new(spec);
    const uint32_t count = STOCK_CHUNKS * lanes_per_chunk(stock->space->kernels);
    stock->tests = tests_generate(spec, count);
    stock->pool = g_array_remove_range(tests_generate(spec, count + STOCK_POOL_TESTS), 0, count);
    stock->bank = bank_new(stock->space, stock->tests, budget);
    bank_grow(stock->bank, STOCK_DEPTH, NO_DEADLINE);
    return stock;
}

void stock_free(Stock *stock) {
    bank_free(stock->bank);
    g_array_unref(stock->tests);
    g_array_unref(stock->pool);
    space_free(stock->space);
    g_free(stock);
}

static const Test *test_at(const GArray *tests, size_t slot) {
    return &g_array_index(tests, Test, slot);
}

// The slots by which rows grow.
static uint32_t row_unit(const Space *space) {
    return MAX(lanes_per_chunk(space->kernels), space->spec.slots);
}

static uint32_t row_capacity(const Space *space) {
    return MAX_ROW_CHUNKS * lanes_per_chunk(space->kernels);
}

static uint32_t first_row_size(const Space *space) {
    const uint32_t slots = space->spec.slots;
    return slots == 1 ? MAX(OWN_TESTS, 2 * row_unit(space))
                      : CLAMP(OWN_LONG_TESTS * slots, row_unit(space),
                              MAX(row_capacity(space) / 2, row_unit(space)));
}

// Tests on which the source is defined, taking each of its results as seldom as can be.
static GArray *choose_tests(Judge *judge, uint32_t size) {
    const uint32_t slots = judge->space->spec.slots;
    const Lane *expected = judge_expected(judge);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *repeats = g_new(uint32_t, judge->pool->len);
    for (guint i = 0; i < judge->pool->len; i += slots) {
        bool is_defined = false;
        for (uint32_t slot = 0; slot < slots; slot++)
            is_defined |= !expected[i + slot].poison;
        gpointer key = GSIZE_TO_POINTER((size_t)expected[i].bits);
        repeats[i] = is_defined ? GPOINTER_TO_UINT(g_hash_table_lookup(seen, key)) : UINT32_MAX;
        if (is_defined)
            g_hash_table_insert(seen, key, GUINT_TO_POINTER(repeats[i] + 1));
    }
    GArray *tests = g_array_sized_new(FALSE, FALSE, sizeof(Test), size);
    for (uint32_t round = 0; round < size; round++)
        for (guint i = 0; i < judge->pool->len && tests->len < size; i += slots)
            if (repeats[i] == round)
                g_array_append_vals(tests, test_at(judge->pool, i), slots);
    for (guint i = 0; tests->len < size; i += slots)
        g_array_append_vals(tests, test_at(tests->len ? tests : judge->pool, i), slots);
    return tests;
}

static void set_goal(Searcher *searcher) {
    const Space *space = searcher->judge.space;
    const uint32_t lanes = lanes_per_chunk(space->kernels);
    const uint64_t mask = (uint64_t)bits_mask(space->spec.classes[searcher->search->class].bits);
    g_auto(Runner) source = runner_new(space, searcher->judge.graph, searcher->judge.source);
    Lane results[MAX_SLOTS];
    for (guint i = 0; i < searcher->tests->len; i++) {
        if (i % space->spec.slots == 0)
            runner_run(&source, test_at(searcher->tests, i), results);
        const Lane result = results[i % space->spec.slots];
        row_set(space->kernels, &searcher->goal[i / lanes].value, i % lanes,
                result.poison ? 0 : (uint64_t)result.bits);
        row_set(space->kernels, &searcher->goal[i / lanes].care, i % lanes,
                result.poison ? 0 : mask);
        // The bank drops terms that are poison on a test, even on one that does not matter.
        searcher->is_sure &= !result.poison;
    }
}

static void drop_bank(Searcher *searcher) {
    if (searcher->own_bank)
        searcher->result.candidates += searcher->own_bank->evaluated;
    g_clear_pointer(&searcher->own_bank, bank_free);
}

static void rebuild_bank(Searcher *searcher) {
    drop_bank(searcher);
    judge_complete_tests(&searcher->judge, searcher->tests);
    searcher->bank = searcher->own_bank =
        bank_new(searcher->judge.space, searcher->tests, searcher->search->budget);
    set_goal(searcher);
}

// A counterexample takes the place of the last ordinary test, or else the rows grow.
static bool add_counterexample(Searcher *searcher, const Test *test) {
    GArray *tests = searcher->tests;
    const Space *space = searcher->judge.space;
    const uint32_t slots = space->spec.slots;
    const bool is_crowded = searcher->counterexample_slots >= tests->len / 2;
    if (searcher->counterexample_slots == row_capacity(space))
        return false;
    if (is_crowded && tests->len < row_capacity(space))
        for (uint32_t i = 0; i < row_unit(space); i += slots)
            g_array_append_vals(tests, test, slots);
    g_array_set_size(tests, tests->len - slots);
    g_array_prepend_vals(tests, test, slots);
    searcher->counterexample_slots += slots;
    return true;
}

static int by_cost(gconstpointer a, gconstpointer b) {
    return (int)((const Found *)a)->cost - (int)((const Found *)b)->cost;
}

// A freeze is an instruction in IR, but nothing in machine code. Returns whether the program
// costs no more than the search thought.
static bool keep(Searcher *searcher, TermId root, uint32_t cost) {
    const Search *search = searcher->search;
    const bool is_generic = target_is_generic(search->spec->target);
    const Found found = {root, is_generic ? graph_instruction_count(search->graph, root) : cost};
    if (found.cost <= searcher->max_cost) {
        g_array_append_val(searcher->result.found, found);
        g_array_sort(searcher->result.found, by_cost);
        searcher->max_cost = MIN(searcher->max_cost, found.cost + 1);
    }
    return !is_generic || !graph_has_op(search->graph, root, OP_FREEZE);
}

static bool has_enough(const Searcher *searcher, uint32_t cost) {
    const GArray *found = searcher->result.found;
    const uint32_t wanted = searcher->search->wanted;
    guint cheaper = 0;
    guint as_cheap = 0;
    for (guint i = 0; i < found->len; i++) {
        cheaper += g_array_index(found, Found, i).cost < cost;
        as_cheap += g_array_index(found, Found, i).cost <= cost;
    }
    return as_cheap >= wanted || 2 * cheaper >= wanted;
}

typedef struct {
    bool has_new_tests;
    bool has_doubts;
} Findings;

static Findings judge_all(Searcher *searcher, const GArray *candidates, uint32_t cost) {
    Findings findings = {0};
    g_autofree Test *test = g_new(Test, searcher->search->spec->slots);
    for (guint i = 0; i < candidates->len && !has_enough(searcher, cost); i++) {
        TermId candidate = id_at(candidates, i);
        if (!g_hash_table_add(searcher->judged, GUINT_TO_POINTER(candidate))) {
            findings.has_doubts = true;
            continue;
        }
        const Ruling ruling = judge_candidate(&searcher->judge, &candidate, test);
        if (ruling == RULING_FAILS && add_counterexample(searcher, test))
            findings.has_new_tests = true;
        else if (ruling != RULING_PASSES || !keep(searcher, candidate, cost))
            findings.has_doubts = true;
    }
    return findings;
}

typedef struct {
    Pass pass;
    uint32_t cost;
    uint32_t depth;
    bool skims;
    bool scouts; // whether it gets only a little of the time
} Plan;

// Returns whether the pass ruled out all of its programs.
static bool run_pass(Searcher *searcher, Plan plan) {
    const Search *search = searcher->search;
    FindQuery query = {
        .goal = searcher->goal,
        .class = search->class,
        .cost = plan.cost,
        .most_kept = search->total_to_beat ? search->total_to_beat - 1 - plan.cost : UINT32_MAX,
        .pass = plan.pass,
        .skims = plan.skims,
        .share_limit =
            search->effort ? 1 + searcher->judge.space->other_constant_cost / 2 : MAX_DEPTH,
        .wanted = search->wanted,
        .effort = search->effort ? search->effort : UINT64_MAX,
        .threads = search->threads};
    for (uint32_t round = 0; !search->effort || round < MAX_QUICK_RETRIES; round++) {
        if (plan.cost > searcher->max_cost || has_enough(searcher, plan.cost) ||
            deadline_passed(search->deadline))
            return false;
        if (searcher->own_bank)
            bank_grow(searcher->own_bank, search->stock ? STOCK_DEPTH : plan.depth,
                      search->deadline);
        query.bank = searcher->bank;
        query.deadline = deadline_share(search->deadline, plan.scouts ? SHARE_OF_SCOUT : 1);
        g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(TermId));
        const FindReport report = find_programs(&query, search->graph, candidates);
        searcher->result.candidates += report.candidates;
        const Findings findings = judge_all(searcher, candidates, plan.cost);
        // A stock is dear to rebuild, so a quick search first looks past its false candidates.
        const bool looks_past =
            findings.has_new_tests && search->stock && query.wanted < RETRY_WANTED;
        if (!looks_past && findings.has_new_tests &&
            (!search->stock || candidates->len == query.wanted))
            rebuild_bank(searcher);
        else if (looks_past || (findings.has_doubts && query.wanted == 1))
            query.wanted = RETRY_WANTED;
        else
            return report.is_complete && candidates->len == 0;
    }
    return false;
}

// The bank stays two levels below the cost, as a sweep is far quicker than building a level.
static uint32_t depth_for(uint32_t cost) {
    return cost > 2 ? cost - 2 : cost / 2;
}

// One more level lets constants be solved at this cost, if that level is small.
static uint32_t constants_depth(const Searcher *searcher, uint32_t cost) {
    const uint32_t spent = 1 + searcher->judge.space->other_constant_cost;
    const bool is_large =
        spec_is_for_code(searcher->search->spec) &&
        (searcher->search->effort || spent > 1 || searcher->search->spec->slots > 1);
    return MAX(depth_for(cost), MIN(MAX(cost, 1) - 1, is_large ? 1U : 2U));
}

// Before a long pass, skims this cost and the next ones, so that running out of time loses less.
static void scout(Searcher *searcher, uint32_t cost) {
    static const Pass PASSES[] = {PASS_PARTS, PASS_TREES, PASS_REUSING, PASS_SHARING};
    for (uint32_t ahead = cost; ahead <= cost + COSTS_AHEAD; ahead++)
        for (size_t i = 0; i < G_N_ELEMENTS(PASSES); i++)
            run_pass(searcher,
                     (Plan){PASSES[i], ahead, depth_for(cost), PASSES[i] != PASS_PARTS, true});
}

static bool search_cost(Searcher *searcher, uint32_t cost) {
    const Search *search = searcher->search;
    const uint32_t depth = depth_for(cost);
    const bool skims = search->effort && cost > STOCK_DEPTH + 1;
    // So that instructions which cannot be inverted do not use up the effort.
    if (search->effort && spec_is_for_code(search->spec) && !skims && cost > depth + 1)
        run_pass(searcher, (Plan){PASS_TREES, cost, depth, .skims = true});
    bool is_empty = run_pass(searcher, (Plan){PASS_TREES, cost, depth, .skims = skims});
    is_empty &= run_pass(searcher, (Plan){PASS_SHARING, cost, depth, .skims = search->effort != 0});
    if (search->solves_constants)
        run_pass(searcher,
                 (Plan){PASS_CONSTANTS, cost, constants_depth(searcher, cost), .skims = false});
    return is_empty;
}

static SearchEnd end_of(const Searcher *searcher) {
    const GArray *found = searcher->result.found;
    const uint32_t least =
        found->len ? g_array_index(found, Found, 0).cost : searcher->max_cost + 1;
    if (searcher->result.ruled_out >= least)
        return END_SETTLED;
    if (searcher->search->budget->ran_out ||
        solver_memory_failures(searcher->search->solver) > searcher->earlier_memory_failures)
        return END_MEMORY;
    return deadline_passed(searcher->search->deadline) ? END_TIME : END_INCONCLUSIVE;
}

static void search_all_costs(Searcher *searcher) {
    const Search *search = searcher->search;
    double seconds = 0;
    for (uint32_t cost = search->min_cost;
         cost <= searcher->max_cost && !has_enough(searcher, cost); cost++) {
        const bool is_hopeless =
            search->leaves_hopeless && deadline_in(LEAST_GROWTH * seconds).at > search->deadline.at;
        if (!search->effort &&
            (cost == FIRST_SLOW_COST || (cost > FIRST_SLOW_COST && !is_hopeless)))
            scout(searcher, cost);
        if (is_hopeless)
            break;
        const double start = clock_now();
        searcher->is_sure &= search_cost(searcher, cost);
        seconds = clock_now() - start;
        if (searcher->is_sure)
            searcher->result.ruled_out = cost + 1;
        if (deadline_passed(search->deadline) || searcher->bank->is_partial ||
            cost == UINT8_MAX / 2)
            break;
    }
    searcher->result.end = end_of(searcher);
}

// The goal fixes one of the values that a freeze may pick. No input is poison on a test.
static bool may_choose(const Graph *graph, TermId source) {
    g_autoptr(GArray) order = graph_order(graph, &source, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (term->op != OP_FREEZE)
            continue;
        do
            term = &graph->terms[term->operands[0]];
        while (term->op == OP_BITCAST);
        if (term->op != OP_INPUT)
            return true;
    }
    return false;
}

SearchResult search_run(const Search *search) {
    const Stock *stock = search->stock;
    const uint32_t slots = search->spec->slots;
    g_autoptr(Space) own_space = stock ? NULL : space_new(search->spec);
    g_autoptr(GArray) pool =
        stock ? g_array_ref(stock->pool)
              : tests_generate(search->spec, slots > 1 ? LONG_POOL_TESTS * slots : POOL_TESTS);
    g_autoptr(GHashTable) judged = g_hash_table_new(NULL, NULL);
    Searcher searcher = {
        .search = search,
        .judge = {stock ? stock->space : own_space, pool, search->graph, search->source,
                  search->leaves, search->undef, search->solver, search->deadline, NULL},
        .bank = stock ? stock->bank : NULL,
        .max_cost = search->max_cost,
        .judged = judged,
        .is_sure = !search->spec->is_quick && !search->effort && search->min_cost == 0 &&
                   !may_choose(search->graph, search->source.result),
        .earlier_memory_failures = solver_memory_failures(search->solver),
        .result.found = g_array_new(FALSE, FALSE, sizeof(Found))};
    const Space *space = searcher.judge.space;
    g_autoptr(GArray) tests = searcher.tests =
        stock ? g_array_copy(stock->tests) : choose_tests(&searcher.judge, first_row_size(space));
    if (stock)
        set_goal(&searcher);
    else
        rebuild_bank(&searcher);
    search_all_costs(&searcher);
    drop_bank(&searcher);
    judge_clear(&searcher.judge);
    if (!search->effort) {
        GString *words = g_string_new(NULL);
        space_describe(space, search->max_cost, words);
        searcher.result.space = g_string_free(words, FALSE);
    }
    return searcher.result;
}

void search_result_clear(SearchResult *result) {
    g_clear_pointer(&result->found, g_array_unref);
    g_clear_pointer(&result->space, g_free);
}
