#include "synth/run.h"

#include "ir/copy.h"

Price case_rewrite(const Run *run, const Instance *instance, uint32_t type, const Rule *without,
                   Rewritten *rewritten) {
    const Type t = run->options->types.types[type];
    g_autoptr(Graph) graph = graph_new();
    *rewritten =
        rule_book_apply(run->book, without, graph,
                        pattern_instantiate(instance->pattern, instance->sample, t, graph));
    const Price original = instance->cases[type].original;
    return rewritten->count == 0 && original.count > 0
               ? original
               : meter_request(run->meter, graph, rewritten->root, t,
                               pattern_input_count(instance->pattern));
}

typedef struct {
    const Run *run;
    const GPtrArray *instances;
} Repricing;

static void reprice_instance(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Repricing *repricing = context;
    const Instance *instance = repricing->instances->pdata[item];
    for (uint32_t type = 0; type < repricing->run->options->types.count; type++) {
        Case *one = &instance->cases[type];
        if (one->original.count == 0 &&
            !pattern_exists_at(instance->pattern, repricing->run->target,
                               repricing->run->options->types.types[type]))
            continue;
        one->current = case_rewrite(repricing->run, instance, type, NULL, &one->rewritten);
        if (one->original.count == 0)
            one->original = one->current;
    }
}

void run_reprice(Run *run, const GPtrArray *instances) {
    parallel_for(run->options->threads, instances->len, reprice_instance,
                 &(Repricing){run, instances});
    meter_settle(run->meter, run->rules->len == 0 ? run->options->report : NULL);
}
