// Patterns are taken in tiers, the smallest and most general first. A tier gets new rules only
// where they beat what the rules so far already make of it, which keeps the set small.
#include "synth/synth.h"

#include "base/memory.h"
#include "rules/schema.h"
#include "synth/run.h"

static uint64_t tier_of(const Pattern *pattern, uint32_t sample) {
    bool is_logical = false;
    for (TermId id = 0; id < pattern->graph->count; id++)
        is_logical |=
            pattern->graph->terms[id].op == OP_SELECT && pattern->graph->terms[id].type.bits == 1;
    return (uint64_t)source_specificity(pattern->graph, pattern->root) << 32 |
           (uint64_t)sample << 1 | is_logical;
}

static int by_tier(gconstpointer a, gconstpointer b) {
    const uint64_t first = ((const Instance *)a)->tier;
    const uint64_t second = ((const Instance *)b)->tier;
    return (first > second) - (first < second);
}

static void instance_clear(gpointer instance) {
    g_free(((Instance *)instance)->cases);
}

static GArray *list_instances(const SynthOptions *options) {
    GArray *instances = g_array_new(FALSE, FALSE, sizeof(Instance));
    g_array_set_clear_func(instances, instance_clear);
    for (guint i = 0; i < options->family->patterns->len && options->family->goal == FAMILY_CHEAPER;
         i++) {
        const Pattern *pattern = options->family->patterns->pdata[i];
        for (guint k = 0; k < pattern->samples->len; k++) {
            const Instance instance = {pattern,
                                       g_array_index(pattern->samples, Sample, k),
                                       tier_of(pattern, k),
                                       g_new0(Case, options->types.count),
                                       false,
                                       CAUSE_NO_TYPE};
            g_array_append_val(instances, instance);
        }
    }
    g_array_sort(instances, by_tier);
    return instances;
}

static void discover_by_tiers(Run *run, const GPtrArray *instances) {
    g_autoptr(GPtrArray) tier = g_ptr_array_new();
    for (guint i = 0; i < instances->len; i++) {
        const Instance *instance = instances->pdata[i];
        g_ptr_array_add(tier, instances->pdata[i]);
        if (i + 1 < instances->len &&
            ((const Instance *)instances->pdata[i + 1])->tier == instance->tier)
            continue;
        if (run->options->report)
            run->options->report("searching", i + 1 - tier->len, instances->len);
        run_reprice(run, tier);
        run_discover(run, tier);
        run_discover_accesses(run, tier);
        run_reprice(run, tier);
        g_ptr_array_set_size(tier, 0);
    }
}

static uint64_t current_total(const Run *run, const Instance *instance) {
    uint64_t total = 0;
    for (uint32_t type = 0; type < run->options->types.count; type++)
        total += MIN(price_total(instance->cases[type].current).instructions,
                     price_total(instance->cases[type].original).instructions);
    return total;
}

// An instance loses what its tier gained when a later rule hides its own, or when its own is
// narrowed. Those get a second search.
static void remove_harm_and_recover(Run *run, const GPtrArray *instances) {
    g_autofree uint64_t *totals = g_new0(uint64_t, instances->len);
    for (guint i = 0; i < instances->len; i++)
        totals[i] = current_total(run, instances->pdata[i]);
    run_reprice(run, instances);
    run_remove_harm(run, instances);
    g_autoptr(GPtrArray) uncovered = g_ptr_array_new();
    for (guint i = 0; i < instances->len; i++)
        if (current_total(run, instances->pdata[i]) != totals[i])
            g_ptr_array_add(uncovered, instances->pdata[i]);
    discover_by_tiers(run, uncovered);
    run_reprice(run, instances);
    run_remove_harm(run, instances);
}

static void make_cheaper(Run *run, GPtrArray *instances) {
    run_merge_compares(run, instances);
    run_reprice(run, instances);
    discover_by_tiers(run, instances);
    remove_harm_and_recover(run, instances);
    run_remove_covered(run, instances);
    run_remove_harm(run, instances);
    run_add_set_rules(run);
    run_add_span_rules(run);
    run_add_zip_rules(run);
}

static void sort_types(Rule *rule, const TypeList *order) {
    TypeList sorted = {0};
    for (uint32_t i = 0; i < order->count; i++)
        for (uint32_t k = 0; k < rule->types.count; k++)
            if (type_equal(rule->types.types[k], order->types[i]))
                sorted.types[sorted.count++] = order->types[i];
    rule->types = sorted;
}

