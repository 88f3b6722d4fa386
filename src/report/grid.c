// The outcomes, predicate by predicate. Integers, floats and pairs of both get a table each, as one
// table of them all would be mostly empty.
#include "report/sections.h"

// A set of rows and one of columns, with a bit for each.
typedef struct {
    const char *caption;
    uint32_t rows;
    uint32_t columns;
} Table;

static bool has(uint32_t set, uint32_t member) {
    return set >> member & 1;
}

static bool is_occupied(const Page *page, uint32_t cell) {
    for (ItemOutcome outcome = 0; outcome < ITEM_OUTCOME_COUNT; outcome++)
        if (page->members[outcome][cell])
            return true;
    return false;
}

static bool table_is_occupied(const Page *page, Table table) {
    for (uint32_t row = 0; row <= ALONE_ROW; row++)
        for (uint32_t column = 0; column < PREDICATE_COUNT; column++)
            if (has(table.rows, row) && has(table.columns, column) &&
                is_occupied(page, cell_at(row, column)))
                return true;
    return false;
}

static void add_cell(Page *page, uint32_t cell) {
    page_add(page, "<td>");
    for (ItemOutcome outcome = 0; outcome < ITEM_OUTCOME_COUNT; outcome++) {
        const GArray *members = page->members[outcome][cell];
        const char *word = OUTCOME_WORDS[outcome];
        if (members)
            page_add(page, "<a class=\"%s marked\" href=\"#%s-%u\" title=\"%u %s\">%u</a>", word,
                     word, cell, members->len, word, members->len);
    }
    page_add(page, "</td>");
}

static void add_row(Page *page, Table table, uint32_t row) {
    page_add(page, "<tr><th scope=\"row\">%s</th>",
             row == ALONE_ROW ? "alone" : predicate_name(row));
    for (uint32_t column = 0; column < MIN(row + 1, PREDICATE_COUNT); column++)
        if (has(table.columns, column))
            add_cell(page, cell_at(row, column));
    page_add(page, "</tr>\n");
}

static void add_table(Page *page, Table table) {
    page_add(page, "<figure><figcaption>%s</figcaption><div class=\"grid\"><table>\n",
             table.caption);
    for (uint32_t row = 0; row <= ALONE_ROW; row++)
        if (has(table.rows, row))
            add_row(page, table, row);
    // Under the columns, where those of a triangle all reach.
    page_add(page, "<tr><th></th>");
    for (uint32_t column = 0; column < PREDICATE_COUNT; column++)
        if (has(table.columns, column))
            page_add(page, "<th scope=\"col\">%s</th>", predicate_name(column));
    page_add(page, "</tr>\n</table></div></figure>\n");
}

// `fcmp false` and `fcmp true` are so rare that they get a place only where they occur.
static uint32_t float_predicates(const Page *page) {
    uint32_t held = 0;
    for (guint i = 0; i < page->report->items->len; i++)
        held |= page_item(page, i)->compares.held;
    uint32_t floats = 0;
    for (uint32_t predicate = INTEGER_PREDICATES; predicate < PREDICATE_COUNT; predicate++) {
        const Op op = predicate_op(predicate);
        if (has(held, predicate) || (op != OP_FFALSE && op != OP_FTRUE))
            floats |= 1U << predicate;
    }
    return floats;
}

void page_add_grid(Page *page) {
    const uint32_t integers = (1U << INTEGER_PREDICATES) - 1;
    const uint32_t floats = float_predicates(page);
    const Table tables[] = {{"Integer compares", integers | 1U << ALONE_ROW, integers},
                            {"Float compares", floats | 1U << ALONE_ROW, floats},
                            {"A float compare (rows) with an integer compare", floats, integers}};
    page_add(page,
             "<section>\n<h2>By predicate</h2>\n<p>A cell counts the %s that hold both compares, "
             "in either order; <em>alone</em> counts those with just one.</p>\n",
             page->report->kind->item_noun);
    bool is_empty = true;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (table_is_occupied(page, tables[i])) {
            add_table(page, tables[i]);
            is_empty = false;
        }
    }
    if (is_empty)
        page_add(page, "<p>None of them holds a compare.</p>\n");
    page_add(page, "</section>\n");
}
