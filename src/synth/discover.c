// Finds the rules of one tier: search at 8 bits, let the back end price the candidates at every
// type, then generalize and prove the winners. One search serves a whole class of registers; a
// type that lacks the instructions found gets a search of its own.
#include "synth/task.h"

#include "enum/instructions.h"
#include "ir/cell.h"
#include "ir/commute.h"
#include "ir/copy.h"

#include <string.h>

enum {
    MAX_SEARCH_COST = 6,
    // A family has about this much effort to share among its instances, for each pass.
    FAMILY_EFFORT_BITS = 34,
    LEAST_EFFORT_BITS = 20,
    MOST_EFFORT_BITS = 22,
    EFFORT_PER_CANDIDATE = 1 << 17, // the back end undoes some, so several are wanted
};

typedef struct {
    SpaceSpec spec;
    Stock *stock;
} StockOrder;

typedef struct {
    Run *run;
    GArray *tasks;
    GPtrArray *orders;
    GPtrArray *classes; // arrays of the tasks that have one fingerprint
    bool spans_class;
} Tier;

// The first search for a value at some types.
typedef struct {
    const Instance *instance;
    uint32_t least_cost;
    Cause cause;
} Goal;

static void task_clear(gpointer data) {
    Task *task = data;
    g_bytes_unref(task->key);
    g_bytes_unref(task->fingerprint.key);
    graph_free(task->graph);
    g_clear_pointer(&task->found, g_array_unref);
    g_clear_pointer(&task->contest, contest_free);
    g_ptr_array_unref(task->rules);
}

static void stock_order_free(gpointer data) {
    StockOrder *order = data;
    g_clear_pointer(&order->stock, stock_free);
    g_free(order);
}

