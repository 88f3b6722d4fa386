#include "mine/trial.h"

#include "base/parallel.h"
#include "rules/format.h"
#include "llvm/measure.h"

enum { WITHOUT, WITH, WAY_COUNT };

static const uint32_t ANY_PLACE = UINT32_MAX;

// The functions of one specimen in which the rules fire.
typedef struct {
    GBytes *bitcode;
    GArray *places;
    GArray *costs[WAY_COUNT]; // NULL where the back end failed
} Site;

typedef struct {
    const Trial *trial;
    const GPtrArray *rules;
    const Tables *tables[WAY_COUNT];
    GArray *sites;
    uint32_t *firing_counts; // for each rule
} Comparison;

void trial_keep(Trial *trial, const GPtrArray *rules, guint first) {
    for (guint i = first; i < rules->len; i++)
        g_ptr_array_add(trial->kept, rules->pdata[i]);
    g_clear_pointer(&trial->tables, tables_free);
    trial->tables = tables_build(trial->machine.target, trial->kept, NULL);
}

void trial_clear(Trial *trial) {
    g_ptr_array_unref(trial->kept);
    g_clear_pointer(&trial->tables, tables_free);
}

static void site_clear(gpointer data) {
    Site *site = data;
    g_array_unref(site->places);
    g_clear_pointer(&site->costs[WITHOUT], g_array_unref);
    g_clear_pointer(&site->costs[WITH], g_array_unref);
}

static uint32_t count_firings(const GArray *firings, uint32_t place, uint32_t rule) {
    uint32_t count = 0;
    for (guint i = 0; i < firings->len; i++) {
        const Firing firing = g_array_index(firings, Firing, i);
        count += firing.rule == rule && (place == ANY_PLACE || firing.place == place);
    }
    return count;
}

// Of the functions in which the rules would fire by themselves, those where the kept ones let them.
static void add_site(const Comparison *comparison, const Specimen *specimen, const Tables *alone) {
    const Machine *machine = &comparison->trial->machine;
    g_autoptr(GArray) places = module_find_firings(specimen->module, machine, tables_words(alone));
    if (places->len == 0)
        return;
    const Tables *tables = comparison->tables[WITH];
    g_autoptr(GArray) firings =
        module_list_firings(specimen->bitcode, places, machine, tables_words(tables));
    for (guint i = places->len; i-- > 0;) {
        uint32_t total = 0;
        for (guint k = 0; k < comparison->rules->len; k++) {
            const uint32_t count =
                count_firings(firings, g_array_index(places, uint32_t, i),
                              tables_index_of(tables, comparison->rules->pdata[k]));
            comparison->firing_counts[k] += count;
            total += count;
        }
        if (total == 0)
            g_array_remove_index(places, i);
    }
    if (places->len > 0)
        g_array_append_vals(comparison->sites,
                            &(Site){.bitcode = specimen->bitcode, .places = g_array_ref(places)},
                            1);
}

static void measure_site(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Comparison *comparison = context;
    Site *site = &g_array_index(comparison->sites, Site, item / WAY_COUNT);
    const size_t way = item % WAY_COUNT;
    site->costs[way] = module_measure(site->bitcode, site->places, &comparison->trial->machine,
                                      tables_words(comparison->tables[way]));
}

// The instructions saved, but at least 1 if anything got better; or -1 if anything got worse.
static int64_t judge(const GArray *sites) {
    int64_t saving = 0;
    bool is_better = false;
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        for (guint k = 0; k < site->places->len; k++) {
            const FunctionCost *before = &g_array_index(site->costs[WITHOUT], FunctionCost, k);
            const FunctionCost *after = &g_array_index(site->costs[WITH], FunctionCost, k);
            if (function_got_worse(before, after))
                return -1;
            // NOLINTNEXTLINE(readability-suspicious-call-argument): going back would be worse
            is_better |= function_got_worse(after, before);
            saving += (int64_t)before->whole.instructions - after->whole.instructions;
        }
    }
    return is_better ? MAX(saving, 1) : 0;
}

static bool measure_sites(Comparison *comparison) {
    const GArray *sites = comparison->sites;
    parallel_for(comparison->trial->threads, (size_t)sites->len * WAY_COUNT, measure_site,
                 comparison);
    bool is_measured = true;
    for (guint i = 0; i < sites->len; i++)
        is_measured &= g_array_index(sites, Site, i).costs[WITHOUT] &&
                       g_array_index(sites, Site, i).costs[WITH];
    return is_measured;
}

bool trial_run(const Trial *trial, const GPtrArray *rules, uint32_t least_firings,
               Outcome *outcome) {
    const Target *target = trial->machine.target;
    g_autoptr(Tables) alone = tables_build(target, rules, NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, trial->kept, NULL, NULL);
    g_ptr_array_extend(all, (GPtrArray *)rules, NULL, NULL);
    g_autoptr(Tables) with = tables_build(target, all, NULL);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(Site));
    g_array_set_clear_func(sites, site_clear);
    g_autofree uint32_t *firing_counts = g_new0(uint32_t, rules->len);
    Comparison comparison = {trial, rules, {trial->tables, with}, sites, firing_counts};
    for (guint i = 0; alone && i < trial->specimens->len; i++)
        add_site(&comparison, &g_array_index(trial->specimens, Specimen, i), alone);

    g_autoptr(GPtrArray) fired = g_ptr_array_new();
    uint32_t firing_count = 0;
    for (guint i = 0; i < rules->len; i++) {
        firing_count += firing_counts[i];
        if (firing_counts[i] > 0)
            g_ptr_array_add(fired, rules->pdata[i]);
    }
    if (firing_count < least_firings)
        g_array_set_size(sites, 0);
    const bool is_measured = measure_sites(&comparison);
    *outcome = (Outcome){.saving = is_measured ? judge(sites) : -1};
    outcome->rules =
        outcome->saving > 0 ? g_string_free(rules_print(target, fired, ""), FALSE) : g_strdup("");
    return is_measured;
}

void trial_drop_idle(const Trial *trial, GPtrArray *rules) {
    if (rules->len < 2)
        return;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Firing));
    for (guint i = 0; i < trial->specimens->len; i++) {
        g_autoptr(GArray) firings =
            module_list_firings(g_array_index(trial->specimens, Specimen, i).bitcode, NULL,
                                &trial->machine, tables_words(trial->tables));
        g_array_append_vals(all, firings->data, firings->len);
    }
    for (guint i = rules->len; i-- > 0;)
        if (count_firings(all, ANY_PLACE, tables_index_of(trial->tables, rules->pdata[i])) == 0)
            g_ptr_array_remove_index(rules, i);
}
