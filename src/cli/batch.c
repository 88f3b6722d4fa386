#include "cli/batch.h"

#include "audit/check.h"
#include "base/parallel.h"
#include "rules/prove.h"

typedef struct {
    const Batch *batch;
    GPtrArray *solvers;
    GMutex lock;
    bool *is_done;
    guint printed;
    guint counts[VERDICT_UNSUPPORTED + 1];
} Tally;

void batch_add_rule(GArray *outcomes, const Rule *rule) {
    const Outcome item = {.name = g_strdup(rule->name), .origin = rule->origin, .rule = rule};
    g_array_append_val(outcomes, item);
}

static void prove_rule(const Batch *batch, Outcome *outcome, Solver *solver) {
    const Options *options = batch->options;
    const UndefInputs undef = options->no_undef_input ? UNDEF_NEVER : UNDEF_ANY_SET;
    const RuleProof result =
        rule_prove(outcome->rule, undef, solver, deadline_in(options->seconds));
    GString *type = g_string_new(NULL);
    type_print(type, result.type);
    outcome->proof = result.proof;
    outcome->at_type = g_string_free(type, FALSE);
    graph_free(result.graph);
    if (outcome->proof.verdict == VERDICT_PROVED && undef == UNDEF_ANY_SET)
        proved_rules_add(batch->proved, outcome->rule);
}

static Method method_of(const Options *options, Solver *solver) {
    return (Method){solver, options->no_undef_input ? UNDEF_NEVER : UNDEF_WHOLE, options->unroll,
                    options->seconds};
}

static Proof prove_pair(const Options *options, Function *source, Function *target,
                        Solver *solver) {
    const Method method = method_of(options, solver);
    return functions_compare(&method, source, target);
}

static void prove_code(const Options *options, Outcome *outcome, Solver *solver) {
    const Method method = method_of(options, solver);
    outcome->of_code = code_check(outcome->code, outcome->function, &method, true);
    outcome->proof = outcome->of_code.proof;
    outcome->of_code.proof = (Proof){0};
    if (outcome->proof.verdict != VERDICT_REFUTED)
        return;
    outcome->assembly = code_excerpt(outcome->code, outcome->name);
    outcome->blame.reproducer = code_source_text(outcome->function);
}

static bool is_cheaper_proved(const Options *options, const Outcome *outcome, Solver *solver) {
    if (outcome->cheaper_code) {
        const Method method = method_of(options, solver);
        g_auto(CodeVerdict) verdict =
            code_check(outcome->cheaper_code, outcome->function, &method, false);
        return verdict.proof.verdict == VERDICT_PROVED &&
               strays_within(verdict.strays, outcome->of_code.strays);
    }
    g_auto(Proof) proof = prove_pair(options, outcome->function, outcome->cheaper, solver);
    return proof.verdict == VERDICT_PROVED;
}

static void follow_up(const Batch *batch, Outcome *outcome, Solver *solver) {
    if (outcome->proof.verdict == VERDICT_REFUTED && batch->inquiry) {
        Inquiry inquiry = *batch->inquiry;
        g_autoptr(GString) alone = g_string_new(outcome->text);
        inquiry.input = outcome->text ? alone : inquiry.input;
        inquiry.name = outcome->name;
        inquiry.method = method_of(batch->options, solver);
        outcome->blame = blame_function(&inquiry);
    }
    if (outcome->missed.program && !is_cheaper_proved(batch->options, outcome, solver))
        g_clear_pointer(&outcome->missed.program, g_free);
}

static bool is_worth_listing(const Batch *batch, const Outcome *outcome) {
    return !batch->is_silent && (batch->options->json || outcome_is_notable(outcome) ||
                                 (!outcome->rule && batch->lists_proved_pairs));
}

// Each outcome is printed as soon as those before it are.
static void finish_item(Tally *tally, size_t index) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tally->lock);
    const GArray *outcomes = tally->batch->outcomes;
    tally->is_done[index] = true;
    for (; tally->printed < outcomes->len && tally->is_done[tally->printed]; tally->printed++) {
        const Outcome *next = &g_array_index(outcomes, Outcome, tally->printed);
        tally->counts[next->proof.verdict]++;
        if (is_worth_listing(tally->batch, next)) {
            progress_clear();
            outcome_print(tally->batch->options, next);
        }
    }
    progress_show("proving", tally->printed, outcomes->len);
}

static void run_item(void *context, size_t index, uint32_t worker) {
    Tally *tally = context;
    const Batch *batch = tally->batch;
    Outcome *outcome = &g_array_index(batch->outcomes, Outcome, index);
    Solver *solver = tally->solvers->pdata[worker];
    const double start = clock_now();
    if (outcome->rule)
        prove_rule(batch, outcome, solver);
    else if (outcome->unsupported)
        outcome->proof = (Proof){.verdict = VERDICT_UNSUPPORTED, .reason = outcome->unsupported};
    else if (outcome->code)
        prove_code(batch->options, outcome, solver);
    else
        outcome->proof = prove_pair(batch->options, outcome->function, outcome->target, solver);
    outcome->seconds = clock_now() - start;
    follow_up(batch, outcome, solver);
    finish_item(tally, index);
}

ExitStatus batch_run(const Batch *batch) {
    const Options *options = batch->options;
    const guint count = batch->outcomes->len;
    g_autoptr(GPtrArray) solvers = solver_pool_new(options->threads);
    g_autofree bool *is_done = g_new0(bool, count);
    Tally tally = {.batch = batch, .solvers = solvers, .is_done = is_done};
    g_mutex_init(&tally.lock);
    parallel_for(options->threads, count, run_item, &tally);
    g_mutex_clear(&tally.lock);
    progress_clear();
    if (!options->json && !batch->is_silent &&
        (count != 1 || !is_worth_listing(batch, &g_array_index(batch->outcomes, Outcome, 0))))
        outcome_list_print_counts(result_stream(options), batch->outcomes);
    if (tally.counts[VERDICT_REFUTED] > 0)
        return EXIT_REFUTED;
    return tally.counts[VERDICT_PROVED] == count ? EXIT_OK : EXIT_UNDECIDED;
}
