// Rules are applied to a copy of the function, round by round, and each round of mining sees the
// windows that the one before has brought about. If the copy ends up cheaper, the function itself
// goes through the same steps.
#include "mine/in_place.h"

#include "base/diff.h"
#include "base/memory.h"
#include "emit/tables.h"
#include "mine/mine.h"
#include "llvm/host.h"
#include "llvm/measure.h"

enum { MAX_ROUNDS = 8, MOST_SLICES = 2000 };

static const double SECONDS_FOR_ONE_SLICE = 2;
// A slice that is found has yet to be tried, and the whole may be searched after that.
static const double SHARE_FOR_WINDOWS = 0.75;
static const double LEAST_SHARE = 0.02; // for the whole, when the windows have overrun

typedef struct {
    Module *module;
    Function *function;
    const InPlaceOptions *options;
    Machine machine; // with the function's own features
    Deadline deadline;
    char *before;      // its text, once it is about to change
    const char *limit; // that cut the search of the windows short; or NULL
    bool has_cost;     // whether that of the result is the back end's
    SuperoptResult result;
} Job;

typedef struct {
    Job *job;
    Module *copy;
    Measurement cost;
    GPtrArray *steps; // the words of each table that was applied
} Draft;

// Without the numbers of attribute groups, which a new declaration shifts.
static char *plain_text(Function *function) {
    g_autofree char *text = function_text(function);
    g_autoptr(GRegex) group = g_regex_new(" #\\d+(?=[ ,\\n])", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(group, text, -1, 0, "", 0, NULL);
}

static bool measure(const Draft *draft, const uint32_t *tables, Measurement *result) {
    g_autoptr(GBytes) bitcode = module_bitcode(draft->copy);
    g_autoptr(GArray) only = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(uint32_t)), 1);
    return module_measure(bitcode, only, &draft->job->machine, tables, result, NULL);
}

static const FunctionCost *cost_in(const Measurement *measurement) {
    return &g_array_index(measurement->costs, FunctionCost, 0);
}

static void rewrite(const Job *job, Function *function, const uint32_t *tables) {
    g_autoptr(Rewriter) rewriter = rewriter_new(&job->machine, tables);
    g_array_unref(rewriter_run(rewriter, function));
}

// A step that gains nothing may lead to one that does.
static bool take_step(Draft *draft, const uint32_t *tables) {
    g_auto(Measurement) with = {0};
    if (!measure(draft, tables, &with) || with.fired->len == 0 ||
        function_got_worse(cost_in(&draft->cost), cost_in(&with)))
        return false;
    g_autoptr(GPtrArray) functions = module_functions(draft->copy);
    rewrite(draft->job, functions->pdata[0], tables);
    g_ptr_array_add(draft->steps, (gpointer)tables);
    const Measurement old = draft->cost;
    draft->cost = with;
    with = old;
    return true;
}

// `found` keeps the words of the tables.
static bool mine_round(Draft *draft, Deadline deadline, GPtrArray *found) {
    Job *job = draft->job;
    const SuperoptOptions *search = &job->options->search;
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    g_ptr_array_add(modules, draft->copy);
    const MineOptions options = {
        .limits = {job->machine, MIN(SECONDS_FOR_ONE_SLICE, search->seconds),
                   memory_for_terms(search->memory) / search->threads, search->simd},
        .modules = modules,
        .most_slices = MOST_SLICES,
        .least_saving = 1,
        .threads = search->threads,
        .cache = job->options->cache,
        .search_deadline = deadline_share(deadline, SHARE_FOR_WINDOWS),
        .trial_deadline = deadline};
    MineResult result = {0};
    if (!mine_run(&options, &result, NULL))
        return false;
    g_autoptr(GPtrArray) rules = result.rules;
    job->result.candidates += result.candidates;
    if (result.ran_out_of_memory || deadline_passed(options.search_deadline))
        job->limit = result.ran_out_of_memory ? "memory" : "time";
    g_autoptr(Tables) tables = tables_build(job->machine.target, rules, NULL);
    g_ptr_array_add(found, g_array_ref(tables->words));
    return rules->len > 0 && take_step(draft, tables_words(tables));
}

