#include "mine/trial.h"

#include "base/parallel.h"
#include "rules/format.h"
#include "llvm/measure.h"

enum { WITHOUT, WITH, WAY_COUNT };

// The functions of one specimen in which the rules fire.
typedef struct {
    GBytes *bitcode;
    GArray *places;
    Measurement ways[WAY_COUNT];
    bool is_measured[WAY_COUNT];
} Site;

typedef struct {
    const Machine *machine;
    GArray *sites;
    const Tables *tables[WAY_COUNT];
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
    measurement_clear(&site->ways[WITHOUT]);
    measurement_clear(&site->ways[WITH]);
}

static GArray *find_sites(const Trial *trial, const GPtrArray *rules) {
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(Site));
    g_array_set_clear_func(sites, site_clear);
    g_autoptr(Tables) tables = tables_build(trial->machine.target, rules, NULL);
    for (guint i = 0; tables && i < trial->specimens->len; i++) {
        const Specimen *specimen = &g_array_index(trial->specimens, Specimen, i);
        Site site = {
            .bitcode = specimen->bitcode,
            .places = module_find_firings(specimen->module, &trial->machine, tables_words(tables))};
        if (site.places->len > 0)
            g_array_append_val(sites, site);
        else
            site_clear(&site);
    }
    return sites;
}

static void measure_site(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Comparison *comparison = context;
    Site *site = &g_array_index(comparison->sites, Site, item / WAY_COUNT);
    const size_t way = item % WAY_COUNT;
    site->is_measured[way] =
        module_measure(site->bitcode, site->places, comparison->machine,
                       tables_words(comparison->tables[way]), &site->ways[way], NULL);
}

// The instructions saved, but at least 1 if anything got better; or -1 if anything got worse.
static int64_t judge(const GArray *sites) {
    int64_t saving = 0;
    bool is_better = false;
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        for (guint k = 0; k < site->places->len; k++) {
            const FunctionCost *before = &g_array_index(site->ways[WITHOUT].costs, FunctionCost, k);
            const FunctionCost *after = &g_array_index(site->ways[WITH].costs, FunctionCost, k);
            if (function_got_worse(before, after))
                return -1;
            // NOLINTNEXTLINE(readability-suspicious-call-argument): going back would be worse
            is_better |= function_got_worse(after, before);
            saving += (int64_t)before->whole.instructions - after->whole.instructions;
        }
    }
    return is_better ? MAX(saving, 1) : 0;
}

static bool is_among(const GArray *fired, const Tables *tables, const Rule *rule) {
    const uint32_t index = tables_index_of(tables, rule);
    for (guint i = 0; i < fired->len; i++)
        if (g_array_index(fired, uint32_t, i) == index)
            return true;
    return false;
}

static bool has_fired(const Comparison *comparison, const Rule *rule) {
    for (guint i = 0; i < comparison->sites->len; i++)
        if (is_among(g_array_index(comparison->sites, Site, i).ways[WITH].fired,
                     comparison->tables[WITH], rule))
            return true;
    return false;
}

bool trial_run(const Trial *trial, const GPtrArray *rules, Outcome *outcome) {
    const Target *target = trial->machine.target;
    g_autoptr(GArray) sites = find_sites(trial, rules);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, trial->kept, NULL, NULL);
    g_ptr_array_extend(all, (GPtrArray *)rules, NULL, NULL);
    g_autoptr(Tables) with = tables_build(target, all, NULL);
    Comparison comparison = {&trial->machine, sites, {trial->tables, with}};
    parallel_for(trial->threads, (size_t)sites->len * WAY_COUNT, measure_site, &comparison);
    bool is_measured = true;
    for (guint i = 0; i < sites->len; i++)
        is_measured &= g_array_index(sites, Site, i).is_measured[WITHOUT] &&
                       g_array_index(sites, Site, i).is_measured[WITH];
    *outcome = (Outcome){.saving = is_measured ? judge(sites) : -1};
    g_autoptr(GPtrArray) fired = g_ptr_array_new();
    for (guint i = 0; outcome->saving > 0 && i < rules->len; i++)
        if (has_fired(&comparison, rules->pdata[i]))
            g_ptr_array_add(fired, rules->pdata[i]);
    outcome->rules =
        fired->len ? g_string_free(rules_print(target, fired, ""), FALSE) : g_strdup("");
    return is_measured;
}

void trial_drop_idle(const Trial *trial, GPtrArray *rules) {
    if (rules->len < 2)
        return;
    const Tables *tables = trial->tables;
    g_autoptr(GArray) fired = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint i = 0; i < trial->specimens->len; i++)
        module_list_firings(g_array_index(trial->specimens, Specimen, i).bitcode, &trial->machine,
                            tables_words(tables), fired);
    for (guint i = rules->len; i-- > 0;)
        if (!is_among(fired, tables, rules->pdata[i]))
            g_ptr_array_remove_index(rules, i);
}