// Narrow and wide scalars pay for extensions that the search knows nothing of, so the least of
// their costs counts.
static uint32_t cost_to_beat(const Run *run, const Instance *instance, uint32_t types) {
    const Pattern *pattern = instance->pattern;
    const bool has_consumer =
        !target_is_generic(run->target) && graph_type(pattern->graph, pattern->root).bits == 1;
    uint32_t bound = 0;
    for (uint32_t type = 0; type < run->options->types.count; type++) {
        const Case *one = &instance->cases[type];
        if (!(types >> type & 1))
            continue;
        const uint32_t cost = case_is_harmed(one) ? one->original.costs[0]->instructions + 1
                                                  : one->current.costs[0]->instructions;
        const bool is_first = bound == 0;
        bound =
            run->options->types.types[type].lanes || is_first ? MAX(bound, cost) : MIN(bound, cost);
    }
    return bound - MIN(bound, has_consumer);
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

// The same for a pattern's `select` spellings as for the pattern, as the search sees only values.
static GBytes *goal_key(const Task *task, bool spans_class) {
    g_autoptr(Copier) copier = copier_new(task->graph, task->graph);
    copier->hook = spell_bitwise;
    GByteArray *key =
        g_bytes_unref_to_array(graph_canonical_key(task->graph, copier_copy(copier, task->source)));
    const uint32_t context[] = {task->types, spans_class};
    return g_byte_array_free_to_bytes(
        g_byte_array_append(key, (const guint8 *)context, sizeof context));
}

static bool has_variable_scalar(const Target *target, const Graph *graph) {
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        for (uint8_t i = 0; term->op == OP_CALL && i < term->arity; i++)
            if (record_takes_scalar(target_callee(target, term), i) &&
                graph->terms[term->operands[i]].op == OP_INPUT &&
                !graph_is_compile_time(graph, term->operands[i]))
                return true;
    return false;
}

// Another search would give the same programs. They help only where the instance is dearer than
// they have left the first.
static uint32_t types_behind(const Run *run, const Task *task, const Goal *goal) {
    uint32_t behind = 0;
    for (uint32_t type = 0; type < run->options->types.count; type++) {
        const Case *one = &task->instance->cases[type];
        const Case *first = &goal->instance->cases[type];
        if (task->types >> type & 1 &&
            (one == first || case_is_harmed(one) || !price_within(one->current, first->current)))
            behind |= 1U << type;
    }
    return behind;
}

static void add_task(Tier *tier, Instance *instance, uint32_t types) {
    const Run *run = tier->run;
    for (uint32_t type = 0; type < run->options->types.count; type++)
        if (instance->cases[type].original.count == 0)
            types &= ~(1U << type);
    const uint32_t to_beat = cost_to_beat(run, instance, types);
    if (types == 0 || cell_memory_of(instance->pattern->graph, instance->pattern->root) != NO_TERM)
        return;
    instance_meet(instance, CAUSE_FREE);
    if (to_beat == 0)
        return;
    Task task = {.run = tier->run,
                 .instance = instance,
                 .types = types,
                 .max_cost = MIN(to_beat - 1, MAX_SEARCH_COST),
                 .graph = graph_new()};
    task.source =
        pattern_instantiate(instance->pattern, instance->sample, type_int(SAMPLE_BITS), task.graph);
    target_expand(run->target, EXPAND_MEANING, task.graph, task.graph, type_int(SAMPLE_BITS),
                  &task.source, 1);
    task.key = goal_key(&task, tier->spans_class);
    task.rules = rule_list_new();
    const Goal *goal = g_hash_table_lookup(run->goals, task.key);
    if (goal)
        task.types = types_behind(run, &task, goal);
    if (goal && (task.max_cost < goal->least_cost || task.types == 0)) {
        instance_meet(instance, task.max_cost < goal->least_cost ? CAUSE_NOT_FOUND
                                                                 : MIN(goal->cause, CAUSE_NO_GAIN));
        task_clear(&task);
        return;
    }
    const SpaceOptions options = {
        .target = run->searched,
        .features = run->options->machine.enabled,
        .register_type = run->options->types.types[g_bit_nth_lsf(types, -1)],
        .t_bits = SAMPLE_BITS,
        .spans_class = tier->spans_class,
        .scalars_vary = has_variable_scalar(run->target, instance->pattern->graph),
        .is_quick = true,
        .derives_from = instance->pattern->symbol_count > 0 ? MAX_CONSTANTS : 0,
        .simd = run->options->simd};
    const char *problem =
        space_spec_for(&task.spec, &task.class, task.graph, task.source, &options);
    g_assert(!problem);
    task.stock = order_stock(tier, &task.spec);
    g_array_append_val(tier->tasks, task);
}

static void add_class_tasks(Tier *tier, const GPtrArray *instances) {
    const Run *run = tier->run;
    const TypeList *types = &run->options->types;
    uint32_t groups[MAX_LISTED_TYPES] = {0};
    for (uint32_t type = 0; type < types->count; type++) {
        uint32_t first = 0;
        while (target_class_of(run->target, types->types[first]) !=
               target_class_of(run->target, types->types[type]))
            first++;
        groups[first] |= 1U << type;
    }
    for (uint32_t first = 0; first < types->count; first++)
        for (guint i = 0; groups[first] && i < instances->len; i++)
            add_task(tier, instances->pdata[i], groups[first]);
}

static void add_own_tasks(Tier *tier, const Task *task, uint32_t left) {
    const Run *run = tier->run;
    const Type *types = run->options->types.types;
    while (left) {
        const gint first = g_bit_nth_lsf(left, -1);
        uint32_t group = 0;
        for (gint type = first; type >= 0; type = g_bit_nth_lsf(left, type))
            group |= (uint32_t)instructions_agree(run->searched, task->spec.features,
                                                  task->spec.reach, types[first], types[type])
                     << type;
        add_task(tier, task->instance, group);
        left &= ~group;
    }
}

static void make_stock(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Tier *tier = context;
    StockOrder *order = tier->orders->pdata[item];
    order->stock = stock_new(&order->spec, &tier->run->budget);
}

// With no solver: only the winners need a proof, and a solver's models depend on its history.
static Search search_for(Run *run, const Task *task) {
    const uint64_t effort = (uint64_t)1
                            << CLAMP(FAMILY_EFFORT_BITS - (int)g_bit_storage(run->instances->len),
                                     LEAST_EFFORT_BITS, MOST_EFFORT_BITS);
    return (Search){
        .graph = task->graph,
        .source = program_total(task->graph, task->source),
        .spec = &task->spec,
        .class = task->class,
        .stock = *task->stock,
        .max_cost = task->max_cost,
        .wanted = target_is_generic(run->target) ? 1 : (uint32_t)(effort / EFFORT_PER_CANDIDATE),
        .effort = effort,
        .solves_constants =
            task->instance->pattern->symbol_count > 0 || run->options->family->is_in_intrinsics,
        .undef = UNDEF_ANY_SET,
        .threads = 1,
        .deadline = deadline_in(run->options->seconds),
        .budget = &run->budget};
}

static void take_fingerprint(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Tier *tier = context;
    Task *task = &g_array_index(tier->tasks, Task, item);
    const Search search = search_for(tier->run, task);
    task->fingerprint = fingerprint_of(&search);
}

static int by_falling_bound(gconstpointer a, gconstpointer b) {
    return (int)(*(const Task *const *)b)->max_cost - (int)(*(const Task *const *)a)->max_cost;
}

// In each class the search that may go furthest comes first, and answers the others.
static void sort_into_classes(Tier *tier) {
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (guint i = 0; i < tier->tasks->len; i++) {
        Task *task = &g_array_index(tier->tasks, Task, i);
        GBytes *key = task->fingerprint.key;
        if (!g_hash_table_contains(tier->run->answers, key))
            g_hash_table_insert(tier->run->answers, g_bytes_ref(key), answers_new());
        if (!g_hash_table_contains(by_key, key)) {
            g_ptr_array_add(tier->classes, g_ptr_array_new());
            g_hash_table_insert(by_key, key, tier->classes->pdata[tier->classes->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(by_key, key), task);
    }
    for (guint i = 0; i < tier->classes->len; i++)
        g_ptr_array_sort(tier->classes->pdata[i], by_falling_bound);
}

static GArray *search_task(Run *run, Task *task, GPtrArray *answers, Solver *solver) {
    const Search search = search_for(run, task);
    g_auto(SearchResult) result = answers_search(answers, &task->fingerprint, &search, solver);
    run->candidates += result.candidates;
    task->is_cut_short = result.end == END_TIME || result.end == END_MEMORY;
    run->timeout_count += deadline_passed(search.deadline);
    return g_array_ref(g_array_set_size(result.found, MIN(result.found->len, search.wanted)));
}

static void search_class(void *context, size_t item, uint32_t worker) {
    const Tier *tier = context;
    Run *run = tier->run;
    const GPtrArray *tasks = tier->classes->pdata[item];
    GPtrArray *answers =
        g_hash_table_lookup(run->answers, ((const Task *)tasks->pdata[0])->fingerprint.key);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < tasks->len; i++)
        g_ptr_array_add(lists, search_task(run, tasks->pdata[i], answers, run->solvers[worker]));
    for (guint i = 0; i < tasks->len; i++) {
        Task *task = tasks->pdata[i];
        GArray *found = lists->pdata[i];
        const Search search = search_for(run, task);
        answers_add_cheaper(answers, &task->fingerprint, &search, run->solvers[worker], found);
        task_enter(task, found);
    }
}

static void shortlist(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Tier *tier = context;
    Task *task = &g_array_index(tier->tasks, Task, item);
    contest_shortlist(task->contest, task);
}

static void decide(void *context, size_t item, uint32_t worker) {
    const Tier *tier = context;
    task_decide(&g_array_index(tier->tasks, Task, item), tier->run->solvers[worker]);
}

static Tier tier_new(Run *run, bool spans_class) {
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(Task));
    g_array_set_clear_func(tasks, task_clear);
    return (Tier){run, tasks, g_ptr_array_new_with_free_func(stock_order_free),
                  g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref), spans_class};
}

