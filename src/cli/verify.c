#include "cli/verdict.h"

#include "base/parallel.h"
#include "rules/format.h"
#include "rules/prove.h"
#include "llvm/import.h"

#include <string.h>

// A rule, or a pair of functions whose terms are in the outcome's graph.
typedef struct {
    const Rule *rule;
    Program source;
    Program target;
    Outcome outcome;
    bool is_done;
} Item;

typedef struct {
    const Options *options;
    GPtrArray *rules;
    GArray *items;
    GPtrArray *solvers;
    GMutex lock;
    guint printed;
    guint counts[VERDICT_UNSUPPORTED + 1];
} Batch;

static void item_clear(gpointer item) {
    outcome_clear(&((Item *)item)->outcome);
}

static void add_pair(Batch *batch, const char *file, Function *source, Function *target) {
    Graph *graph = graph_new();
    g_auto(Imported) before = import_function(graph, source, source);
    g_auto(Imported) after = import_function(graph, target, source);
    Item item = {.source = before.program, .target = after.program};
    item.outcome =
        (Outcome){.name = g_strdup(function_name(source)),
                  .origin = file,
                  .reason = g_strdup(before.unsupported ? before.unsupported : after.unsupported),
                  .graph = graph};
    g_array_append_val(batch->items, item);
}

static bool add_pairs(Batch *batch, const char *file, const GString *bytes, GError **error) {
    g_autoptr(Module) module = module_parse(file, bytes, NULL, error);
    if (!module)
        return false;
    const guint first = batch->items->len;
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        const char *name = function_name(functions->pdata[i]);
        const bool is_source = g_str_has_prefix(name, "src");
        if (!is_source && !g_str_has_prefix(name, "tgt"))
            continue;
        g_autofree char *twin_name =
            g_strconcat(is_source ? "tgt" : "src", name + strlen("src"), NULL);
        Function *twin = module_function_named(module, twin_name);
        if (!twin)
            return fail(error, "%s: @%s has no @%s", file, name, twin_name);
        if (!functions_have_same_type(functions->pdata[i], twin))
            return fail(error, "%s: @%s and @%s differ in type", file, name, twin_name);
        if (is_source)
            add_pair(batch, file, functions->pdata[i], twin);
    }
    return batch->items->len > first || fail(error, "%s: no pair of functions @src and @tgt", file);
}

static bool read_input(Batch *batch, const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return rules_load(path, batch->rules, error);
    g_autoptr(GString) bytes = file_read(path, error);
    if (!bytes)
        return false;
    const bool has_rules =
        g_str_has_suffix(path, ".rules") ||
        g_regex_match_simple("^\\s*Format:", bytes->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    return has_rules ? rules_parse(file_label(path), bytes->str, bytes->len, batch->rules, error)
                     : add_pairs(batch, file_label(path), bytes, error);
}

static bool add_input(Batch *batch, const char *path, GError **error) {
    const guint first = batch->rules->len;
    if (!read_input(batch, path, error))
        return false;
    for (guint i = first; i < batch->rules->len; i++) {
        const Rule *rule = batch->rules->pdata[i];
        const Item item = {.rule = rule,
                           .outcome = {.name = g_strdup(rule->name), .origin = rule->origin}};
        g_array_append_val(batch->items, item);
    }
    return true;
}

static void prove_rule(const Options *options, Item *item, Solver *solver) {
    const UndefInputs undef = options->no_undef_input ? UNDEF_NEVER : UNDEF_ANY_SET;
    const RuleProof result = rule_prove(item->rule, undef, solver, deadline_in(options->seconds));
    GString *type = g_string_new(NULL);
    type_print(type, result.type);
    item->outcome.proof = result.proof;
    item->outcome.graph = result.graph;
    item->outcome.at_type = g_string_free(type, FALSE);
    item->outcome.result_type =
        type_instantiate(graph_type(item->rule->graph, item->rule->source), type_lane(result.type));
}

static void prove_pair(const Options *options, Item *item, Solver *solver) {
    Outcome *outcome = &item->outcome;
    if (outcome->reason) {
        outcome->proof.verdict = VERDICT_UNSUPPORTED;
        return;
    }
    const Claim claim = {outcome->graph, item->source, item->target,
                         options->no_undef_input ? UNDEF_NEVER : UNDEF_WHOLE,
                         deadline_in(options->seconds)};
    outcome->proof = refine_prove(solver, &claim);
    outcome->result_type = graph_type(outcome->graph, item->source.result);
}

// Outcomes are printed in the order of the input, each as soon as those before it are.
static void finish_item(Batch *batch, Item *item) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batch->lock);
    item->is_done = true;
    for (; batch->printed < batch->items->len &&
           g_array_index(batch->items, Item, batch->printed).is_done;
         batch->printed++) {
        const Item *next = &g_array_index(batch->items, Item, batch->printed);
        batch->counts[next->outcome.proof.verdict]++;
        if (batch->options->json || !next->rule || next->outcome.proof.verdict != VERDICT_PROVED) {
            progress_clear();
            outcome_print(batch->options, &next->outcome);
        }
    }
    progress_show("proving", batch->printed, batch->items->len);
}

static void verify_item(void *context, size_t index, uint32_t worker) {
    Batch *batch = context;
    Item *item = &g_array_index(batch->items, Item, index);
    const double start = clock_now();
    (item->rule ? prove_rule : prove_pair)(batch->options, item, batch->solvers->pdata[worker]);
    item->outcome.seconds = clock_now() - start;
    finish_item(batch, item);
}

static void print_counts(const Batch *batch) {
    printf("%u proved", batch->counts[VERDICT_PROVED]);
    for (Verdict verdict = VERDICT_REFUTED; verdict <= VERDICT_UNSUPPORTED; verdict++)
        if (batch->counts[verdict] > 0)
            printf(", %u %s", batch->counts[verdict], VERDICT_NAMES[verdict]);
    putchar('\n');
}

static ExitStatus run(const Options *options, GError **error) {
    g_autoptr(GPtrArray) rules = rule_list_new();
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    g_autoptr(GPtrArray) solvers = solver_pool_new(options->threads);
    Batch batch = {.options = options, .rules = rules, .items = items, .solvers = solvers};
    if (!options->inputs[0]) {
        fail(error, "name a rule file, a folder of them, or IR with @src and @tgt");
        return EXIT_BAD_INPUT;
    }
    for (GStrv path = options->inputs; *path; path++)
        if (!add_input(&batch, *path, error))
            return EXIT_BAD_INPUT;

    g_mutex_init(&batch.lock);
    parallel_for(options->threads, items->len, verify_item, &batch);
    g_mutex_clear(&batch.lock);
    progress_clear();
    if (!options->json && (items->len != 1 || rules->len > 0))
        print_counts(&batch);
    if (batch.counts[VERDICT_REFUTED] > 0)
        return EXIT_REFUTED;
    return batch.counts[VERDICT_PROVED] == items->len ? EXIT_OK : EXIT_UNDECIDED;
}

const Command VERIFY_COMMAND = {
    .name = "verify",
    .arguments = "FILE...",
    .summary = "Prove rule files, folders of them, or IR with @src and @tgt",
    .takes = TAKES_TIMEOUT | TAKES_UNDEF,
    .default_seconds = 20,
    .run = run,
};
