// The savings: in all, by their size, and the largest. Each bar is a box with a width.
#include "report/sections.h"

// The last bucket also holds whatever saves more, and the first whatever got longer.
enum { LEAST_BUCKET = -1, MOST_BUCKET = 8, BUCKET_COUNT = MOST_BUCKET - LEAST_BUCKET + 1 };
enum { LEADER_COUNT = 8 };

// Code that is wrong, or may be, saves nothing.
static bool is_charted(const ReportItem *item) {
    return item->cost.is_known && item->outcome != ITEM_WRONG && item->outcome != ITEM_UNDECIDED;
}

static int64_t saving_of(const ReportItem *item) {
    return (int64_t)item->cost.before - item->cost.after;
}

static void add_bar(Page *page, const char *kind, uint64_t value, uint64_t scale) {
    const uint32_t tenths = (uint32_t)(value * 1000 / MAX(scale, 1));
    if (value > 0)
        page_add(page, "<i class=\"%s\" style=\"width:%u.%u%%\"></i>", kind, tenths / 10,
                 tenths % 10);
}

static void add_row(Page *page, const char *label, const char *kind, uint64_t value,
                    uint64_t scale) {
    page_add(page, "<span>%s</span><div>", label);
    add_bar(page, kind, value, scale);
    page_add(page, "</div><b>%" G_GUINT64_FORMAT "</b>\n", value);
}

static void open_figure(Page *page, const char *caption) {
    page_add(page, "<figure><figcaption>%s</figcaption><div class=\"bars\">\n", caption);
}

static void close_figure(Page *page) {
    page_add(page, "</div></figure>\n");
}

static void add_sums(Page *page, const GArray *charted) {
    uint64_t before = 0;
    uint64_t after = 0;
    uint64_t missed = 0;
    for (guint i = 0; i < charted->len; i++) {
        const ItemCost cost = page_item(page, g_array_index(charted, guint, i))->cost;
        before += cost.before;
        after += cost.after;
        missed += cost.missed;
    }
    const uint64_t scale = MAX(before, after);
    const uint64_t change = scale - MIN(before, after);
    g_autofree char *caption =
        change == 0 ? g_strdup("Instructions in all: no change")
                    : g_strdup_printf("Instructions in all: %" G_GUINT64_FORMAT " %s (%.1f%%)",
                                      change, after < before ? "fewer" : "more",
                                      100.0 * (double)change / (double)MAX(before, 1));
    open_figure(page, caption);
    add_row(page, "before", "unchanged", before, scale);
    add_row(page, "after", "folded", after, scale);
    if (missed > 0)
        add_row(page, "if none missed", "missed", after - missed, scale);
    close_figure(page);
}

static void add_histogram(Page *page, const GArray *charted) {
    uint32_t counts[BUCKET_COUNT] = {0};
    uint32_t most = 0;
    for (guint i = 0; i < charted->len; i++) {
        const int64_t saving = saving_of(page_item(page, g_array_index(charted, guint, i)));
        const uint32_t count = ++counts[CLAMP(saving, LEAST_BUCKET, MOST_BUCKET) - LEAST_BUCKET];
        most = MAX(most, count);
    }
    g_autofree char *caption =
        g_strdup_printf("%s by instructions saved", page->report->kind->item_noun);
    open_figure(page, caption);
    for (int32_t saving = LEAST_BUCKET; saving <= MOST_BUCKET; saving++) {
        const uint32_t count = counts[saving - LEAST_BUCKET];
        g_autofree char *number =
            g_strdup_printf("%d%s", saving, saving == MOST_BUCKET ? " or more" : "");
        if (count > 0)
            add_row(page, saving < 0 ? "longer" : number, saving > 0 ? "folded" : "unchanged",
                    count, most);
    }
    close_figure(page);
}

static int by_saving(gconstpointer a, gconstpointer b, gpointer page) {
    const int64_t first = saving_of(page_item(page, *(const guint *)a));
    const int64_t second = saving_of(page_item(page, *(const guint *)b));
    return (first < second) - (first > second);
}

// `charted` has the largest saving first.
static void add_leaders(Page *page, const GArray *charted) {
    guint count = 0;
    uint32_t scale = 0;
    for (; count < MIN(charted->len, LEADER_COUNT); count++) {
        const ReportItem *item = page_item(page, g_array_index(charted, guint, count));
        if (saving_of(item) <= 0)
            break;
        scale = MAX(scale, item->cost.before);
    }
    if (count == 0)
        return;
    open_figure(page, "The largest savings, in green");
    for (guint i = 0; i < count; i++) {
        const guint index = g_array_index(charted, guint, i);
        const ReportItem *item = page_item(page, index);
        page_add(page, "<a href=\"#i%u\" title=\"%s\">%s</a><div>", index, item_label(item),
                 item_label(item));
        add_bar(page, "unchanged", item->cost.after, scale);
        add_bar(page, "folded", (uint64_t)saving_of(item), scale);
        page_add(page, "</div><b>%u → %u</b>\n", item->cost.before, item->cost.after);
    }
    close_figure(page);
}

void page_add_chart(Page *page) {
    g_autoptr(GArray) charted = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < page->report->items->len; i++)
        if (is_charted(page_item(page, i)))
            g_array_append_val(charted, i);
    g_array_sort_with_data(charted, by_saving, page);

    page_add(page, "<section>\n<h2>Savings</h2>\n");
    if (page->counts[ITEM_WRONG] + page->counts[ITEM_UNDECIDED] > 0)
        page_add(page, "<p>What is wrong or undecided is left out.</p>\n");
    if (charted->len == 0) {
        page_add(page, "<p>There is nothing to chart.</p>\n</section>\n");
        return;
    }
    page_add(page, "<div class=\"charts\">\n<div>\n");
    add_sums(page, charted);
    add_histogram(page, charted);
    page_add(page, "</div>\n");
    add_leaders(page, charted);
    page_add(page, "</div>\n</section>\n");
}
