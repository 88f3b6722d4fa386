// Each value of the function is searched for in turn, among short programs that may use the values
// around it. What is cheaper takes its place, until nothing is. Then the function is searched as a
// whole, if it is one block of operations on numbers.
#include "synth/superopt.h"

#include "base/diff.h"
#include "ir/copy.h"
#include "synth/scope.h"
#include "llvm/host.h"

enum {
    MOST_COST_FOR_VALUE = 3,
    EFFORT_FOR_VALUE = 1 << 21,
    LEAST_LONG_COST = 6,
    MOST_COST_FOR_RARE_OPS = 3
};

static const double SECONDS_FOR_VALUE = 4;
static const double SHARE_FOR_VALUES = 0.75;
static const double SHARES[] = {
    [REPERTOIRE_WIDE] = 0.1, [REPERTOIRE_NONE] = 0.8, [REPERTOIRE_USUAL] = 1};
static const double LEAST_SHARE = 0.02; // for the whole, when the values have overrun

typedef struct {
    const SuperoptOptions *options;
    Machine machine; // with the function's own features, less what it may not use
    Draft draft;
    Deadline deadline;
    GHashTable *searched; // the keys of cones that gave nothing
    const char *limit;    // that cut the search of the values short; or NULL
    SuperoptResult result;
} Job;

void superopt_result_clear(SuperoptResult *result) {
    g_clear_pointer(&result->space, g_free);
    g_clear_pointer(&result->reason, g_free);
    g_clear_pointer(&result->diff, g_free);
}

static bool is_for_machine(const Job *job) {
    return !target_is_generic(job->machine.target);
}

static uint32_t cost_now(const Job *job) {
    return job->draft.cost.whole.instructions;
}

static ScopeQuery query_until(const Job *job, Deadline deadline) {
    const SuperoptOptions *options = job->options;
    return (ScopeQuery){.space = {.target = job->machine.target,
                                  .features = job->machine.enabled,
                                  .ops = options->ops,
                                  .simd = options->simd},
                        .search = {.undef = options->undef,
                                   .threads = options->threads,
                                   .deadline = deadline,
                                   .solver = options->solver},
                        .memory = options->memory,
                        .cost_to_beat = cost_now(job)};
}

// ---- Value by value

// Of the instructions that would go with the value. A cone has no accesses for the back end to
// price.
static uint32_t own_cost(const Job *job, uint32_t value) {
    g_auto(Cone) own = {0};
    cone_open(&own, job->draft.function, value, false);
    if (own.contents != NO_VALUE)
        return own.own_count + MOST_COST_FOR_VALUE;
    if (!is_for_machine(job))
        return own.own_count;
    g_autoptr(GArray) costs = draft_price_all(&job->draft);
    return costs ? g_array_index(costs, FunctionCost, costs->len - 1).whole.instructions : 0;
}

// `cost` is UINT32_MAX until it has been asked for.
static bool improve_value(Job *job, uint32_t value, bool may_keep, uint32_t *cost,
                          Deadline deadline) {
    g_auto(Cone) cone = {0};
    g_auto(Scope) scope = {0};
    if (!cone_open(&cone, job->draft.function, value, true) ||
        scope_open(&scope, &job->draft, &cone, may_keep))
        return false;
    g_autoptr(GBytes) key = scope_key(&scope);
    if (!g_hash_table_add(job->searched, g_bytes_ref(key)))
        return false;
    if (*cost == UINT32_MAX)
        *cost = own_cost(job, value);
    // What one instruction of a machine can give way to, LLVM has found.
    if (*cost <= is_for_machine(job))
        return false;
    ScopeQuery query =
        query_until(job, (Deadline){MIN(deadline.at, deadline_in(SECONDS_FOR_VALUE).at)});
    query.search.max_cost = MIN(*cost - 1, MOST_COST_FOR_VALUE);
    query.search.total_to_beat = *cost;
    query.search.effort = EFFORT_FOR_VALUE;
    const ScopeReport report = scope_search(&scope, &query);
    job->result.candidates += report.result.candidates;
    return report.is_adopted && g_hash_table_remove(job->searched, key);
}

// On a machine, programs that merely write the last instruction anew would crowd out the others.
static void improve_values(Job *job, Deadline deadline) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t value = 0; value < function_value_count(job->draft.function); value++) {
            if (deadline_passed(deadline)) {
                job->limit = "time";
                return;
            }
            const uint32_t count = function_value_count(job->draft.function);
            uint32_t cost = UINT32_MAX;
            if ((!is_for_machine(job) || !improve_value(job, value, false, &cost, deadline)) &&
                !improve_value(job, value, true, &cost, deadline))
                continue;
            has_changed = true;
            value -= MIN(value, count - MIN(count, function_value_count(job->draft.function)));
        }
    }
}

// A step that gains nothing may lead to one that does. The rules have their proofs already.
static void take_step(Job *job, Edit edit, Deadline deadline) {
    g_autoptr(GArray) prices = draft_price(&job->draft, &edit, 1);
    FunctionCost *price = &g_array_index(prices, FunctionCost, 0);
    const Method method = {job->options->solver, job->options->undef, 1, deadline.at - clock_now()};
    if (edit.kind == EDIT_RULES
            ? !function_got_worse(&job->draft.cost, price)
            : price->whole.instructions < cost_now(job) &&
                  !function_got_worse(&job->draft.cost, price) &&
                  draft_proves(&job->draft, job->draft.function, &edit, &method))
        draft_commit(&job->draft, &edit, price);
}

// ---- The whole

