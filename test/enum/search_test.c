#include "enum/search.h"
#include "ir/copy.h"
#include "support/support.h"

typedef struct {
    const char *ops;
    uint32_t max_cost;
    uint32_t threads;
    size_t memory;
    Solver *solver;
} Limits;

static SearchResult search_for(Graph *graph, TermId source, Limits limits) {
    SpaceOptions options = {.target = target_named("generic", NULL), .simd = simd_best()};
    cr_assert(!limits.ops || op_set_parse(limits.ops, &options.ops, NULL));
    SpaceSpec spec;
    ClassId class = 0;
    cr_assert_null(space_spec_for(&spec, &class, graph, source, &options));
    g_autoptr(Solver) own = limits.solver ? NULL : solver_new();
    MemoryBudget budget = {.available = limits.memory ? limits.memory : (size_t)1 << 30};
    const size_t memory = budget.available;
    const SearchResult result = search_run(&(Search){.graph = graph,
                                                     .source = program_of(graph, source),
                                                     .spec = &spec,
                                                     .class = class,
                                                     .max_cost = limits.max_cost,
                                                     .wanted = 1,
                                                     .solves_constants = true,
                                                     .threads = MAX(limits.threads, 1),
                                                     .deadline = NO_DEADLINE,
                                                     .budget = &budget,
                                                     .solver = own ? own : limits.solver});
    cr_assert_eq(budget.available, memory);
    return result;
}

static TermId parse_term(Graph *graph, uint32_t bits, const char *body) {
    g_autofree char *text = g_strdup_printf(
        RULES_HEADER("generic") "Name: n\nTypes: i%u\n%s\n=>\n%%r = 0\n", bits, body);
    g_autoptr(GPtrArray) rules = parse_rules(text);
    const Rule *rule = rules->pdata[0];
    TermId inputs[4];
    for (uint32_t i = 0; i < 4; i++)
        inputs[i] = graph_input(graph, type_int(bits), i, FLAG_NOUNDEF);
    return graph_inline(graph, rule->graph, rule->source, type_int(bits), inputs, 4);
}

static uint32_t first_cost(const SearchResult *result) {
    cr_assert_gt(result->found->len, 0);
    return g_array_index(result->found, Found, 0).cost;
}

// Each instruction reads the one before, and any earlier value: so many programs share values.
static TermId random_program(Random *random, Graph *graph, uint32_t cost) {
    const Op ops[] = {OP_ADD,  OP_SUB,  OP_MUL,  OP_AND, OP_OR,  OP_XOR, OP_UMIN,
                      OP_SMAX, OP_LSHR, OP_ASHR, OP_SHL, OP_ULT, OP_EQ};
    const Type type = type_int(8);
    TermId values[10] = {graph_const(graph, type, 1), graph_const(graph, type, 7),
                         graph_input(graph, type, 0, FLAG_NOUNDEF),
                         graph_input(graph, type, 1, FLAG_NOUNDEF)};
    uint32_t count = 4;
    for (uint32_t spent = 0; spent < cost; spent++, count++) {
        const Op op = ops[random_below(random, G_N_ELEMENTS(ops) - (spent + 2 > cost ? 2 : 0))];
        const bool shifts = op_has(op, TRAIT_SHIFTS);
        const TermId other = values[random_below(random, shifts ? 2 : count)];
        const bool swaps = !shifts && random_below(random, 2);
        values[count] = graph_binary(graph, op, swaps ? other : values[count - 1],
                                     swaps ? values[count - 1] : other);
        if (OPS[op].shape == SHAPE_COMPARE) {
            values[count] = graph_select(graph, values[count], values[random_below(random, count)],
                                         values[random_below(random, count)]);
            spent++;
        }
    }
    return values[count - 1];
}

Test(search, never_rules_out_a_cost_at_which_a_program_exists) {
    g_autoptr(Solver) solver = solver_new();
    for (uint64_t seed = 0; seed < 300; seed++) {
        g_autoptr(Graph) graph = graph_new();
        const uint32_t cost = seed < 200 ? 3 : seed < 280 ? 4 : 5;
        const TermId source = random_program(&(Random){seed}, graph, cost);
        g_auto(SearchResult) result =
            search_for(graph, source, (Limits){.max_cost = cost, .solver = solver});
        cr_assert_gt(result.found->len, 0, "seed %d", (int)seed);
        cr_assert_eq(result.end, END_SETTLED, "seed %d", (int)seed);
    }
}

