// Finds the rules of one tier: search at 8 bits, let the back end price the candidates at every
// type, then generalize and prove the winners.
#include "synth/run.h"

#include "ir/commute.h"
#include "ir/copy.h"
#include "ir/typecheck.h"
#include "rules/format.h"
#include "rules/generalize.h"
#include "rules/prove.h"

#include <string.h>

enum {
    WANTED_CANDIDATES = 4, // the back end undoes some
    MAX_SEARCH_COST = 6,
    PASS_EFFORT = 1 << 20,
};

G_STATIC_ASSERT((int)MAX_SYMBOLS == (int)MAX_EXAMPLE_SYMBOLS);

typedef struct {
    TermId root;
    Price prices[MAX_LISTED_TYPES];
} Candidate;

// One search: an instance, for a group of types that have the same instructions.
typedef struct {
    const Instance *instance;
    uint32_t types; // a bit for each of the run's types
    uint32_t max_cost;
    uint32_t least_cost; // of any program found, or else past `max_cost`
    GBytes *key;
    Graph *graph;
    TermId source;
    SpaceSpec spec;
    ClassId class;
    Stock **stock;
    GArray *candidates;
    GPtrArray *rules;
} Task;

typedef struct {
    SpaceSpec spec;
    Stock *stock;
} StockOrder;

typedef struct {
    Run *run;
    GArray *tasks;
    GPtrArray *orders;
} Tier;

static void task_clear(gpointer data) {
    Task *task = data;
    g_bytes_unref(task->key);
    graph_free(task->graph);
    g_array_unref(task->candidates);
    g_ptr_array_unref(task->rules);
}

static void stock_order_free(gpointer data) {
    StockOrder *order = data;
    g_clear_pointer(&order->stock, stock_free);
    g_free(order);
}

static bool have_same_instructions(const Target *target, Type a, Type b) {
    for (uint32_t i = 0; i < target->callees.count; i++)
        if (record_exists_at(&target->records[i], a) != record_exists_at(&target->records[i], b))
            return false;
    return true;
}

// The cost to beat. Narrow and wide scalars pay for extensions that the search knows nothing of,
// so it is the least over the types.
static uint32_t cost_to_beat(const Run *run, const Instance *instance, uint32_t types) {
    const bool has_consumer = instance->cases[0].original.count > 1;
    uint32_t least = UINT32_MAX;
    for (uint32_t type = 0; type < run->options->types.count; type++) {
        const Case *one = &instance->cases[type];
        if (types >> type & 1)
            least = MIN(least, MIN(one->original.costs[0]->instructions,
                                   one->current.costs[0]->instructions));
    }
    return least - MIN(least, has_consumer);
}

static Stock **order_stock(Tier *tier, const SpaceSpec *spec) {
    for (guint i = 0; i < tier->orders->len; i++) {
        StockOrder *order = tier->orders->pdata[i];
        if (space_spec_equal(&order->spec, spec))
            return &order->stock;
    }
    StockOrder *order = g_new0(StockOrder, 1);
    memcpy(&order->spec, spec, sizeof *spec);
    g_ptr_array_add(tier->orders, order);
    return &order->stock;
}

static TermId make_bitwise(Copier *copier, TermId original, Term term) {
    (void)original;
    if (term.op != OP_SELECT || term.type.bits != 1)
        return NO_TERM;
    if (graph_is_const(copier->to, term.operands[1], 1))
        return graph_binary(copier->to, OP_OR, term.operands[0], term.operands[2]);
    return graph_is_const(copier->to, term.operands[2], 0)
               ? graph_binary(copier->to, OP_AND, term.operands[0], term.operands[1])
               : NO_TERM;
}

// The same for a pattern's `select` spellings as for the pattern, as the search sees only values.
static GBytes *goal_key(const Task *task) {
    g_autoptr(Copier) copier = copier_new(task->graph, task->graph);
    copier->hook = make_bitwise;
    GByteArray *key =
        g_bytes_unref_to_array(graph_canonical_key(task->graph, copier_copy(copier, task->source)));
    return g_byte_array_free_to_bytes(
        g_byte_array_append(key, (const guint8 *)&task->types, sizeof task->types));
}

