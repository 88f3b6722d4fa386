// The stage that chooses rules. The smallest slices come first, and a rule is kept if it passes its
// trial on top of those kept so far. So a rule that only repeats a smaller one gains nothing, and
// goes.
#include "mine/job.h"

#include "mine/trial.h"
#include "rules/format.h"
#include "rules/prove.h"
#include "synth/describe.h"

#include <string.h>

typedef struct {
    const Job *job;
    Trial *trial; // with the base rules, then those kept
    GPtrArray *kept;
    GChecksum *state;  // of the search's context, the modules and the trial's rules
    GHashTable *tried; // the text of each trial, and whether it passed
} Selection;

static void digest_text(GChecksum *digest, const char *text) {
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

static char *text_of(const Selection *selection, const GPtrArray *rules) {
    return g_string_free(rules_print(selection->trial->machine.target, rules, ""), FALSE);
}

static bool fail_on_rule(const Job *job, const Rule *rule, GError **error) {
    g_autofree char *fault = g_strdup_printf("its rule '%s' is wrong", rule->name);
    return cache_fail_as_damaged(job->options->cache, fault, error);
}

static bool parse_outcome(const Job *job, const Outcome *outcome, GPtrArray *rules,
                          GError **error) {
    const guint first = rules->len;
    g_autoptr(GError) cause = NULL;
    if (outcome->rules && *outcome->rules &&
        !rules_parse("one of its rules", outcome->rules, strlen(outcome->rules), rules, &cause))
        return cache_fail_as_damaged(job->options->cache, cause->message, error);
    for (guint i = first; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->target != job->options->limits.machine.target ||
            !(rule_is_fold(rule) || rule_narrows(rule)))
            return fail_on_rule(job, rule, error);
    }
    return true;
}

static bool get_verdict(const Selection *selection, const GPtrArray *rules, const char *subject,
                        uint32_t least_firings, Outcome *verdict, GError **error) {
    const Job *job = selection->job;
    g_autoptr(GChecksum) state = g_checksum_copy(selection->state);
    g_checksum_update(state, (const guchar *)&least_firings, sizeof least_firings);
    const char *context = g_checksum_get_string(state);
    if (!cache_get(job->options->cache, context, subject, verdict, error))
        return false;
    if (verdict->rules)
        return true;
    const bool is_repeatable = trial_run(selection->trial, rules, least_firings, verdict);
    job->result->failure_count += !is_repeatable;
    return !is_repeatable || cache_put(job->options->cache, context, subject, verdict, error);
}

// Rules that only work together are tried together. `saving` is what one firing saves by itself:
// more than that would be the luck of a schedule.
static bool try_rules(const Selection *selection, const GPtrArray *rules, int64_t saving,
                      bool *passed, GError **error) {
    g_autofree char *subject = text_of(selection, rules);
    gpointer earlier = NULL;
    if (g_hash_table_lookup_extended(selection->tried, subject, NULL, &earlier)) {
        *passed = earlier != NULL;
        return true;
    }
    g_auto(Outcome) verdict = {0};
    const guint old_count = selection->kept->len;
    const uint32_t least_saving = selection->job->options->least_saving;
    const uint32_t least_firings = (uint32_t)((least_saving - 1) / MAX(saving, 1) + 1);
    if (!get_verdict(selection, rules, subject, least_firings, &verdict, error) ||
        (verdict.saving >= least_saving &&
         !parse_outcome(selection->job, &verdict, selection->kept, error)))
        return false;
    *passed = selection->kept->len > old_count;
    if (*passed) {
        trial_keep(selection->trial, selection->kept, old_count);
        digest_text(selection->state, verdict.rules);
        selection->job->result->saving += verdict.saving;
    }
    g_hash_table_insert(selection->tried, g_steal_pointer(&subject), GINT_TO_POINTER(*passed));
    return true;
}

// All those for one type at once, as a region needs a rule for each of its operations.
static bool try_narrowing(const Selection *selection, Type t, GError **error) {
    const Job *job = selection->job;
    g_autoptr(GPtrArray) rules = rule_list_new();
    for (guint i = 0; i < job->leads->len; i++) {
        const Lead *lead = lead_at(job, i);
        if (lead->slice->goal == GOAL_NARROWER && type_equal(slice_type(lead->slice), t) &&
            !parse_outcome(job, &lead->outcome, rules, error))
            return false;
    }
    rules_name(rules);
    return try_rules(selection, rules, 1, &(bool){false}, error);
}

static void describe_lead(const Selection *selection, const Lead *lead, const Rule *rule,
                          bool passed) {
    Report *report = selection->job->options->findings;
    g_autofree char *name = rule_describe(lead->slice->rule);
    g_autofree char *note = g_strdup_printf("Weight %" G_GUINT64_FORMAT
                                            ". Alone it saves %" G_GINT64_FORMAT " instructions.",
                                            lead->slice->weight, lead->outcome.saving);
    ReportItem *item = report_add_item(report, name, passed ? ITEM_FOLDED : ITEM_MISSED, note);
    item->compares = compares_under(rule->graph, rule->source);
    g_autoptr(GString) text = g_string_new(NULL);
    rule_print(rule, text);
    report_add_listing(report, item, "Slice", strchr(lead->slice->text, '\n') + 1);
    report_add_listing(report, item, "Rule", strchr(text->str, '\n') + 1);
}

