// The stage that searches the slices. Each outcome goes to the cache as soon as it is known.
#include "mine/job.h"

typedef struct {
    const Job *job;
    GPtrArray *missing; // of Lead
    GMutex lock;
    GError *error; // the first
} Searches;

static bool look_up(const Job *job, Lead *lead, GError **error) {
    return cache_get(job->options->cache, job->context, lead->slice->text, &lead->outcome, error);
}

static bool has_failed(Searches *searches) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&searches->lock);
    return searches->error != NULL;
}

// Another run on the same cache may have got there since.
static void search_lead(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Searches *searches = context;
    const Job *job = searches->job;
    const MineOptions *options = job->options;
    Lead *lead = searches->missing->pdata[item];
    if (has_failed(searches))
        return;
    if (options->report)
        options->report("searching", item, searches->missing->len);
    g_autoptr(GError) error = NULL;
    Improvement found = {.is_repeatable = true};
    if (look_up(job, lead, &error) && !lead->outcome.rules) {
        found = slice_improve(lead->slice, lead->original, &options->limits);
        lead->outcome = found.outcome;
        lead->has_failed = !found.is_repeatable;
        if (found.is_repeatable)
            cache_put(options->cache, job->context, lead->slice->text, &lead->outcome, &error);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&searches->lock);
    job->result->candidates += found.candidates;
    job->result->failure_count += !found.is_repeatable;
    job->result->ran_out_of_memory |= found.ran_out_of_memory;
    if (!searches->error)
        searches->error = g_steal_pointer(&error);
}

static bool search_missing(const Job *job, GPtrArray *missing, GError **error) {
    const MineOptions *options = job->options;
    const Machine *machine = &options->limits.machine;
    g_autoptr(Meter) spelled = meter_new(machine, WRITE_SPELLINGS, options->threads);
    g_autoptr(Meter) intrinsics = meter_new(machine, WRITE_INTRINSICS, options->threads);
    for (guint i = 0; i < missing->len; i++) {
        Lead *lead = missing->pdata[i];
        const Slice *slice = lead->slice;
        if (slice->goal == GOAL_CHEAPER)
            lead->original =
                meter_request_rule(slice_writing(slice) == WRITE_INTRINSICS ? intrinsics : spelled,
                                   slice->rule, slice->rule->source, slice_type(slice));
    }
    meter_settle(spelled, options->report);
    meter_settle(intrinsics, options->report);
    Searches searches = {.job = job, .missing = missing};
    g_mutex_init(&searches.lock);
    parallel_for(options->threads, missing->len, search_lead, &searches);
    g_mutex_clear(&searches.lock);
    if (searches.error)
        g_propagate_error(error, searches.error);
    return !searches.error;
}

// A part names the slices on which its shard failed, and the merge searches those again.
static char *context_of_failures(const Job *job) {
    return g_strconcat("failed ", job->context, NULL);
}

bool job_fill_part(const Job *job, Cache *part, GError **error) {
    g_autofree char *failures = context_of_failures(job);
    for (guint i = 0; i < job->leads->len; i++) {
        const Lead *lead = lead_at(job, i);
        if (!cache_put(part, lead->has_failed ? failures : job->context, lead->slice->text,
                       &lead->outcome, error))
            return false;
    }
    return true;
}

static bool check_parts_cover(const Job *job, const GPtrArray *missing, GError **error) {
    g_autofree char *failures = context_of_failures(job);
    guint untried = 0;
    for (guint i = 0; i < missing->len; i++) {
        g_auto(Outcome) failure = {0};
        if (!cache_get(job->options->cache, failures,
                       ((const Lead *)missing->pdata[i])->slice->text, &failure, error))
            return false;
        untried += !failure.rules;
    }
    return untried == 0 ||
           fail(error,
                "%u of %u slices are in none of the parts: a shard is missing, or was run on "
                "other input or with other options",
                untried, job->leads->len);
}

bool job_search(const Job *job, GError **error) {
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (guint i = 0; i < job->leads->len; i++) {
        if (!look_up(job, lead_at(job, i), error))
            return false;
        if (!lead_at(job, i)->outcome.rules)
            g_ptr_array_add(missing, lead_at(job, i));
    }
    if (job->options->only_merges && !check_parts_cover(job, missing, error))
        return false;
    job->result->cached_count = job->leads->len - missing->len;
    if (!search_missing(job, missing, error))
        return false;
    for (guint i = 0; i < job->leads->len; i++) {
        const Outcome *outcome = &lead_at(job, i)->outcome;
        job->result->found_count += outcome->rules && *outcome->rules;
        job->result->timeout_count += outcome->timed_out;
    }
    return true;
}
