#include "synth/task.h"

#include "target/intrinsic.h"

enum { SHORTLIST = 2 }; // for each type

G_STATIC_ASSERT((int)MAX_SYMBOLS == (int)MAX_EXAMPLE_SYMBOLS);

static Candidate *candidate_at(const Task *task, guint index) {
    return &g_array_index(task->candidates, Candidate, index);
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

static bool can_write(const Run *run, const Rule *rule, Type t) {
    const Graph *graph = rule->graph;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        if (term->op == OP_CALL && !record_is_enabled(run->target, target_callee(run->target, term),
                                                      t, run->options->machine.enabled))
            return false;
    return !rule_is_for_intrinsics(rule) ||
           !intrinsics_problem(run->target, graph, (TermId[]){rule->source, rule->replacement}, 2);
}

static void request_prices(const Run *run, const Task *task, const Rule *rough, uint32_t types,
                           Candidate *candidate) {
    const Instance *instance = task->instance;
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
        candidate->prices[type] =
            meter_request(run->meter, graph, root, t, pattern_input_count(instance->pattern));
    }
}

// Lanes of a word need no extensions, so they show best what a program costs.
static uint32_t probe_type(const Run *run, const Candidate *candidate) {
    for (uint32_t type = 0; type < run->options->types.count; type++)
        if (candidate->types >> type & 1 && run->options->types.types[type].bits == WORD_BITS)
            return type;
    return (uint32_t)g_bit_nth_lsf(candidate->types, -1);
}

void task_add_candidate(const Run *run, Task *task, TermId root) {
    const Example example = example_of(run, task, root);
    g_autoptr(Rule) rough = generalize_roughly(&example);
    Candidate candidate = {.root = root};
    for (uint32_t type = 0; type < run->options->types.count; type++)
        if (task->types >> type & 1 && can_write(run, rough, run->options->types.types[type]))
            candidate.types |= 1U << type;
    if (candidate.types)
        request_prices(run, task, rough, 1U << probe_type(run, &candidate), &candidate);
    g_array_append_val(task->candidates, candidate);
}

static int by_probed_price(gconstpointer a, gconstpointer b, gpointer run) {
    const Candidate *sides[] = {a, b};
    Cost costs[2] = {0};
    for (size_t i = 0; i < 2; i++)
        if (sides[i]->types)
            costs[i] = price_total(sides[i]->prices[probe_type(run, sides[i])]);
    return cost_less(costs[1], costs[0]) - cost_less(costs[0], costs[1]);
}

void task_shortlist(const Run *run, Task *task) {
    g_array_sort_with_data(task->candidates, by_probed_price, (gpointer)run);
    uint32_t counts[MAX_LISTED_TYPES] = {0};
    for (guint i = 0; i < task->candidates->len; i++) {
        Candidate *candidate = candidate_at(task, i);
        uint32_t types = 0;
        for (uint32_t type = 0; type < run->options->types.count; type++)
            if (candidate->types >> type & 1 && counts[type]++ < SHORTLIST)
                types |= 1U << type;
        if (types == 0)
            continue;
        const Example example = example_of(run, task, candidate->root);
        g_autoptr(Rule) rough = generalize_roughly(&example);
        request_prices(run, task, rough, types, candidate);
    }
}

static bool pays(const Case *one, Price price) {
    return price.count > 0 && price_is_known(one->original) && price_within(price, one->original) &&
           (case_is_harmed(one) || price_beats(price, one->current));
}

// The types, as bits, at which candidate `index` is the first of the cheapest, and pays.
static uint32_t types_won(const Task *task, guint index) {
    uint32_t won = 0;
    for (uint32_t type = 0; type < MAX_LISTED_TYPES; type++) {
        const Candidate *best = NULL;
        for (guint i = 0; task->types >> type & 1 && i < task->candidates->len; i++) {
            const Price price = candidate_at(task, i)->prices[type];
            if (pays(&task->instance->cases[type], price) &&
                (!best || cost_less(price_total(price), price_total(best->prices[type]))))
                best = candidate_at(task, i);
        }
        won |= (uint32_t)(best == candidate_at(task, index)) << type;
    }
    return won;
}

void task_make_rules(Run *run, Task *task, Solver *solver) {
    for (guint i = 0; i < task->candidates->len; i++) {
        uint32_t types = types_won(task, i);
        const Example example = example_of(run, task, candidate_at(task, i)->root);
        g_autoptr(GPtrArray) proposals = types ? generalize(&example) : rule_list_new();
        while (types && proposals->len > 0) {
            g_autoptr(Rule) rule = g_ptr_array_steal_index(proposals, 0);
            types = run_prove(run, rule, types, solver);
            if (rule->types.count > 0)
                g_ptr_array_add(task->rules, g_steal_pointer(&rule));
        }
    }
}

Cause task_cause(const Task *task) {
    uint32_t won = 0;
    for (guint i = 0; i < task->candidates->len; i++)
        won |= types_won(task, i);
    if (won)
        return task->rules->len > 0 ? CAUSE_HARMS : CAUSE_UNPROVED;
    return task->is_cut_short          ? CAUSE_LIMIT
           : task->candidates->len > 0 ? CAUSE_NO_GAIN
                                       : CAUSE_NOT_FOUND;
}

uint32_t task_types_left_out(const Task *task) {
    uint32_t lacking = 0;
    uint32_t won = 0;
    for (guint i = 0; i < task->candidates->len; i++) {
        lacking |= ~candidate_at(task, i)->types;
        won |= types_won(task, i);
    }
    return task->types & lacking & ~won;
}