static bool try_lead(const Selection *selection, const Lead *lead, GError **error) {
    if (lead->slice->goal == GOAL_NARROWER)
        return try_narrowing(selection, slice_type(lead->slice), error);
    g_autoptr(GPtrArray) alternatives = rule_list_new();
    if (!parse_outcome(selection->job, &lead->outcome, alternatives, error))
        return false;
    bool passed = false;
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    for (guint i = 0; i < alternatives->len && !passed; i++) {
        g_ptr_array_set_size(one, 0);
        g_ptr_array_add(one, alternatives->pdata[i]);
        if (!try_rules(selection, one, lead->outcome.saving, &passed, error))
            return false;
    }
    if (selection->job->options->findings && one->len > 0)
        describe_lead(selection, lead, one->pdata[0], passed);
    return true;
}

static int by_size(gconstpointer a, gconstpointer b) {
    const Rule *first = (*(const Lead *const *)a)->slice->rule;
    const Rule *second = (*(const Lead *const *)b)->slice->rule;
    return (int)graph_instruction_count(first->graph, first->source) -
           (int)graph_instruction_count(second->graph, second->source);
}

static bool try_leads(const Selection *selection, GError **error) {
    const Job *job = selection->job;
    g_autoptr(GPtrArray) leads = g_ptr_array_new();
    for (guint i = 0; i < job->leads->len; i++)
        if (lead_at(job, i)->outcome.rules && *lead_at(job, i)->outcome.rules)
            g_ptr_array_add(leads, lead_at(job, i));
    g_ptr_array_sort(leads, by_size);
    for (guint i = 0; i < leads->len; i++) {
        if (job->options->report)
            job->options->report("trying", i, leads->len);
        if (!try_lead(selection, leads->pdata[i], error))
            return false;
    }
    return true;
}

// ---- A cache is a file like any other, so what comes from it is proved again.

typedef struct {
    const GPtrArray *rules;
    GPtrArray *solvers;
    double seconds;
    Verdict *verdicts;
} Proofs;

static void prove_again(void *context, size_t item, uint32_t worker) {
    const Proofs *proofs = context;
    const Rule *rule = proofs->rules->pdata[item];
    g_auto(RuleProof) result = rule_prove(rule, UNDEF_ANY_SET, proofs->solvers->pdata[worker],
                                          deadline_in(proofs->seconds * rule->types.count));
    proofs->verdicts[item] = result.proof.verdict;
}

static bool keep_proved(const Job *job, GPtrArray *rules, GError **error) {
    const MineOptions *options = job->options;
    g_autoptr(GPtrArray) solvers = solver_pool_new(options->threads);
    g_autofree Verdict *verdicts = g_new(Verdict, rules->len);
    parallel_for(options->threads, rules->len, prove_again,
                 &(Proofs){rules, solvers, options->limits.seconds, verdicts});
    for (guint i = 0; i < solvers->len; i++)
        job->result->ran_out_of_memory |= solver_memory_failures(solvers->pdata[i]) > 0;
    for (guint i = rules->len; i-- > 0;) {
        if (verdicts[i] == VERDICT_REFUTED)
            return fail_on_rule(job, rules->pdata[i], error);
        if (verdicts[i] != VERDICT_PROVED) {
            ++*(job->result->ran_out_of_memory ? &job->result->failure_count
                                               : &job->result->timeout_count);
            g_ptr_array_remove_index(rules, i);
        }
    }
    return true;
}

static void specimen_clear(gpointer specimen) {
    g_bytes_unref(((Specimen *)specimen)->bitcode);
}

static GArray *list_specimens(const GPtrArray *modules, GChecksum *digest) {
    GArray *specimens = g_array_new(FALSE, FALSE, sizeof(Specimen));
    g_array_set_clear_func(specimens, specimen_clear);
    for (guint i = 0; i < modules->len; i++) {
        const Specimen specimen = {modules->pdata[i], module_bitcode(modules->pdata[i])};
        g_checksum_update(digest, g_bytes_get_data(specimen.bitcode, NULL),
                          (gssize)g_bytes_get_size(specimen.bitcode));
        g_array_append_val(specimens, specimen);
    }
    return specimens;
}

bool job_select(const Job *job, GError **error) {
    const MineOptions *options = job->options;
    g_autoptr(GChecksum) state = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GArray) specimens = list_specimens(options->modules, state);
    g_autoptr(GPtrArray) kept = rule_list_new();
    g_auto(Trial) trial = {options->limits.machine, specimens, options->threads, g_ptr_array_new(),
                           NULL};
    trial_keep(&trial, options->base_rules ? options->base_rules : kept, 0);
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Selection selection = {job, &trial, kept, state, tried};
    g_autofree char *base = text_of(&selection, trial.kept);
    digest_text(state, job->context);
    digest_text(state, base);
    if (!try_leads(&selection, error))
        return false;
    trial_drop_idle(&trial, kept);
    if (!keep_proved(job, kept, error))
        return false;
    job->result->vetting =
        rules_vet(kept, &options->limits.machine, options->threads, options->report);
    rules_sort(kept);
    rules_name(kept);
    for (guint i = 0; options->findings && i < kept->len; i++)
        report_describe_rule(options->findings, kept->pdata[i]);
    job->result->rules = g_steal_pointer(&kept);
    return true;
}