// With few operations the search can go to the end of programs whose shared values nest.
Test(search, never_rules_out_a_program_that_shares_several_values) {
    const Op ops[] = {OP_SUB, OP_XOR, OP_OR};
    g_autoptr(Solver) solver = solver_new();
    for (uint64_t seed = 0; seed < 300; seed++) {
        g_autoptr(Graph) graph = graph_new();
        Random random = {seed};
        const uint32_t cost = seed < 200 ? 5 : 6;
        TermId values[8] = {graph_input(graph, type_int(8), 0, FLAG_NOUNDEF),
                            graph_input(graph, type_int(8), 1, FLAG_NOUNDEF)};
        for (uint32_t i = 2; i < 2 + cost; i++) {
            const TermId recent = values[i - 1 - (i > 2 && random_below(&random, 4) == 0)];
            const TermId other = values[random_below(&random, i - 1)];
            const bool swaps = random_below(&random, 2);
            values[i] = graph_binary(graph, ops[random_below(&random, G_N_ELEMENTS(ops))],
                                     swaps ? other : recent, swaps ? recent : other);
        }
        g_auto(SearchResult) result =
            search_for(graph, values[1 + cost],
                       (Limits){.ops = "sub,xor,or", .max_cost = cost, .solver = solver});
        cr_assert_gt(result.found->len, 0, "seed %d", (int)seed);
    }
}

static const char POWER_OF_TWO[] = "%d = add %x, -1\n%a = and %d, %x\n%z = icmp eq %a, 0\n%n = "
                                   "icmp ne %x, 0\n%b = and %z, %n\n%r = zext %b";

Test(search, counts_a_shared_value_once_with_any_number_of_threads) {
    GBytes *programs[2];
    for (uint32_t i = 0; i < 2; i++) {
        g_autoptr(Graph) graph = graph_new();
        g_auto(SearchResult) result = search_for(graph, parse_term(graph, 32, POWER_OF_TWO),
                                                 (Limits){.max_cost = 6, .threads = 1 + 2 * i});
        cr_assert_eq(first_cost(&result), 4);
        cr_assert_eq(result.ruled_out, 4);
        programs[i] = graph_key(graph, &g_array_index(result.found, Found, 0).root, 1);
    }
    cr_assert(g_bytes_equal(programs[0], programs[1]));
    g_bytes_unref(programs[0]);
    g_bytes_unref(programs[1]);
}

Test(search, solves_for_constants_that_the_source_does_not_have) {
    const char *const sources[] = {"%a = add %x, 1234567\n%r = add %a, 7654321",
                                   "%a = and %x, 0xFF0FF\n%r = and %a, 0x3C3C3C",
                                   "%a = lshr %x, 5\n%c = icmp ult %a, 1000\n%r = zext %c"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autoptr(Graph) graph = graph_new();
        const TermId source = parse_term(graph, 32, sources[i]);
        const uint32_t cost = graph_instruction_count(graph, source) - 1;
        g_auto(SearchResult) result = search_for(graph, source, (Limits){.max_cost = cost});
        cr_expect_eq(first_cost(&result), cost, "%s", sources[i]);
    }
}

Test(search, learns_from_a_counterexample_that_no_test_has) {
    g_autoptr(Graph) graph = graph_new();
    const TermId source =
        parse_term(graph, 32, "%m = xor %x, 0x1234567\n%c = icmp eq %m, 0x7A5B3C1\n%r = zext %c");
    g_auto(SearchResult) result = search_for(graph, source, (Limits){.max_cost = 2});
    cr_assert_eq(first_cost(&result), 2);
}

Test(search, keeps_to_the_operations_given) {
    g_autoptr(Graph) graph = graph_new();
    const TermId source = parse_term(graph, 32, "%r = abs %x");
    g_auto(SearchResult) result =
        search_for(graph, source, (Limits){.ops = "sub,xor,ashr", .max_cost = 5});
    cr_assert_eq(first_cost(&result), 3);
    cr_assert_eq(result.end, END_SETTLED);
}

Test(search, says_when_memory_cut_it_short) {
    g_autoptr(Graph) graph = graph_new();
    const TermId source = parse_term(graph, 32,
                                     "%a = mul %x, %y\n%b = xor %a, %z\n%c = mul %b, %b\n%d = add "
                                     "%c, %a\n%e = mul %d, %z\n%r = xor %e, %b");
    g_auto(SearchResult) result =
        search_for(graph, source, (Limits){.max_cost = 5, .memory = 1 << 20});
    cr_assert_eq(result.end, END_MEMORY);
    cr_assert_leq(result.ruled_out, 4);
}
