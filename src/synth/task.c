#include "synth/task.h"

#include "rules/generalize.h"
#include "target/intrinsic.h"

static Example example_of(const Task *task, guint candidate) {
    return pattern_example(task->run, task->instance->pattern, task->instance->sample, task->graph,
                           g_array_index(task->found, Found, candidate).root);
}

static bool can_write(const Run *run, const Rule *rule, Type t) {
    return rule_is_enabled_at(rule, t, run->options->machine.enabled) &&
           (!rule_is_for_intrinsics(rule) ||
            !intrinsics_problem(run->target, rule->graph,
                                (TermId[]){rule->source, rule->replacement}, 2));
}

static void price(void *subject, guint candidate, uint32_t types, Price *prices) {
    const Task *task = subject;
    const Run *run = task->run;
    const Instance *instance = task->instance;
    const Example example = example_of(task, candidate);
    g_autoptr(Rule) rough = generalize_roughly(&example);
    Pattern replacement = *instance->pattern;
    replacement.graph = rough->graph;
    replacement.root = rough->replacement;
    for (uint32_t i = 0; i < replacement.symbol_count; i++)
        replacement.symbols[i] = graph_add(
            rough->graph, graph_term(instance->pattern->graph, instance->pattern->symbols[i]));
    for (uint32_t type = 0; type < run->options->types.count; type++) {
        if (!(types >> type & 1))
            continue;
        const Type t = run->options->types.types[type];
        g_autoptr(Graph) graph = graph_new();
        const TermId root = pattern_instantiate(&replacement, instance->sample, t, graph);
        prices[type] =
            meter_request(run->meter, graph, root, t, pattern_input_count(instance->pattern));
    }
}

static uint32_t adopt(void *subject, guint candidate, uint32_t types) {
    Task *task = subject;
    const Example example = example_of(task, candidate);
    g_autoptr(GPtrArray) proposals = generalize(&example);
    while (types && proposals->len > 0) {
        g_autoptr(Rule) rule = g_ptr_array_steal_index(proposals, 0);
        types = run_prove(task->run, rule, types, task->solver);
        if (rule->types.count > 0)
            g_ptr_array_add(task->rules, g_steal_pointer(&rule));
    }
    return types;
}

void task_enter(Task *task, GArray *found) {
    static const Referee REFEREE = {price, adopt, 1};
    const TypeList *all = &task->run->options->types;
    task->found = g_array_ref(found);
    task->least_cost = found->len ? g_array_index(found, Found, 0).cost : task->max_cost + 1;
    task->contest = contest_new(&REFEREE, all);
    for (guint i = 0; i < found->len; i++) {
        const Example example = example_of(task, i);
        g_autoptr(Rule) rough = generalize_roughly(&example);
        uint32_t types = 0;
        for (uint32_t type = 0; type < all->count; type++)
            if (task->types >> type & 1 && can_write(task->run, rough, all->types[type]))
                types |= 1U << type;
        contest_enter(task->contest, task, types);
    }
}

void task_decide(Task *task, Solver *solver) {
    Bar bars[MAX_LISTED_TYPES];
    for (uint32_t type = 0; type < task->run->options->types.count; type++)
        bars[type] = case_bar(&task->instance->cases[type]);
    task->solver = solver;
    task->standings = contest_decide(task->contest, task, bars);
}

Cause task_cause(const Task *task) {
    if (task->standings.paying)
        return task->standings.adopted ? CAUSE_HARMS : CAUSE_UNPROVED;
    return task->is_cut_short     ? CAUSE_LIMIT
           : task->found->len > 0 ? CAUSE_NO_GAIN
                                  : CAUSE_NOT_FOUND;
}