static void add_task(Tier *tier, const Instance *instance, uint32_t types, Type register_type) {
    const Run *run = tier->run;
    const uint32_t to_beat = cost_to_beat(run, instance, types);
    if (to_beat == 0)
        return;
    Task task = {.instance = instance,
                 .types = types,
                 .max_cost = MIN(to_beat - 1, MAX_SEARCH_COST),
                 .graph = graph_new()};
    task.source =
        pattern_instantiate(instance->pattern, instance->sample, type_int(SAMPLE_BITS), task.graph);
    task.key = goal_key(&task);
    task.candidates = g_array_new(FALSE, TRUE, sizeof(Candidate));
    task.rules = rule_list_new();
    if (task.max_cost < GPOINTER_TO_UINT(g_hash_table_lookup(run->least_costs, task.key))) {
        task_clear(&task);
        return;
    }
    const SpaceOptions options = {.target = run->target,
                                  .register_type = register_type,
                                  .is_quick = true,
                                  .derives_constants = instance->pattern->symbol_count > 0,
                                  .simd = run->options->simd};
    const char *problem =
        space_spec_for(&task.spec, &task.class, task.graph, task.source, &options);
    g_assert(!problem);
    task.stock = order_stock(tier, &task.spec);
    g_array_append_val(tier->tasks, task);
}

static void add_tasks(Tier *tier, const GPtrArray *instances) {
    const TypeList *types = &tier->run->options->types;
    uint32_t done = 0;
    for (uint32_t first = 0; first < types->count; first++) {
        uint32_t group = 0;
        for (uint32_t type = first; type < types->count && !(done >> first & 1); type++)
            group |= (uint32_t)have_same_instructions(tier->run->target, types->types[first],
                                                      types->types[type])
                     << type;
        done |= group;
        for (guint i = 0; group && i < instances->len; i++)
            add_task(tier, instances->pdata[i], group, types->types[first]);
    }
}

static void make_stock(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Tier *tier = context;
    StockOrder *order = tier->orders->pdata[item];
    order->stock = stock_new(&order->spec, &tier->run->budget);
}

static Example example_of(const Run *run, const Task *task, TermId replacement) {
    const Pattern *pattern = task->instance->pattern;
    return (Example){run->target,
                     pattern->graph,
                     pattern->root,
                     pattern->symbols,
                     task->instance->sample.values,
                     pattern->symbol_count,
                     task->graph,
                     replacement};
}

static void request_prices(const Run *run, const Task *task, Candidate *candidate) {
    const Instance *instance = task->instance;
    const Example example = example_of(run, task, candidate->root);
    g_autoptr(Rule) rough = generalize_roughly(&example);
    Pattern replacement = *instance->pattern;
    replacement.graph = rough->graph;
    replacement.root = rough->replacement;
    for (uint32_t i = 0; i < replacement.symbol_count; i++)
        replacement.symbols[i] =
            graph_add(rough->graph, graph_term(example.pattern, example.symbols[i]));
    for (uint32_t type = 0; type < run->options->types.count; type++) {
        if (!(task->types >> type & 1))
            continue;
        const Type t = run->options->types.types[type];
        g_autoptr(Graph) graph = graph_new();
        const TermId root = pattern_instantiate(&replacement, instance->sample, t, graph);
        candidate->prices[type] =
            meter_request(run->meter, graph, root, t, pattern_input_count(instance->pattern));
    }
}

// With no solver: only the winners need a proof, and a solver's models depend on its history.
static void search_task(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Tier *tier = context;
    Run *run = tier->run;
    Task *task = &g_array_index(tier->tasks, Task, item);
    const Search search = {.graph = task->graph,
                           .source = program_total(task->graph, task->source),
                           .spec = &task->spec,
                           .class = task->class,
                           .stock = *task->stock,
                           .max_cost = task->max_cost,
                           .wanted = target_is_generic(run->target) ? 1 : WANTED_CANDIDATES,
                           .effort = PASS_EFFORT,
                           .solves_constants = task->instance->pattern->symbol_count > 0,
                           .undef = UNDEF_ANY_SET,
                           .threads = 1,
                           .deadline = deadline_in(run->options->seconds),
                           .budget = &run->budget};
    g_auto(SearchResult) result = search_run(&search);
    run->candidates += result.candidates;
    task->least_cost =
        result.found->len ? g_array_index(result.found, Found, 0).cost : task->max_cost + 1;
    run->timeout_count += deadline_passed(search.deadline);
    g_array_set_size(task->candidates, MIN(result.found->len, search.wanted));
    for (guint i = 0; i < task->candidates->len; i++) {
        Candidate *candidate = &g_array_index(task->candidates, Candidate, i);
        candidate->root = g_array_index(result.found, Found, i).root;
        request_prices(run, task, candidate);
    }
}

