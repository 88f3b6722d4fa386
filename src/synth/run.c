#include "synth/run.h"

#include "ir/copy.h"

enum { LEAST_SHOWN = 1000 }; // instances whose pricing is worth a line of progress

G_STATIC_ASSERT((int)MAX_SYMBOLS == (int)MAX_EXAMPLE_SYMBOLS);

Example pattern_example(const Run *run, const Pattern *pattern, Sample sample, const Graph *found,
                        TermId replacement) {
    Example example = {.pattern = {.target = run->target,
                                   .graph = pattern->graph,
                                   .source = pattern->root,
                                   .replacement = pattern->root,
                                   .precondition = NO_TERM},
                       .symbol_count = pattern->symbol_count,
                       .bits = SAMPLE_BITS,
                       .is_of_any_width = true,
                       .found = found,
                       .replacement = replacement};
    for (uint32_t i = 0; i < pattern->symbol_count; i++) {
        example.symbols[i] = pattern->symbols[i];
        example.values[i] = (uint8_t)sample.values[i];
    }
    return example;
}

static Price original_price(const Run *run, const Instance *instance, uint32_t type) {
    const Type t = run->options->types.types[type];
    g_autoptr(Graph) graph = graph_new();
    const TermId root = pattern_instantiate(instance->pattern, instance->sample, t, graph);
    return meter_request(run->meter, graph, root, t, pattern_input_count(instance->pattern));
}

Price case_rewrite(const Run *run, const Instance *instance, uint32_t type, const Rule *without,
                   Rewritten *rewritten) {
    const Type t = run->options->types.types[type];
    g_autoptr(Graph) graph = graph_new();
    *rewritten =
        rule_book_apply(run->book, without, graph,
                        pattern_instantiate(instance->pattern, instance->sample, t, graph), t);
    return rewritten->count == 0 ? instance->cases[type].original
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
        if (one->original.count == 0)
            one->original = original_price(repricing->run, instance, type);
        one->current = case_rewrite(repricing->run, instance, type, NULL, &one->rewritten);
    }
}

void run_reprice(Run *run, const GPtrArray *instances) {
    parallel_for(run->options->threads, instances->len, reprice_instance,
                 &(Repricing){run, instances});
    meter_settle(run->meter, instances->len > LEAST_SHOWN ? run->options->report : NULL);
}