static void tier_clear(Tier *tier) {
    g_array_unref(tier->tasks);
    g_ptr_array_unref(tier->orders);
    g_ptr_array_unref(tier->classes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tier, tier_clear)

static void tier_run(Tier *tier) {
    Run *run = tier->run;
    const uint32_t threads = run->options->threads;
    parallel_for(threads, tier->orders->len, make_stock, tier);
    parallel_for(threads, tier->tasks->len, take_fingerprint, tier);
    sort_into_classes(tier);
    parallel_for(threads, tier->classes->len, search_class, tier);
    meter_settle(run->meter, NULL);
    parallel_for(threads, tier->tasks->len, shortlist, tier);
    meter_settle(run->meter, NULL);
    parallel_for(threads, tier->tasks->len, decide, tier);
    for (guint i = 0; i < tier->tasks->len; i++) {
        const Task *task = &g_array_index(tier->tasks, Task, i);
        const Goal goal = {task->instance, task->least_cost, task_cause(task)};
        instance_meet(task->instance, goal.cause);
        if (!g_hash_table_contains(run->goals, task->key))
            g_hash_table_insert(run->goals, g_bytes_ref(task->key), g_memdup2(&goal, sizeof goal));
        while (task->rules->len > 0)
            run_adopt(run, g_ptr_array_steal_index(task->rules, 0));
    }
}

void run_discover(Run *run, const GPtrArray *instances) {
    g_auto(Tier) classes = tier_new(run, true);
    g_auto(Tier) leftovers = tier_new(run, false);
    add_class_tasks(&classes, instances);
    tier_run(&classes);
    for (guint i = 0; i < classes.tasks->len; i++) {
        const Task *task = &g_array_index(classes.tasks, Task, i);
        add_own_tasks(&leftovers, task,
                      task->types & task->standings.lacking & ~task->standings.paying);
    }
    tier_run(&leftovers);
}