// What holds of a narrower space stands, unless there is more to say of this one.
static void conclude(Job *job, const SearchResult *search, bool is_adopted) {
    static const char *const REASONS[] = {
        [END_SETTLED] = "the back end made the programs found no cheaper",
        [END_TIME] = "the time limit cut the search short",
        [END_MEMORY] = "the memory limit cut the search short",
        [END_INCONCLUSIVE] = "poison, undef or the solver left some candidates undecided",
    };
    SuperoptResult *result = &job->result;
    g_autofree char *narrower = g_steal_pointer(&result->space);
    g_clear_pointer(&result->reason, g_free);
    if (result->is_shortest && !is_adopted && search->ruled_out < cost_now(job)) {
        result->space = g_strdup_printf("%s; and programs of cost below %u, made of %s", narrower,
                                        search->ruled_out, search->space);
        return;
    }
    result->is_shortest = search->ruled_out >= cost_now(job);
    result->space =
        g_strdup_printf("programs of cost below %u, made of %s", cost_now(job), search->space);
    result->status = result->is_shortest ? STATUS_OPTIMAL : STATUS_TIMEOUT;
    if (!result->is_shortest)
        result->reason = g_strdup(REASONS[search->end]);
}

static void give_up(Job *job, const char *obstacle) {
    const bool has_searched_values = job->options->tables && job->draft.cost.loops;
    g_autofree char *cut =
        job->limit ? g_strdup_printf(", and the %s limit cut that short", job->limit) : NULL;
    job->result.status = job->limit ? STATUS_TIMEOUT : STATUS_UNSUPPORTED;
    job->result.reason = g_strconcat(
        obstacle, has_searched_values ? "; so it was searched only value by value" : NULL, cut,
        NULL);
}

static void search_whole(Job *job, Repertoire repertoire) {
    const SuperoptOptions *options = job->options;
    ScopeQuery query =
        query_until(job, (Deadline){MAX(deadline_share(job->deadline, SHARES[repertoire]).at,
                                        deadline_in(options->seconds * LEAST_SHARE).at)});
    query.cost_to_beat += options->is_fresh && job->draft.edits->len == 0;
    query.space.repertoire = repertoire;
    query.search.max_cost =
        repertoire == REPERTOIRE_WIDE ? MOST_COST_FOR_RARE_OPS : MAX(query.cost_to_beat, 1) - 1;
    query.search.leaves_hopeless = job->result.is_shortest;
    g_auto(Scope) scope = {0};
    const char *problem = scope_open(&scope, &job->draft, NULL, false);
    ScopeReport report = problem ? (ScopeReport){.problem = problem} : scope_search(&scope, &query);
    job->result.candidates += report.result.candidates;
    if (!report.problem)
        conclude(job, &report.result, report.is_adopted);
    else if (repertoire == REPERTOIRE_USUAL)
        give_up(job, report.problem);
    search_result_clear(&report.result);
}

// ---- The function

// Without the numbers of attribute groups, which a new declaration shifts.
static char *plain_text(Function *function) {
    g_autofree char *text = function_text(function);
    g_autoptr(GRegex) group = g_regex_new(" #\\d+(?=[ ,\\n])", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(group, text, -1, 0, "", 0, NULL);
}

static void rewrite(Job *job, Module *module, Function *function) {
    const GArray *edits = job->draft.edits;
    if (g_array_index(edits, Edit, edits->len - 1).kind != EDIT_BODY)
        function_name_values(function);
    g_autofree char *before = plain_text(function);
    for (guint i = 0; i < edits->len; i++)
        edit_apply(&g_array_index(edits, Edit, i), module, function, &job->draft.machine);
    g_autofree char *after = plain_text(function);
    job->result.diff = text_diff(before, after);
}

static bool improve(Job *job) {
    const SuperoptOptions *options = job->options;
    const uint32_t before = job->result.cost_before = cost_now(job);
    if (options->tables) {
        const Deadline deadline = deadline_share(job->deadline, SHARE_FOR_VALUES);
        take_step(job, (Edit){.kind = EDIT_LOCALS}, deadline);
        take_step(job, (Edit){EDIT_RULES, .tables = options->tables}, deadline);
        improve_values(job, deadline);
    }
    // A long program may spell out a rare operation. Fewer operations let the search go deeper.
    const bool may_vary_ops = !is_for_machine(job) && !options->ops;
    if (may_vary_ops && cost_now(job) >= LEAST_LONG_COST)
        search_whole(job, REPERTOIRE_WIDE);
    if (may_vary_ops && cost_now(job) >= LEAST_LONG_COST)
        search_whole(job, REPERTOIRE_NONE);
    search_whole(job, REPERTOIRE_USUAL);
    job->result.cost_after = MIN(cost_now(job), before);
    if (cost_now(job) < before)
        job->result.status = STATUS_IMPROVED;
    return cost_now(job) < before || (options->is_fresh && job->draft.edits->len > 0);
}

SuperoptResult superopt_function(Module *module, Function *function,
                                 const SuperoptOptions *options) {
    g_autoptr(GHashTable) searched = key_table_new(NULL);
    const Machine machine = function_machine(function, &options->machine);
    Job job = {options, machine, .deadline = deadline_in(options->seconds), .searched = searched};
    const bool has_cost = draft_open(&job.draft, module, function, &machine);
    g_autofree char *cautious = g_strconcat(job.machine.enabled, ",+" FEATURE_KEEPS_FLAGS, NULL);
    if (function_sees_saturation(function))
        job.machine.enabled = cautious;
    if (has_cost) {
        job.result.was_replaced = improve(&job);
    } else {
        job.result.cost_before = job.result.cost_after = function_instruction_count(function);
        give_up(&job, "code on which the back end fails");
    }
    if (job.result.was_replaced)
        rewrite(&job, module, function);
    draft_clear(&job.draft);
    return job.result;
}
