// Narrows and removes rules, judged by what the whole set makes of every case.
#include "synth/run.h"

static void remove_type(Rule *rule, Type type) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rule->types.count; i++)
        if (!type_equal(rule->types.types[i], type))
            rule->types.types[kept++] = rule->types.types[i];
    rule->types.count = kept;
}

static bool has_fired(const Case *one, const Rule *rule) {
    for (uint32_t i = 0; i < one->rewritten.count; i++)
        if (one->rewritten.firings[i].rule == rule)
            return true;
    return false;
}

// The back end has its own tricks with repeated operands and with constants, which a general rule
// may get in the way of.
static void narrow(Firing firing, Type type) {
    if (firing.aliases)
        firing.rule->distinct |= firing.aliases;
    else if (firing.constants)
        firing.rule->nonconstant |= firing.constants;
    else
        remove_type(firing.rule, type);
}

static bool fires_any(const Run *run, const Instance *instance, GHashTable *rules) {
    for (uint32_t type = 0; type < run->options->types.count; type++)
        for (uint32_t i = 0; i < instance->cases[type].rewritten.count; i++)
            if (g_hash_table_contains(rules, instance->cases[type].rewritten.firings[i].rule))
                return true;
    return false;
}

// Each round narrows some rule, so it ends.
void run_remove_harm(Run *run, const GPtrArray *instances) {
    for (;;) {
        g_autoptr(GHashTable) narrowed = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < instances->len; i++) {
            for (uint32_t type = 0; type < run->options->types.count; type++) {
                const Case *one = &((const Instance *)instances->pdata[i])->cases[type];
                if (!case_is_harmed(one))
                    continue;
                narrow(one->rewritten.firings[0], run->options->types.types[type]);
                g_hash_table_add(narrowed, one->rewritten.firings[0].rule);
            }
        }
        if (g_hash_table_size(narrowed) == 0)
            return;
        g_autoptr(GPtrArray) affected = g_ptr_array_new();
        for (guint i = 0; i < instances->len; i++)
            if (fires_any(run, instances->pdata[i], narrowed))
                g_ptr_array_add(affected, instances->pdata[i]);
        run_reprice(run, affected);
    }
}

// A rule at one type, and the instances on which it fires there.
typedef struct {
    Rule *rule;
    GPtrArray *instances;
    bool is_covered;
} Duty;

typedef struct {
    const Run *run;
    uint32_t type;
    GArray *duties;
} Review;

// Asks for the prices without the rule. The answer holds once they have settled.
static bool others_do_as_well(const Review *review, const Duty *duty, bool is_settled) {
    for (guint i = 0; i < duty->instances->len; i++) {
        const Instance *instance = duty->instances->pdata[i];
        Rewritten rewritten;
        const Price price =
            case_rewrite(review->run, instance, review->type, duty->rule, &rewritten);
        if (is_settled && !price_within(price, instance->cases[review->type].current))
            return false;
    }
    return true;
}

static void request_duty(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Review *review = context;
    others_do_as_well(review, &g_array_index(review->duties, Duty, item), false);
}

static void judge_duty(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Review *review = context;
    Duty *duty = &g_array_index(review->duties, Duty, item);
    duty->is_covered = others_do_as_well(review, duty, true);
}

static void duty_clear(gpointer duty) {
    g_ptr_array_unref(((Duty *)duty)->instances);
}

// The most specific rules first.
static GArray *list_duties(const Run *run, const GPtrArray *instances, uint32_t type) {
    GArray *duties = g_array_new(FALSE, FALSE, sizeof(Duty));
    g_array_set_clear_func(duties, duty_clear);
    for (guint i = run->rules->len; i-- > 0;) {
        Rule *rule = run->rules->pdata[i];
        if (!type_list_has(&rule->types, run->options->types.types[type]) || rule_merges(rule))
            continue;
        const Duty duty = {rule, g_ptr_array_new(), false};
        for (guint k = 0; k < instances->len; k++)
            if (has_fired(&((const Instance *)instances->pdata[k])->cases[type], rule))
                g_ptr_array_add(duty.instances, instances->pdata[k]);
        g_array_append_val(duties, duty);
    }
    return duties;
}

// Two rules may each cover the other, so a rule stays if a removed one now leans on it, or if it
// would itself lean on a removed one.
static bool claim_removal(const Review *review, const Duty *duty, GHashTable *leaned_on,
                          GHashTable *touched) {
    bool is_free = duty->is_covered && !g_hash_table_contains(leaned_on, duty->rule);
    for (guint i = 0; is_free && i < duty->instances->len; i++)
        is_free = !g_hash_table_contains(touched, duty->instances->pdata[i]);
    for (guint i = 0; is_free && i < duty->instances->len; i++) {
        Rewritten rewritten;
        const Instance *instance = duty->instances->pdata[i];
        const Price price =
            case_rewrite(review->run, instance, review->type, duty->rule, &rewritten);
        meter_settle(review->run->meter, NULL);
        is_free = price_within(price, instance->cases[review->type].current);
        for (uint32_t k = 0; k < rewritten.count; k++)
            g_hash_table_add(leaned_on, rewritten.firings[k].rule);
        g_hash_table_add(touched, duty->instances->pdata[i]);
    }
    return is_free;
}

void run_remove_covered(Run *run, const GPtrArray *instances) {
    const SynthOptions *options = run->options;
    for (uint32_t type = 0; type < options->types.count; type++) {
        if (options->report)
            options->report("pruning", type, options->types.count);
        g_autoptr(GArray) duties = list_duties(run, instances, type);
        Review review = {run, type, duties};
        parallel_for(options->threads, duties->len, request_duty, &review);
        meter_settle(run->meter, NULL);
        parallel_for(options->threads, duties->len, judge_duty, &review);
        g_autoptr(GHashTable) leaned_on = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) touched = g_hash_table_new(NULL, NULL);
        for (guint i = 0; i < duties->len; i++)
            if (claim_removal(&review, &g_array_index(duties, Duty, i), leaned_on, touched))
                remove_type(g_array_index(duties, Duty, i).rule, options->types.types[type]);
    }
    run_reprice(run, instances);
}
