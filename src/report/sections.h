// What the sections of the page share. All of them write through page_add, and so escape all text.
// Anchors are made of numbers and fixed words, never of names from the input.
#pragma once

#include "report/report.h"

// The grid has a row for each predicate, and then one for compares that stand alone.
enum {
    ALONE_ROW = PREDICATE_COUNT,
    NO_COMPARE_CELL = (ALONE_ROW + 1) * PREDICATE_COUNT,
    CELL_COUNT,
};

// A pair has one cell, whose column is not past its row.
static inline uint32_t cell_at(uint32_t row, uint32_t column) {
    return row * PREDICATE_COUNT + column;
}

typedef struct {
    const Report *report;
    GString *html;
    uint32_t counts[ITEM_OUTCOME_COUNT];
    GArray *members[ITEM_OUTCOME_COUNT][CELL_COUNT]; // indices of items, as guint; NULL if none
} Page;

// The word for each outcome, which is also its class in page.css.
extern const char *const OUTCOME_WORDS[ITEM_OUTCOME_COUNT];

// `format` is HTML, and the arguments are text.
void page_add(Page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline const ReportItem *page_item(const Page *page, guint index) {
    return page->report->items->pdata[index];
}

static inline const char *item_label(const ReportItem *item) {
    return *item->name ? item->name : "(no name)";
}

void page_add_chart(Page *page);
void page_add_grid(Page *page);
void page_add_entries(Page *page);
