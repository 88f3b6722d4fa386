#include "mine/mine.h"

#include "mine/job.h"
#include "rules/digest.h"
#include "llvm/codegen.h"

// Raised whenever the search may find something else for the same slice, records and limits.
enum { SEARCH_EDITION = 3 };

static void digest_records(const Target *target, GString *text) {
    g_autofree char *meanings = target_digest(target);
    g_string_append(text, meanings);
    for (const RegisterClass *registers = target->classes;
         registers < target->classes + target->class_count; registers++) {
        g_string_append_printf(text, "\n%s %s %u %u ", registers->name, registers->features,
                               registers->zero_cost, registers->constant_cost);
        type_list_print(text, &registers->types);
    }
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++) {
        g_string_append_printf(text, "\n%s %u ", record->signature.name, record->cost);
        type_list_print(text, &record->types);
        for (size_t i = 0; i < WIDTH_COUNT; i++)
            g_string_append_printf(text, " %s", record->features[i]);
    }
}

static char *digest_context(const SliceLimits *limits, GError **error) {
    const Machine *machine = &limits->machine;
    const bool is_generic = target_is_generic(machine->target);
    g_autofree char *back_end = is_generic ? g_strdup("") : codegen_version(error);
    if (!back_end)
        return NULL;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%d %s %s %s %s %s %a", SEARCH_EDITION, FOLDRY_VERSION, back_end,
                    machine->target->name, is_generic ? "" : machine->cpu,
                    is_generic ? "" : machine->features, limits->seconds);
    digest_records(machine->target, text);
    g_checksum_update(digest, (const guchar *)text->str, (gssize)text->len);
    return g_strdup(g_checksum_get_string(digest));
}

static void lead_clear(gpointer lead) {
    outcome_clear(&((Lead *)lead)->outcome);
}

static GArray *list_leads(const MineOptions *options, Harvest *harvest, uint32_t index,
                          uint32_t count, MineResult *result) {
    for (guint i = 0; i < options->modules->len; i++) {
        if (options->report)
            options->report("slicing", i, options->modules->len);
        g_autoptr(GPtrArray) functions = module_functions(options->modules->pdata[i]);
        for (guint k = 0; k < functions->len; k++)
            harvest_add(harvest, functions->pdata[k]);
    }
    g_autoptr(GPtrArray) slices = harvest_rank(harvest);
    GArray *leads = g_array_new(FALSE, FALSE, sizeof(Lead));
    g_array_set_clear_func(leads, lead_clear);
    for (size_t rank = index; rank < MIN(slices->len, options->most_slices); rank += count)
        g_array_append_vals(leads, &(Lead){.slice = slices->pdata[rank]}, 1);
    *result = (MineResult){.slice_count = slices->len, .searched_count = leads->len};
    return leads;
}

bool mine_shard(const MineOptions *options, uint32_t index, uint32_t count, Cache *part,
                MineResult *result, GError **error) {
    g_autofree char *context = digest_context(&options->limits, error);
    if (!context)
        return false;
    g_autoptr(Harvest) harvest = harvest_new(&options->limits.machine);
    g_autoptr(GArray) leads = list_leads(options, harvest, index % count, count, result);
    const Job job = {options, result, context, leads};
    return job_search(&job, error) &&
           (part ? job_fill_part(&job, part, error) : job_select(&job, error));
}

bool mine_run(const MineOptions *options, MineResult *result, GError **error) {
    return mine_shard(options, 0, 1, NULL, result, error);
}