// The types, as bits, at which candidate `index` is the first of the cheapest, and pays.
static uint32_t types_won(const Task *task, guint index) {
    uint32_t won = 0;
    for (uint32_t type = 0; type < MAX_LISTED_TYPES; type++) {
        guint best = G_MAXUINT;
        for (guint i = 0; task->types >> type & 1 && i < task->candidates->len; i++) {
            const Case *one = &task->instance->cases[type];
            const Price price = g_array_index(task->candidates, Candidate, i).prices[type];
            if (price_is_known(one->original) && price_beats(price, one->original) &&
                price_beats(price, one->current) &&
                (best == G_MAXUINT ||
                 cost_less(
                     price_total(price),
                     price_total(g_array_index(task->candidates, Candidate, best).prices[type]))))
                best = i;
        }
        won |= (uint32_t)(best == index) << type;
    }
    return won;
}

// Gives the rule those of `types` at which it is proved, and returns the rest.
static uint32_t prove_at_types(Run *run, Rule *rule, uint32_t types, Solver *solver) {
    if (!rule_fits_matcher(rule) || rule_gain(rule) <= 0)
        return types;
    for (uint32_t type = 0; type < run->options->types.count; type++) {
        const Type t = run->options->types.types[type];
        if (!(types >> type & 1) || graph_type_error(rule->graph, t))
            continue;
        g_auto(RuleProof) result =
            rule_prove_at(rule, t, UNDEF_ANY_SET, solver, deadline_in(run->options->seconds));
        run->timeout_count += result.proof.verdict == VERDICT_UNKNOWN;
        if (result.proof.verdict == VERDICT_PROVED) {
            rule->types.types[rule->types.count++] = t;
            types &= ~(1U << type);
        }
    }
    return types;
}

static void make_rules(void *context, size_t item, uint32_t worker) {
    const Tier *tier = context;
    const Task *task = &g_array_index(tier->tasks, Task, item);
    for (guint i = 0; i < task->candidates->len; i++) {
        uint32_t types = types_won(task, i);
        const Example example =
            example_of(tier->run, task, g_array_index(task->candidates, Candidate, i).root);
        g_autoptr(GPtrArray) proposals = types ? generalize(&example) : rule_list_new();
        while (types && proposals->len > 0) {
            g_autoptr(Rule) rule = g_ptr_array_steal_index(proposals, 0);
            types = prove_at_types(tier->run, rule, types, tier->run->solvers[worker]);
            if (rule->types.count > 0)
                g_ptr_array_add(task->rules, g_steal_pointer(&rule));
        }
    }
}

// Takes the rule. One that is known but for its types adds them to the known rule, and
// gives that its priority.
static void adopt(Run *run, Rule *rule) {
    const TypeList types = rule->types;
    rule->types.count = 0;
    rule->name = g_strdup("");
    g_autoptr(GString) text = g_string_new(NULL);
    rule_print(rule, text);
    Rule *known = g_hash_table_lookup(run->rule_by_text, text->str);
    guint place = 0;
    if (known && g_ptr_array_find(run->rules, known, &place)) {
        rule_free(rule);
        g_ptr_array_steal_index(run->rules, place);
    } else {
        known = rule;
        g_hash_table_insert(run->rule_by_text, g_strdup(text->str), rule);
    }
    g_ptr_array_add(run->rules, known);
    rule_book_add(run->book, known);
    for (uint32_t i = 0; i < types.count; i++)
        if (!type_list_has(&known->types, types.types[i]))
            known->types.types[known->types.count++] = types.types[i];
}

void run_discover(Run *run, const GPtrArray *instances) {
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(Task));
    g_array_set_clear_func(tasks, task_clear);
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func(stock_order_free);
    Tier tier = {run, tasks, orders};
    const uint32_t threads = run->options->threads;
    add_tasks(&tier, instances);
    parallel_for(threads, orders->len, make_stock, &tier);
    parallel_for(threads, tasks->len, search_task, &tier);
    meter_settle(run->meter, NULL);
    parallel_for(threads, tasks->len, make_rules, &tier);
    for (guint i = 0; i < tasks->len; i++) {
        const Task *task = &g_array_index(tasks, Task, i);
        if (!g_hash_table_contains(run->least_costs, task->key))
            g_hash_table_insert(run->least_costs, g_bytes_ref(task->key),
                                GUINT_TO_POINTER(task->least_cost));
        while (task->rules->len > 0)
            adopt(run, g_ptr_array_steal_index(task->rules, 0));
    }
}
