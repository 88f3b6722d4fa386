#include "report/page.h"

#include "base/file.h"
#include "report/sections.h"

extern const EmbeddedFile STYLE_FILES[];

const char *const OUTCOME_WORDS[] = {[ITEM_WRONG] = "wrong",
                                     [ITEM_MISSED] = "missed",
                                     [ITEM_FOLDED] = "folded",
                                     [ITEM_UNDECIDED] = "undecided",
                                     [ITEM_UNCHANGED] = "unchanged"};

void page_add(Page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *html = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page->html, html);
}

static void join_cell(Page *page, uint32_t cell, guint index) {
    GArray **members = &page->members[page_item(page, index)->outcome][cell];
    if (!*members)
        *members = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(*members, index);
}

static void place_item(Page *page, guint index) {
    const ReportItem *item = page_item(page, index);
    page->counts[item->outcome]++;
    if (!item->compares.held)
        join_cell(page, NO_COMPARE_CELL, index);
    for (uint32_t row = 0; row < PREDICATE_COUNT; row++) {
        if (compares_have_only(item->compares, row))
            join_cell(page, cell_at(ALONE_ROW, row), index);
        for (uint32_t column = 0; column <= row; column++)
            if (compares_have_pair(item->compares, row, column))
                join_cell(page, cell_at(row, column), index);
    }
}

static void add_head(Page *page) {
    page_add(page,
             "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n"
             "<meta http-equiv=\"Content-Security-Policy\" "
             "content=\"default-src 'none'; style-src 'unsafe-inline'\"/>\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
             "<title>foldry %s: %s</title>\n<style>\n",
             page->report->kind->command, page->report->subject);
    g_string_append(page->html, embedded_find(STYLE_FILES, "page")->text);
    page_add(page, "</style>\n</head>\n");
}

static void add_header(Page *page) {
    const Report *report = page->report;
    page_add(page, "<header>\n<p class=\"command\">foldry %s</p>\n<h1>%s</h1>\n<dl>\n",
             report->kind->command, report->subject);
    page_add(page, "<div><dt>%s</dt><dd>%u</dd></div>\n", report->kind->item_noun,
             report->items->len);
    if (report->rules->len > 0)
        page_add(page, "<div><dt>rules</dt><dd><a href=\"#rules\">%u</a></dd></div>\n",
                 report->rules->len);
    for (guint i = 0; i < report->facts->len; i++) {
        const Titled *fact = &g_array_index(report->facts, Titled, i);
        page_add(page, "<div><dt>%s</dt><dd>%s</dd></div>\n", fact->title, fact->text);
    }
    page_add(page, "</dl>\n</header>\n");
}

// These are the legend of the grid too.
static void add_totals(Page *page) {
    page_add(page, "<nav>\n");
    for (ItemOutcome outcome = 0; outcome < ITEM_OUTCOME_COUNT; outcome++) {
        const char *word = OUTCOME_WORDS[outcome];
        const char *meaning = page->report->kind->meanings[outcome];
        if (!meaning)
            continue;
        page_add(page, "<a class=\"%s\"", word);
        if (page->counts[outcome] > 0)
            page_add(page, " href=\"#%s\"", word);
        page_add(page, "><b>%u</b> <span class=\"marked\">%s</span> <small>%s</small></a>\n",
                 page->counts[outcome], word, meaning);
    }
    page_add(page, "</nav>\n");
}

GString *report_page(const Report *report) {
    g_autofree Page *page = g_new0(Page, 1);
    page->report = report;
    page->html = g_string_new(NULL);
    for (guint i = 0; i < report->items->len; i++)
        place_item(page, i);

    add_head(page);
    page_add(page, "<body>\n");
    add_header(page);
    add_totals(page);
    page_add_chart(page);
    page_add_grid(page);
    page_add_entries(page);
    page_add(page, "</body>\n</html>\n");

    for (ItemOutcome outcome = 0; outcome < ITEM_OUTCOME_COUNT; outcome++)
        for (uint32_t cell = 0; cell < CELL_COUNT; cell++)
            g_clear_pointer(&page->members[outcome][cell], g_array_unref);
    return page->html;
}

bool report_write(const Report *report, const char *path, GError **error) {
    g_autoptr(GString) html = report_page(report);
    return file_write(path, html->str, html->len, error);
}
