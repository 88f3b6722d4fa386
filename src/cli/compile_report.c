#include "cli/compile_report.h"

#include "llvm/compares.h"

static const ReportKind KIND = {"compile",
                                "functions",
                                {[ITEM_MISSED] = "Rules fired, but the guard kept the original",
                                 [ITEM_FOLDED] = "Changed by rules",
                                 [ITEM_UNCHANGED] = "No rule fired"}};

static char *note_on(const Change *change) {
    if (!change->assembly[SIDE_SOURCE])
        return g_strdup("No code is generated for it.");
    if (change->failure)
        return g_strconcat("It is kept as it was, for once it was rewritten: ", change->failure,
                           NULL);
    g_autoptr(GString) note = g_string_new(NULL);
    if (change->was_kept && !cost_less(change->before.whole, change->after.whole))
        g_string_append(note, "A loop would have got worse. ");
    if (change->was_kept)
        g_string_append_printf(note, "The rules would have made %u instructions of %u. ",
                               change->after.whole.instructions, change->before.whole.instructions);
    if (change->fired->len > 0 && change->before.whole.packets > 0)
        g_string_append_printf(note, "Packets: %u without the rules, %u with them.",
                               change->before.whole.packets, change->after.whole.packets);
    return note->len > 0 ? g_strdup(note->str) : NULL;
}

static void add_function(Report *report, const Change *change, Function *original,
                         const uint32_t *tables) {
    const ItemOutcome outcome = change->was_kept         ? ITEM_MISSED
                                : change->fired->len > 0 ? ITEM_FOLDED
                                                         : ITEM_UNCHANGED;
    g_autofree char *note = note_on(change);
    ReportItem *item = report_add_item(report, change->name, outcome, note);
    item->cost =
        (ItemCost){.is_known = change->assembly[SIDE_SOURCE] != NULL,
                   .before = change->before.whole.instructions,
                   .after = (change->was_kept ? change->before : change->after).whole.instructions};
    item->compares = function_compares(original);
    for (guint i = 0; i < change->fired->len; i++) {
        g_autofree char *name = tables_rule_name(tables, g_array_index(change->fired, uint32_t, i));
        report_add_firing(report, item, name);
    }
    report_add_listing(report, item, outcome == ITEM_FOLDED ? "Before" : "Code",
                       change->assembly[SIDE_SOURCE]);
    if (outcome != ITEM_UNCHANGED)
        report_add_listing(report, item, change->was_kept ? "Rejected" : "After",
                           change->assembly[SIDE_TARGET]);
}

bool compile_report_write(const char *path, const Compilation *compilation, const GArray *changes,
                          GError **error) {
    // The rules have taken compares out of the module that was compiled.
    g_autoptr(Module) original =
        module_parse(compilation->label, compilation->input, compilation->machine.target, error);
    if (!original)
        return false;
    g_autoptr(Report) report = report_new(&KIND, compilation->label);
    report_add_machine(report, &compilation->machine);
    report_add_fact(report, "guard", compilation->guards ? "on" : "off");
    g_autoptr(GPtrArray) functions = module_functions(original);
    for (guint i = 0; i < functions->len; i++)
        add_function(report, &g_array_index(changes, Change, i), functions->pdata[i],
                     compilation->tables);
    return report_write(report, path, error);
}
