// Patterns are taken in tiers, the smallest and most general first. A tier gets new rules only
// where they beat what the rules so far already make of it, which keeps the set small.
#include "synth/synth.h"

#include "base/memory.h"
#include "rules/schema.h"
#include "synth/describe.h"
#include "synth/run.h"
#include "synth/union.h"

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

// An instruction that makes a constant stays, as it sets that constant's price.
static Record *searched_records(const Target *target, const Family *family) {
    Record *records = g_memdup2(target->records, target->callees.count * sizeof(Record));
    for (uint32_t i = 0; i < target->callees.count; i++)
        if (family->left_out[i] &&
            __builtin_popcount(records[i].signature.immediates) < records[i].signature.arity)
            records[i].types.count = 0;
    return records;
}

// ---- One kind of type

// The run for the fixed types, or for the scalable ones. Each has a machine of its own.
typedef struct {
    SynthOptions options;
    Target searched;
    GPtrArray *solvers;
    Run run;
    SynthResult result; // whose rules are the run's
} Part;

static void part_free(gpointer data) {
    Part *part = data;
    Run *run = &part->run;
    g_hash_table_unref(run->answers);
    g_hash_table_unref(run->goals);
    rule_book_free(run->book);
    g_hash_table_unref(run->rule_by_text);
    g_ptr_array_unref(run->rules);
    g_array_unref(run->instances);
    meter_free(run->meter);
    g_ptr_array_unref(part->solvers);
    g_free(part->searched.records);
    g_ptr_array_unref(part->result.rules);
    g_array_unref(part->result.misses);
    g_free(part);
}

// NULL if the run has no type of that kind.
static Part *part_new(const SynthOptions *whole, TypeKind kind) {
    SynthOptions own = *whole;
    own.types.count = 0;
    for (const Type *t = whole->types.types; t < whole->types.types + whole->types.count; t++)
        if (t->kind == kind)
            own.types.types[own.types.count++] = *t;
    if (own.types.count == 0)
        return NULL;
    own.machine = machine_implied_by(&whole->machine, own.types.types[0]);
    Part *part = g_new(Part, 1);
    *part = (Part){.options = own,
                   .searched = *own.machine.target,
                   .solvers = solver_pool_new(own.threads),
                   .result.misses = g_array_new(FALSE, FALSE, sizeof(Miss))};
    part->searched.records = searched_records(own.machine.target, own.family);
    part->run =
        (Run){.options = &part->options,
              .target = own.machine.target,
              .searched = &part->searched,
              .meter = meter_new(&own.machine,
                                 own.family->is_in_intrinsics ? WRITE_INTRINSICS : WRITE_SPELLINGS,
                                 own.threads),
              .solvers = (Solver **)part->solvers->pdata,
              .budget.available = memory_for_terms(own.memory),
              .instances = list_instances(&own),
              .rules = rule_list_new(),
              .rule_by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
              .book = rule_book_new(),
              .goals = key_table_new(g_free),
              .answers = key_table_new((GDestroyNotify)g_ptr_array_unref)};
    return part;
}

static void part_run(Part *part) {
    Run *run = &part->run;
    SynthResult *result = &part->result;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < run->instances->len; i++)
        g_ptr_array_add(all, &g_array_index(run->instances, Instance, i));
    if (part->options.family->goal == FAMILY_CHEAPER)
        make_cheaper(run, all);
    else
        run_tile(run, result);
    result->rules = list_rules(run);
    result->vetting = vet(run, result->rules, all);
    rules_sort(result->rules);
    for (guint i = 0; i < result->rules->len; i++)
        sort_types(result->rules->pdata[i], &part->options.types);
    run_extend_to_modes(run, result->rules);
    if (part->options.findings)
        price_merged(run);
}

// ---- The whole

static bool is_same_miss(const Miss *a, const Miss *b) {
    return a->cause == b->cause && a->name == b->name && a->title == b->title;
}

// A pattern exists at no type only if it does in no part.
static bool is_miss_of_whole(const GPtrArray *parts, guint index, const Miss *miss) {
    bool is = miss->cause != CAUSE_NO_TYPE || index == 0;
    for (guint i = 1; i < parts->len && is && miss->cause == CAUSE_NO_TYPE; i++) {
        const GArray *others = ((const Part *)parts->pdata[i])->result.misses;
        is = false;
        for (guint k = 0; k < others->len; k++)
            is |= is_same_miss(miss, &g_array_index(others, Miss, k));
    }
    return is;
}

static void add_counts(SynthResult *whole, const Part *part) {
    const SynthResult *own = &part->result;
    whole->case_count += own->case_count;
    whole->improved_count += own->improved_count;
    whole->before = cost_add(whole->before, own->before);
    whole->after = cost_add(whole->after, own->after);
    whole->vetting.proved += own->vetting.proved;
    whole->vetting.refuted += own->vetting.refuted;
    whole->vetting.inherited += own->vetting.inherited;
    whole->vetting.undecided += own->vetting.undecided;
    whole->candidates += part->run.candidates;
    whole->timeout_count += part->run.timeout_count;
    whole->ran_out_of_memory |= part->run.budget.ran_out;
    for (guint i = 0; i < part->solvers->len; i++)
        whole->ran_out_of_memory |= solver_memory_failures(part->solvers->pdata[i]) > 0;
}

static void describe_parts(const GPtrArray *parts, SynthResult *whole) {
    for (guint i = 0; i < parts->len; i++) {
        Part *part = parts->pdata[i];
        run_describe(&part->run, &part->result);
        add_counts(whole, part);
    }
    for (guint i = 0; i < parts->len; i++) {
        const GArray *misses = ((const Part *)parts->pdata[i])->result.misses;
        for (guint k = 0; k < misses->len; k++)
            g_array_append_vals(whole->misses, &g_array_index(misses, Miss, k),
                                is_miss_of_whole(parts, i, &g_array_index(misses, Miss, k)));
    }
}

SynthResult synth_run(const SynthOptions *options) {
    static const TypeKind KINDS[] = {TYPE_INT, TYPE_SCALABLE};
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    SynthResult result = {.rules = rule_list_new(),
                          .misses = g_array_new(FALSE, FALSE, sizeof(Miss))};
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        Part *part = part_new(options, KINDS[i]);
        if (!part)
            continue;
        g_ptr_array_add(parts, part);
        part_run(part);
        rules_unite(result.rules, part->result.rules, written);
    }
    result.text = rules_print_schemas(options->machine.target, result.rules, options->comment,
                                      &result.stanza_count);
    rules_name_as_written(written);
    describe_parts(parts, &result);
    for (guint i = 0; i < result.rules->len && options->findings; i++)
        report_describe_rule(options->findings, result.rules->pdata[i]);
    return result;
}

void synth_result_clear(SynthResult *result) {
    g_ptr_array_unref(result->rules);
    g_string_free(result->text, TRUE);
    g_array_unref(result->misses);
}
