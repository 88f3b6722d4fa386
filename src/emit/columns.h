// The columns of rewrite/layout.h while they grow, and their packing into words.
#pragma once

#include "rewrite/layout.h"

#include <glib.h>
#include <stdbool.h>

typedef struct Columns Columns;

Columns *columns_new(void);
void columns_free(Columns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Columns, columns_free)

uint32_t columns_row_count(const Columns *columns, Column column);
// These add rows to `first` and the columns that share its rows, and give the number of the first
// row. `cells` has all cells of one row before those of the next.
uint32_t columns_append(Columns *columns, Column first, const uint32_t *cells, uint32_t row_count);
// Adds nothing if it has added the same rows before.
uint32_t columns_intern(Columns *columns, Column first, const uint32_t *cells, uint32_t row_count);

// Appends a column to `words`, and describes it in the header with which they begin.
void columns_pack(const Columns *columns, Column column, GArray *words);
const char *column_title(Column column);

static inline GArray *cell_array(void) {
    return g_array_new(FALSE, TRUE, sizeof(uint32_t));
}

static inline uint32_t *cells_of(const GArray *array) {
    return (uint32_t *)(void *)array->data;
}

static inline void add_cell(GArray *array, uint32_t cell) {
    g_array_append_val(array, cell);
}
