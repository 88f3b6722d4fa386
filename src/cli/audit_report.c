#include "cli/audit_report.h"

#include "llvm/compares.h"

#define MEANINGS                                                                                   \
    [ITEM_WRONG] = "The compiler's code is refuted", [ITEM_FOLDED] = "Shorter, and proved",        \
    [ITEM_UNDECIDED] = "Neither proved nor refuted", [ITEM_UNCHANGED] = "No shorter, and proved"

static const ReportKind OF_A_FILE = {"audit", "functions", {MEANINGS}};
static const ReportKind OF_A_FAMILY = {
    "audit", "functions", {MEANINGS, [ITEM_MISSED] = "A shorter form is proved"}};

#define CODE_MEANINGS                                                                              \
    [ITEM_WRONG] = "The machine code is refuted", [ITEM_UNDECIDED] = "Neither proved nor refuted", \
    [ITEM_UNCHANGED] = "Proved"

static const ReportKind OF_CODE = {"audit --codegen", "functions", {CODE_MEANINGS}};
static const ReportKind OF_A_FAMILYS_CODE = {
    "audit --codegen", "functions", {CODE_MEANINGS, [ITEM_MISSED] = "Shorter code is proved"}};

static ItemOutcome classify(const Outcome *outcome, ItemCost cost) {
    if (outcome->proof.verdict != VERDICT_PROVED)
        return outcome->proof.verdict == VERDICT_REFUTED ? ITEM_WRONG : ITEM_UNDECIDED;
    if (outcome->missed.program)
        return ITEM_MISSED;
    return cost.after < cost.before ? ITEM_FOLDED : ITEM_UNCHANGED;
}

static char *note_on(const Outcome *outcome) {
    const char *reason = outcome_reason(outcome);
    g_autoptr(GString) note = g_string_new(NULL);
    if (reason)
        g_string_append_printf(note, "%s: %s\n", VERDICT_NAMES[outcome->proof.verdict], reason);
    g_autofree char *replay = replay_text(&outcome->of_code);
    if (replay)
        g_string_append_printf(note, "%s\n", replay);
    if (outcome->blame.pass)
        g_string_append_printf(note, "first pass at fault: %s\n", outcome->blame.pass);
    if (outcome->missed.program)
        g_string_append_printf(note, "The compiler leaves %u instructions where %u will do.\n",
                               outcome->missed.compiler_cost, outcome->missed.cost);
    return note->len > 0 ? g_strndup(note->str, note->len - 1) : NULL;
}

static void add_texts(GHashTable *by_function, const Module *module) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    g_autoptr(GPtrArray) texts = module_function_texts(module);
    for (guint i = 0; i < MIN(functions->len, texts->len); i++)
        g_hash_table_insert(by_function, functions->pdata[i], g_strdup(texts->pdata[i]));
}

static void add_evidence(Report *report, ReportItem *item, const Outcome *outcome) {
    report_add_listing(report, item, "Shorter", outcome->missed.program);
    if (item->outcome != ITEM_WRONG)
        return;
    g_autofree char *counterexample = counterexample_text(&outcome->proof.counterexample);
    report_add_listing(report, item, "Counterexample", counterexample);
    report_add_listing(report, item, "Reproducer", outcome->blame.reproducer);
}

static void add_function(Report *report, const Outcome *outcome, Function *source, Function *target,
                         GHashTable *texts) {
    const Missed *missed = &outcome->missed;
    const ItemCost cost = {.is_known = target != NULL,
                           .before = function_instruction_count(source),
                           .after = target ? function_instruction_count(target) : 0,
                           .missed = missed->program ? missed->compiler_cost - missed->cost : 0};
    g_autofree char *note = note_on(outcome);
    ReportItem *item = report_add_item(report, outcome->name, classify(outcome, cost), note);
    item->cost = cost;
    item->compares = function_compares(source);
    report_add_listing(report, item, "Before", g_hash_table_lookup(texts, source));
    report_add_listing(report, item, "After", g_hash_table_lookup(texts, target));
    add_evidence(report, item, outcome);
}

Report *audit_report_new(const Module *before, const Module *after, const GArray *outcomes,
                         bool seeks_missed_folds) {
    Report *report =
        report_new(seeks_missed_folds ? &OF_A_FAMILY : &OF_A_FILE, module_label(before));
    g_autoptr(GHashTable) texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    add_texts(texts, before);
    add_texts(texts, after);
    g_autoptr(GPtrArray) functions = module_functions(before);
    for (guint i = 0; i < functions->len; i++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        add_function(report, outcome, functions->pdata[i],
                     module_function_named(after, outcome->name), texts);
    }
    return report;
}

Report *code_report_new(const Module *module, const GArray *outcomes) {
    Report *report = report_new(module ? &OF_CODE : &OF_A_FAMILYS_CODE,
                                g_array_index(outcomes, Outcome, 0).origin);
    g_autoptr(GHashTable) texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (module)
        add_texts(texts, module);
    for (guint i = 0; i < outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        const Missed *missed = &outcome->missed;
        g_autofree char *note = note_on(outcome);
        g_autofree char *code = outcome->code ? code_excerpt(outcome->code, outcome->name) : NULL;
        ReportItem *item =
            report_add_item(report, outcome->name, classify(outcome, (ItemCost){0}), note);
        if (missed->program)
            item->cost = (ItemCost){true, missed->compiler_cost, missed->compiler_cost,
                                    missed->compiler_cost - missed->cost};
        item->compares = function_compares(outcome->function);
        report_add_listing(report, item, "IR",
                           module ? g_hash_table_lookup(texts, outcome->function) : outcome->text);
        report_add_listing(report, item, "Code", code);
        add_evidence(report, item, outcome);
    }
    return report;
}