static void improve_by_windows(Job *job) {
    const Deadline deadline = deadline_share(job->deadline, SHARE_FOR_WINDOWS);
    g_autoptr(GBytes) bitcode = function_extract(job->module, job->function);
    g_autoptr(Module) copy = module_from_bitcode(bitcode);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Draft draft = {.job = job, .copy = copy, .steps = steps};
    SuperoptResult *result = &job->result;
    job->has_cost = measure(&draft, NULL, &draft.cost);
    if (job->has_cost) {
        result->cost_before = cost_in(&draft.cost)->whole.instructions;
        take_step(&draft, job->options->tables);
        for (uint32_t round = 0; round < MAX_ROUNDS && mine_round(&draft, deadline, found); round++)
            continue;
        result->cost_after = MIN(cost_in(&draft.cost)->whole.instructions, result->cost_before);
    }
    measurement_clear(&draft.cost);
    result->was_replaced = result->cost_after < result->cost_before;
    if (!result->was_replaced)
        return;
    function_name_values(job->function);
    job->before = plain_text(job->function);
    for (guint i = 0; i < steps->len; i++)
        rewrite(job, job->function, steps->pdata[i]);
}

// Its result counts for what it says of the space, even if it finds nothing more.
static void search_whole(Job *job, double seconds) {
    SuperoptOptions options = job->options->search;
    options.seconds = seconds;
    g_autofree char *text = plain_text(job->function);
    SuperoptResult whole = superopt_function(job->module, job->function, &options);
    if (whole.was_replaced && !job->before)
        job->before = g_steal_pointer(&text);
    const SuperoptResult earlier = job->result;
    whole.candidates += earlier.candidates;
    whole.was_replaced |= earlier.was_replaced;
    if (earlier.was_replaced || (job->has_cost && whole.status == STATUS_UNSUPPORTED)) {
        whole.cost_after =
            earlier.cost_after - MIN(whole.cost_before - whole.cost_after, earlier.cost_after);
        whole.cost_before = earlier.cost_before;
    }
    job->result = whole;
}

static void conclude(Job *job) {
    SuperoptResult *result = &job->result;
    if (result->status == STATUS_UNSUPPORTED && job->options->tables) {
        g_autofree char *obstacle = result->reason;
        g_autofree char *cut =
            job->limit ? g_strdup_printf(", and the %s limit cut that short", job->limit) : NULL;
        result->reason = g_strconcat(obstacle, "; so it was searched only in windows", cut, NULL);
        result->status = job->limit ? STATUS_TIMEOUT : STATUS_UNSUPPORTED;
    }
    if (result->cost_after < result->cost_before)
        result->status = STATUS_IMPROVED;
    g_autofree char *after = result->was_replaced ? plain_text(job->function) : NULL;
    result->diff = after ? text_diff(job->before, after) : NULL;
}

// One that fits a window goes straight to the search of the whole, which misses less.
SuperoptResult improve_in_place(Module *module, Function *function, const InPlaceOptions *options) {
    Job job = {module,
               function,
               options,
               function_machine(function, &options->search.machine),
               deadline_in(options->search.seconds),
               .before = NULL};
    const bool is_small = !options->tables || function_instruction_count(function) <= WINDOW_SIZE;
    if (is_small)
        search_whole(&job, options->search.seconds);
    if (!is_small || (options->tables && job.result.status == STATUS_UNSUPPORTED))
        improve_by_windows(&job);
    if (!is_small)
        search_whole(&job,
                     MAX(job.deadline.at - clock_now(), options->search.seconds * LEAST_SHARE));
    conclude(&job);
    g_free(job.before);
    return job.result;
}
