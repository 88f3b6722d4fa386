#include "cli/findings.h"

#include <string.h>

// Text is for reading, and so stays short.
enum { MOST_BYTES_IN_FULL = 10000, MOST_LISTED = 150 };

static const Finding *finding_at(const GArray *findings, guint index) {
    return &g_array_index(findings, Finding, index);
}

static char *summary_of(const Finding *finding) {
    const Missed *missed = &finding->example->missed;
    return g_strdup_printf("%u instructions where %u will do; %u case%s, %u use%s in real code",
                           missed->compiler_cost, missed->cost, finding->member_count,
                           finding->member_count == 1 ? "" : "s", finding->uses,
                           finding->uses == 1 ? "" : "s");
}

// ---- Text

// Without the line that names the function, and that which ends it.
static GPtrArray *lines_of_body(const char *listing) {
    GPtrArray *body = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (GStrv line = lines + (*lines != NULL); *line; line++)
        if (**line && !g_str_equal(*line, "}") && !g_str_has_prefix(*line, ".Lfunc_end"))
            g_ptr_array_add(body, g_strdelimit(g_strstrip(g_strdup(*line)), "\t", ' '));
    return body;
}

static void append_side_by_side(GString *out, const char *margin, const Missed *missed) {
    g_autoptr(GPtrArray) left = lines_of_body(missed->compiler_program);
    g_autoptr(GPtrArray) right = lines_of_body(missed->program);
    g_ptr_array_insert(left, 0, g_strdup("The compiler:"));
    g_ptr_array_insert(right, 0, g_strdup("Cheaper:"));
    size_t width = 0;
    for (guint i = 0; i < left->len; i++)
        width = MAX(width, strlen(left->pdata[i]));
    for (guint i = 0; i < MAX(left->len, right->len); i++) {
        g_autofree char *line = g_strdup_printf(
            "%s%-*s    %s", margin, (int)width, i < left->len ? (const char *)left->pdata[i] : "",
            i < right->len ? (const char *)right->pdata[i] : "");
        g_string_append_printf(out, "%s\n", g_strchomp(line));
    }
}

static void append_title(GString *out, const char *margin, const GArray *findings, guint index) {
    g_autofree char *summary = summary_of(finding_at(findings, index));
    g_string_append_printf(out, "%s%u. %s: %s\n", margin, index + 1,
                           finding_at(findings, index)->name, summary);
}

static void append_in_full(GString *out, const Finding *finding) {
    g_auto(GStrv) lines = g_strsplit(finding->module, "\n", -1);
    g_string_append_printf(out, "  From %s, by the rule %s. To see it: %s\n",
                           finding->example->name, finding->example->missed.rule, finding->command);
    for (GStrv line = lines; *line; line++)
        if (**line)
            g_string_append_printf(out, "    %s\n", *line);
    append_side_by_side(out, "  ", &finding->example->missed);
}

static void print_text(FILE *stream, const GArray *findings) {
    g_autoptr(GString) out = g_string_new(NULL);
    guint next = 0;
    for (; next < findings->len && out->len < MOST_BYTES_IN_FULL; next++) {
        append_title(out, "\n", findings, next);
        append_in_full(out, finding_at(findings, next));
    }
    if (next < findings->len)
        g_string_append_printf(
            out, "\n-o, --json and --report have all %u, each with its example.\n", findings->len);
    for (; next < MIN(findings->len, MOST_LISTED); next++)
        append_title(out, "", findings, next);
    fputs(out->str, stream);
}

// ---- JSON

static json_t *json_finding(const GArray *findings, guint index) {
    const Finding *finding = finding_at(findings, index);
    const Missed *missed = &finding->example->missed;
    return json_pack("{s:i, s:o, s:o, s:i, s:i, s:i, s:i, s:o, s:o, s:o, s:o}", "rank", index + 1,
                     "name", json_text(finding->name), "rule", json_text(missed->rule), "cases",
                     finding->member_count, "uses", finding->uses, "compiler_cost",
                     missed->compiler_cost, "cost", missed->cost, "example",
                     json_text(finding->module), "compiler_program",
                     json_text(missed->compiler_program), "program", json_text(missed->program),
                     "command", json_text(finding->command));
}

void findings_attach(const GArray *findings, GArray *outcomes) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < outcomes->len; i++)
        g_hash_table_insert(by_name, g_array_index(outcomes, Outcome, i).name,
                            &g_array_index(outcomes, Outcome, i));
    for (guint i = 0; i < findings->len; i++) {
        Outcome *home = g_hash_table_lookup(by_name, finding_at(findings, i)->example->name);
        home->findings = home->findings ? home->findings : json_array();
        json_array_append_new(home->findings, json_finding(findings, i));
    }
}

void findings_print(const Options *options, const GArray *findings) {
    if (!options->json)
        print_text(result_stream(options), findings);
}

// ---- Files

void findings_list_examples(const GArray *findings, GString *comments, GPtrArray *modules) {
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = finding_at(findings, i);
        append_title(comments, "; ", findings, i);
        g_string_append_printf(comments, ";   To see it alone: %s\n", finding->command);
        append_side_by_side(comments, ";   ", &finding->example->missed);
        g_string_append_c(comments, '\n');
        g_ptr_array_add(modules, finding->module);
    }
}

void findings_report(const GArray *findings, Report *report) {
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = finding_at(findings, i);
        const Missed *missed = &finding->example->missed;
        g_autofree char *summary = summary_of(finding);
        g_autofree char *note = g_strdup_printf("%s. From %s, by the rule %s.", summary,
                                                finding->example->name, missed->rule);
        ReportItem *item = report_add_finding(report, finding->name, note);
        item->cost = (ItemCost){true, missed->compiler_cost, missed->cost, 0};
        report_add_listing(report, item, "Example", finding->module);
        report_add_listing(report, item, "The compiler", missed->compiler_program);
        report_add_listing(report, item, "Cheaper", missed->program);
        report_add_listing(report, item, "To see it", finding->command);
    }
}
