// The items, by outcome and then by cell, and the rules. A long list starts closed, so that a
// browser lays out only what is asked for. An anchor stands inside its <details>, which makes a
// link open it.
#include "report/sections.h"

enum { MOST_OPEN_ENTRIES = 3, MOST_LISTED_ENTRIES = 40, RULES_IN_A_GROUP = 100 };

typedef struct {
    Page *page;
    GHashTable *rule_places; // by name: the rule's slot in the report's array
    bool *is_written;        // for each item
} Lister;

static void open_details(Page *page, const char *kind, bool is_open) {
    page_add(page, "<details class=\"%s\"", kind);
    if (is_open)
        page_add(page, " open=\"\"");
    page_add(page, "><summary>");
}

static void add_rule_name(const Lister *lister, const char *name) {
    const gpointer *place = g_hash_table_lookup(lister->rule_places, name);
    if (place)
        page_add(lister->page, " <a href=\"#r%u\"><code>%s</code></a>",
                 (guint)(place - lister->page->report->rules->pdata), name);
    else
        page_add(lister->page, " <code>%s</code>", name);
}

// Each rule once, in the order in which they first fired.
static void add_firings(const Lister *lister, const GPtrArray *fired) {
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < fired->len; i++) {
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, fired->pdata[i]));
        g_hash_table_insert(counts, fired->pdata[i], GUINT_TO_POINTER(count + 1));
    }
    page_add(lister->page, "<p>Rules:");
    for (guint i = 0; i < fired->len; i++) {
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, fired->pdata[i]));
        if (g_hash_table_remove(counts, fired->pdata[i]))
            add_rule_name(lister, fired->pdata[i]);
        if (count > 1)
            page_add(lister->page, " ×%u", count);
    }
    page_add(lister->page, "</p>");
}

static void add_entry(const Lister *lister, const ReportItem *item, const char *anchor_prefix,
                      guint index, bool is_open) {
    Page *page = lister->page;
    open_details(page, "entry", is_open);
    page_add(page, "<code>%s</code>", item_label(item));
    if (item->cost.is_known)
        page_add(page, " <b>%u → %u</b>", item->cost.before, item->cost.after);
    page_add(page, "</summary><div id=\"%s%u\">", anchor_prefix, index);
    if (item->note)
        page_add(page, "<p>%s</p>", item->note);
    if (item->fired->len > 0)
        add_firings(lister, item->fired);
    for (guint i = 0; i < item->listings->len; i++) {
        const Titled *listing = &g_array_index(item->listings, Titled, i);
        page_add(page, "<div><h3>%s</h3><pre>%s</pre></div>", listing->title, listing->text);
    }
    page_add(page, "</div></details>\n");
}

static void add_predicate(Page *page, uint32_t predicate) {
    page_add(page, "<code>%s %s</code>", predicate < INTEGER_PREDICATES ? "icmp" : "fcmp",
             predicate_name(predicate));
}

static void add_cell_title(Page *page, uint32_t cell) {
    if (cell == NO_COMPARE_CELL) {
        page_add(page, "No compare");
        return;
    }
    const uint32_t row = cell / PREDICATE_COUNT;
    add_predicate(page, cell % PREDICATE_COUNT);
    page_add(page, " %s", row == ALONE_ROW ? "alone" : "with ");
    if (row != ALONE_ROW)
        add_predicate(page, row);
}

// An item of several cells is written out in the first, and linked from the others.
static void add_cell(const Lister *lister, ItemOutcome outcome, uint32_t cell) {
    Page *page = lister->page;
    const GArray *members = page->members[outcome][cell];
    const uint32_t total = page->counts[outcome];
    bool has_entry = false;
    for (guint i = 0; i < members->len; i++)
        has_entry |= !lister->is_written[g_array_index(members, guint, i)];
    open_details(page, "group", has_entry && total <= MOST_LISTED_ENTRIES);
    add_cell_title(page, cell);
    page_add(page, " <b>%u</b></summary><div id=\"%s-%u\">\n", members->len, OUTCOME_WORDS[outcome],
             cell);
    for (guint i = 0; i < members->len; i++) {
        const guint index = g_array_index(members, guint, i);
        const ReportItem *item = page_item(page, index);
        if (lister->is_written[index])
            page_add(page, "<a class=\"entry\" href=\"#i%u\"><code>%s</code></a>\n", index,
                     item_label(item));
        else
            add_entry(lister, item, "i", index,
                      total <= MOST_OPEN_ENTRIES && outcome != ITEM_UNCHANGED);
        lister->is_written[index] = true;
    }
    page_add(page, "</div></details>\n");
}

static void add_outcome(const Lister *lister, ItemOutcome outcome) {
    Page *page = lister->page;
    const char *word = OUTCOME_WORDS[outcome];
    page_add(page,
             "<section id=\"%s\" class=\"%s\">\n<h2 class=\"marked\">%s <b>%u</b></h2>\n"
             "<p>%s.</p>\n<div class=\"groups\">\n",
             word, word, word, page->counts[outcome], page->report->kind->meanings[outcome]);
    for (uint32_t cell = 0; cell < CELL_COUNT; cell++)
        if (page->members[outcome][cell])
            add_cell(lister, outcome, cell);
    page_add(page, "</div>\n</section>\n");
}

static void add_rules(const Lister *lister) {
    Page *page = lister->page;
    const GPtrArray *rules = page->report->rules;
    page_add(page, "<section id=\"rules\">\n<h2>Rules <b>%u</b></h2>\n<div class=\"groups\">\n",
             rules->len);
    for (guint first = 0; first < rules->len; first += RULES_IN_A_GROUP) {
        const guint end = MIN(first + RULES_IN_A_GROUP, rules->len);
        open_details(page, "group", rules->len <= MOST_LISTED_ENTRIES);
        page_add(page, "%u to %u</summary><div>\n", first + 1, end);
        for (guint i = first; i < end; i++)
            add_entry(lister, rules->pdata[i], "r", i, rules->len <= MOST_OPEN_ENTRIES);
        page_add(page, "</div></details>\n");
    }
    page_add(page, "</div>\n</section>\n");
}

static void add_findings(const Lister *lister) {
    Page *page = lister->page;
    const GPtrArray *findings = page->report->findings;
    page_add(page,
             "<section id=\"findings\">\n<h2>Findings <b>%u</b></h2>\n"
             "<p>The missed folds by kind, with those that matter most first.</p>\n<div "
             "class=\"groups\">\n",
             findings->len);
    for (guint i = 0; i < findings->len; i++)
        add_entry(lister, findings->pdata[i], "f", i, i < MOST_OPEN_ENTRIES);
    page_add(page, "</div>\n</section>\n");
}

void page_add_entries(Page *page) {
    const GPtrArray *rules = page->report->rules;
    g_autoptr(GHashTable) rule_places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rules->len; i++)
        g_hash_table_insert(rule_places, (gpointer)((const ReportItem *)rules->pdata[i])->name,
                            &rules->pdata[i]);
    g_autofree bool *is_written = g_new0(bool, page->report->items->len);
    const Lister lister = {page, rule_places, is_written};
    if (page->report->findings->len > 0)
        add_findings(&lister);
    for (ItemOutcome outcome = 0; outcome < ITEM_OUTCOME_COUNT; outcome++)
        if (page->counts[outcome] > 0)
            add_outcome(&lister, outcome);
    if (rules->len > 0)
        add_rules(&lister);
}
