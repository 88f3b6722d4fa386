#include "enum/search.h"

#include "ir/copy.h"

#include <string.h>

enum {
    POOL_TESTS = 2048,
    STOCK_POOL_TESTS = 512,
    OWN_TESTS = 32,
    STOCK_CHUNKS = 8,
    STOCK_DEPTH = 2,
    RETRY_WANTED = 64, // how many to judge when the first candidate cannot be settled
    MAX_QUICK_RETRIES = 6,
    FIRST_SLOW_COST = 5, // from here on an exhaustive pass may take seconds
};

typedef struct {
    const Search *search;
    Judge judge;
    GArray *tests;
    uint32_t counterexample_count; // they stand first among the tests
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

// Tests on which the source is defined, taking each of its results as seldom as can be.
static GArray *choose_tests(const Judge *judge, uint32_t count) {
    g_auto(Runner) source = runner_new(judge->space, judge->graph, judge->source);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *repeats = g_new(uint32_t, judge->pool->len);
    for (guint i = 0; i < judge->pool->len; i++) {
        const Lane result = runner_run(&source, &g_array_index(judge->pool, Test, i));
        gpointer key = GSIZE_TO_POINTER((size_t)result.bits);
        repeats[i] = result.poison ? UINT32_MAX : GPOINTER_TO_UINT(g_hash_table_lookup(seen, key));
        if (!result.poison)
            g_hash_table_insert(seen, key, GUINT_TO_POINTER(repeats[i] + 1));
    }
    GArray *tests = g_array_new(FALSE, FALSE, sizeof(Test));
    for (uint32_t round = 0; round < count; round++)
        for (guint i = 0; i < judge->pool->len && tests->len < count; i++)
            if (repeats[i] == round)
                g_array_append_vals(tests, &g_array_index(judge->pool, Test, i), 1);
    for (guint i = 0; tests->len < count; i++) {
        const Test again = g_array_index(tests->len ? tests : judge->pool, Test, i);
        g_array_append_val(tests, again);
    }
    return tests;
}

static void set_goal(Searcher *searcher) {
    const Space *space = searcher->judge.space;
    const uint32_t lanes = lanes_per_chunk(space->kernels);
    const uint64_t mask = (uint64_t)bits_mask(space->spec.class_bits[searcher->search->class]);
    g_auto(Runner) source = runner_new(space, searcher->judge.graph, searcher->judge.source);
    for (guint i = 0; i < searcher->tests->len; i++) {
        const Lane result = runner_run(&source, &g_array_index(searcher->tests, Test, i));
        row_set(space->kernels, &searcher->goal[i / lanes].value, i % lanes, (uint64_t)result.bits);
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
    searcher->bank = searcher->own_bank =
        bank_new(searcher->judge.space, searcher->tests, searcher->search->budget);
    set_goal(searcher);
}

// A counterexample takes the place of the last ordinary test, or else the rows grow.
static bool add_counterexample(Searcher *searcher, const Test *test) {
    GArray *tests = searcher->tests;
    const uint32_t lanes = lanes_per_chunk(searcher->judge.space->kernels);
    const bool is_crowded = searcher->counterexample_count >= tests->len / 2;
    if (searcher->counterexample_count == MAX_ROW_CHUNKS * lanes)
        return false;
    if (is_crowded && tests->len < MAX_ROW_CHUNKS * lanes)
        for (uint32_t i = 0; i < lanes; i++)
            g_array_append_vals(tests, test, 1);
    g_array_set_size(tests, tests->len - 1);
    g_array_prepend_vals(tests, test, 1);
    searcher->counterexample_count++;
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
    for (guint i = 0; i < candidates->len && !has_enough(searcher, cost); i++) {
        TermId candidate = id_at(candidates, i);
        if (!g_hash_table_add(searcher->judged, GUINT_TO_POINTER(candidate))) {
            findings.has_doubts = true;
            continue;
        }
        Test test;
        const Ruling ruling = judge_candidate(&searcher->judge, &candidate, &test);
        if (ruling == RULING_FAILS && add_counterexample(searcher, &test))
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
} Plan;

// Returns whether the pass ruled out all of its programs.
static bool run_pass(Searcher *searcher, Plan plan) {
    const Search *search = searcher->search;
    FindQuery query = {.goal = searcher->goal,
                       .class = search->class,
                       .cost = plan.cost,
                       .pass = plan.pass,
                       .skims = plan.skims,
                       .share_limit = search->effort
                                          ? 1 + searcher->judge.space->other_constant_cost / 2
                                          : MAX_DEPTH,
                       .wanted = search->wanted,
                       .effort = search->effort ? search->effort : UINT64_MAX,
                       .threads = search->threads,
                       .deadline = search->deadline};
    for (uint32_t round = 0; !search->effort || round < MAX_QUICK_RETRIES; round++) {
        if (plan.cost > searcher->max_cost || has_enough(searcher, plan.cost) ||
            deadline_passed(search->deadline))
            return false;
        if (searcher->own_bank)
            bank_grow(searcher->own_bank, search->stock ? STOCK_DEPTH : plan.depth,
                      search->deadline);
        query.bank = searcher->bank;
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

static bool search_cost(Searcher *searcher, uint32_t cost) {
    const Search *search = searcher->search;
    const uint32_t depth = depth_for(cost);
    const bool skims = search->effort && cost > STOCK_DEPTH + 1;
    // Before a long pass, skim this cost and the next, so that running out of time loses less.
    for (uint32_t ahead = 0; ahead < 2 && !search->effort && cost >= FIRST_SLOW_COST; ahead++) {
        run_pass(searcher, (Plan){PASS_TREES, cost + ahead, depth, true});
        run_pass(searcher, (Plan){PASS_SHARING, cost + ahead, depth, true});
    }
    bool is_empty = run_pass(searcher, (Plan){PASS_TREES, cost, depth, skims});
    is_empty &= run_pass(searcher, (Plan){PASS_SHARING, cost, depth, search->effort != 0});
    if (search->solves_constants)
        run_pass(searcher,
                 (Plan){PASS_CONSTANTS, cost, MAX(depth, MIN(MAX(cost, 1) - 1, 2)), false});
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
    for (uint32_t cost = 0; cost <= searcher->max_cost && !has_enough(searcher, cost); cost++) {
        searcher->is_sure &= search_cost(searcher, cost);
        if (searcher->is_sure)
            searcher->result.ruled_out = cost + 1;
        if (deadline_passed(search->deadline) || searcher->bank->is_partial ||
            cost == UINT8_MAX / 2)
            break;
    }
    searcher->result.end = end_of(searcher);
}

SearchResult search_run(const Search *search) {
    const Stock *stock = search->stock;
    g_autoptr(Space) own_space = stock ? NULL : space_new(search->spec);
    g_autoptr(GArray) pool =
        stock ? g_array_ref(stock->pool) : tests_generate(search->spec, POOL_TESTS);
    g_autoptr(GHashTable) judged = g_hash_table_new(NULL, NULL);
    const Judge judge = {stock ? stock->space : own_space,
                         pool,
                         search->graph,
                         search->source,
                         search->undef,
                         search->solver,
                         search->deadline};
    const uint32_t lanes = lanes_per_chunk(judge.space->kernels);
    g_autoptr(GArray) tests =
        stock ? g_array_copy(stock->tests) : choose_tests(&judge, MAX(OWN_TESTS, 2 * lanes));
    Searcher searcher = {.search = search,
                         .judge = judge,
                         .tests = tests,
                         .bank = stock ? stock->bank : NULL,
                         .max_cost = search->max_cost,
                         .judged = judged,
                         // The goal fixes one of the values that a freeze may pick.
                         .is_sure = !search->spec->is_quick &&
                                    !graph_has_op(search->graph, search->source.result, OP_FREEZE),
                         .earlier_memory_failures = solver_memory_failures(search->solver),
                         .result.found = g_array_new(FALSE, FALSE, sizeof(Found))};
    if (stock)
        set_goal(&searcher);
    else
        rebuild_bank(&searcher);
    search_all_costs(&searcher);
    drop_bank(&searcher);
    GString *words = g_string_new(NULL);
    space_describe(judge.space, words);
    searcher.result.space = g_string_free(words, FALSE);
    return searcher.result;
}

void search_result_clear(SearchResult *result) {
    g_clear_pointer(&result->found, g_array_unref);
    g_clear_pointer(&result->space, g_free);
}