// The latest first. They stay the run's, as the book points to them.
static GPtrArray *list_rules(const Run *run) {
    GPtrArray *rules = g_ptr_array_new();
    for (guint i = run->rules->len; i-- > 0;)
        if (((const Rule *)run->rules->pdata[i])->types.count > 0)
            g_ptr_array_add(rules, run->rules->pdata[i]);
    return rules;
}

static Vetting vet(Run *run, GPtrArray *rules, const GPtrArray *instances) {
    const SynthOptions *options = run->options;
    const Vetting vetting = rules_vet(rules, &options->machine, options->threads, options->report);
    if (vetting.refuted == 0)
        return vetting;
    for (guint i = 0; i < instances->len; i++) {
        Instance *instance = instances->pdata[i];
        for (uint32_t type = 0; type < options->types.count; type++)
            if (case_is_improved(&instance->cases[type]))
                instance_meet(instance, CAUSE_MISCOMPILED);
    }
    run_reprice(run, instances);
    return vetting;
}

// The search has no use for their prices, but a report shows them.
static void price_merged(Run *run) {
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    for (guint i = 0; i < run->instances->len; i++)
        if (g_array_index(run->instances, Instance, i).is_merged)
            g_ptr_array_add(merged, &g_array_index(run->instances, Instance, i));
    run_reprice(run, merged);
}

static void finish(Run *run, const GPtrArray *instances, SynthResult *result) {
    const SynthOptions *options = run->options;
    result->rules = list_rules(run);
    result->vetting = vet(run, result->rules, instances);
    rules_sort(result->rules);
    for (guint i = 0; i < result->rules->len; i++)
        sort_types(result->rules->pdata[i], &options->types);
    run_extend_to_modes(run, result->rules);
    result->text =
        rules_print_schemas(run->target, result->rules, options->comment, &result->stanza_count);
    if (options->findings)
        price_merged(run);
    run_describe(run, result);
    for (guint i = run->rules->len; i-- > 0;)
        if (((const Rule *)run->rules->pdata[i])->types.count > 0)
            g_ptr_array_steal_index(run->rules, i);
    g_ptr_array_set_free_func(result->rules, (GDestroyNotify)rule_free);

    result->candidates = run->candidates;
    result->timeout_count = run->timeout_count;
    result->ran_out_of_memory = run->budget.ran_out;
    for (uint32_t i = 0; i < options->threads; i++)
        result->ran_out_of_memory |= solver_memory_failures(run->solvers[i]) > 0;
}

void synth_result_clear(SynthResult *result) {
    g_ptr_array_unref(result->rules);
    g_string_free(result->text, TRUE);
    g_array_unref(result->misses);
}

// An instruction that makes a constant stays, as it sets that constant's price.
static Record *searched_records(const Target *target, const Family *family) {
    Record *records = g_memdup2(target->records, target->callees.count * sizeof(Record));
    for (uint32_t i = 0; i < target->callees.count; i++)
        if (family->left_out[i] &&
            __builtin_popcount(records[i].signature.immediates) < records[i].signature.arity)
            records[i].types.count = 0;
    return records;
}

SynthResult synth_run(const SynthOptions *options) {
    g_autoptr(Meter) meter = meter_new(
        &options->machine, options->family->is_in_intrinsics ? WRITE_INTRINSICS : WRITE_SPELLINGS,
        options->threads);
    g_autoptr(GPtrArray) solvers = solver_pool_new(options->threads);
    g_autoptr(GArray) instances = list_instances(options);
    g_autoptr(GPtrArray) rules = rule_list_new();
    g_autoptr(GHashTable) rule_by_text =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(RuleBook) book = rule_book_new();
    g_autoptr(GHashTable) goals = key_table_new(g_free);
    g_autoptr(GHashTable) answers = key_table_new((GDestroyNotify)g_ptr_array_unref);
    Target searched = *options->machine.target;
    g_autofree Record *records = searched.records = searched_records(&searched, options->family);
    Run run = {.options = options,
               .target = options->machine.target,
               .searched = &searched,
               .meter = meter,
               .solvers = (Solver **)solvers->pdata,
               .budget.available = memory_for_terms(options->memory),
               .instances = instances,
               .rules = rules,
               .rule_by_text = rule_by_text,
               .book = book,
               .goals = goals,
               .answers = answers};
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < instances->len; i++)
        g_ptr_array_add(all, &g_array_index(instances, Instance, i));

    SynthResult result = {.misses = g_array_new(FALSE, FALSE, sizeof(Miss))};
    if (options->family->goal == FAMILY_CHEAPER)
        make_cheaper(&run, all);
    else
        run_tile(&run, &result);
    finish(&run, all, &result);
    return result;
}
