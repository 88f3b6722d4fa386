#include "report/report.h"

enum { STRING_BLOCK_BYTES = 1 << 16 };

static void item_free(gpointer data) {
    ReportItem *item = data;
    g_array_unref(item->listings);
    g_ptr_array_unref(item->fired);
    g_free(item);
}

// The page is UTF-8, and GLib escapes nothing else.
static char *keep(Report *report, const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? g_string_chunk_insert_const(report->strings, valid) : NULL;
}

Report *report_new(const ReportKind *kind, const char *subject) {
    Report *report = g_new(Report, 1);
    *report = (Report){.kind = kind,
                       .facts = g_array_new(FALSE, FALSE, sizeof(Titled)),
                       .items = g_ptr_array_new_with_free_func(item_free),
                       .rules = g_ptr_array_new_with_free_func(item_free),
                       .findings = g_ptr_array_new_with_free_func(item_free),
                       .strings = g_string_chunk_new(STRING_BLOCK_BYTES)};
    report->subject = keep(report, subject);
    return report;
}

void report_free(Report *report) {
    g_array_unref(report->facts);
    g_ptr_array_unref(report->items);
    g_ptr_array_unref(report->rules);
    g_ptr_array_unref(report->findings);
    g_string_chunk_free(report->strings);
    g_free(report);
}

static void add_titled(Report *report, GArray *list, const char *title, const char *text) {
    if (text)
        g_array_append_vals(list, &(Titled){keep(report, title), keep(report, text)}, 1);
}

void report_add_fact(Report *report, const char *title, const char *text) {
    add_titled(report, report->facts, title, text);
}

void report_add_listing(Report *report, ReportItem *item, const char *title, const char *text) {
    add_titled(report, item->listings, title, text);
}

static ReportItem *add_to(Report *report, GPtrArray *list, const char *name, ItemOutcome outcome,
                          const char *note) {
    ReportItem *item = g_new(ReportItem, 1);
    *item = (ReportItem){.name = keep(report, name),
                         .outcome = outcome,
                         .note = keep(report, note),
                         .listings = g_array_new(FALSE, FALSE, sizeof(Titled)),
                         .fired = g_ptr_array_new()};
    g_ptr_array_add(list, item);
    return item;
}

ReportItem *report_add_item(Report *report, const char *name, ItemOutcome outcome,
                            const char *note) {
    g_assert(report->kind->meanings[outcome]);
    return add_to(report, report->items, name, outcome, note);
}

ReportItem *report_add_rule(Report *report, const char *name, const char *note) {
    return add_to(report, report->rules, name, ITEM_FOLDED, note);
}

ReportItem *report_add_finding(Report *report, const char *name, const char *note) {
    return add_to(report, report->findings, name, ITEM_MISSED, note);
}

void report_add_firing(Report *report, ReportItem *item, const char *rule_name) {
    g_ptr_array_add(item->fired, keep(report, rule_name));
}
