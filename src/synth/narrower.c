// The run of a family whose goal is narrower lanes. A rule is kept at the types where its operation
// costs less than the wide one, leaving out the casts.
#include "synth/run.h"

#include "synth/narrowing.h"

typedef struct {
    const Instance *instance;
    uint32_t type;
    GPtrArray *rules;
    Price prices[2];
} Attempt;

typedef struct {
    Run *run;
    GArray *attempts;
} Attempts;

static void make_attempt(void *context, size_t item, uint32_t worker) {
    const Attempts *attempts = context;
    Run *run = attempts->run;
    Attempt *attempt = &g_array_index(attempts->attempts, Attempt, item);
    const Pattern *pattern = attempt->instance->pattern;
    const Type t = run->options->types.types[attempt->type];
    Prover prover = {run->solvers[worker], run->options->seconds, 0};
    attempt->rules =
        narrowing_find_rules(&(Narrowing){run->target, pattern->graph, pattern->root, t, &prover});
    run->timeout_count += prover.timeout_count;
    for (guint i = 0; i < attempt->rules->len; i++) {
        g_autoptr(Graph) graph = graph_new();
        const TermId core = narrowing_core(attempt->rules->pdata[i], graph, t);
        attempt->prices[i] = meter_request(run->meter, graph, core, type_with_bits(t, t.bits / 2U),
                                           pattern_input_count(pattern));
    }
}

void run_narrow(Run *run, const GPtrArray *instances) {
    g_autoptr(GArray) attempts = g_array_new(FALSE, FALSE, sizeof(Attempt));
    for (guint i = 0; i < instances->len; i++)
        for (uint32_t type = 0; type < run->options->types.count; type++) {
            const Instance *instance = instances->pdata[i];
            if (instance->cases[type].original.count > 0 &&
                can_be_narrowed(instance->pattern->graph, instance->pattern->root))
                g_array_append_vals(attempts, &(Attempt){.instance = instance, .type = type}, 1);
        }
    parallel_for(run->options->threads, attempts->len, make_attempt, &(Attempts){run, attempts});
    meter_settle(run->meter, NULL);
    for (guint i = 0; i < attempts->len; i++) {
        const Attempt *attempt = &g_array_index(attempts, Attempt, i);
        Case *one = &attempt->instance->cases[attempt->type];
        for (guint k = 0; attempt->rules->len > 0; k++) {
            g_autoptr(Rule) rule = g_ptr_array_steal_index(attempt->rules, 0);
            if (!price_beats(attempt->prices[k], one->original))
                continue;
            one->current = attempt->prices[k];
            run_adopt(run, g_steal_pointer(&rule));
        }
        g_ptr_array_unref(attempt->rules);
    }
}
