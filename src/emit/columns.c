#include "emit/columns.h"

#include "ir/copy.h"

static const struct {
    const char *title;
    uint32_t row_cells; // of the first of the columns that share rows; 0 for the others
} COLUMNS[COLUMN_COUNT] = {
    [RULE_FORMS] = {"The first form of each rule", 1},
    [FORM_CONDITIONS] = {"The conditions of each form", 2},
    [FORM_REPLACEMENT] = {"Its replacement", 0},
    [CONDITIONS_TYPES] = {"The types of each set of conditions", 4},
    [CONDITIONS_PRECONDITION] = {"Its precondition", 0},
    [CONDITIONS_FACTS] = {"Its facts", 0},
    [CONDITIONS_SLACK] = {"Its slack", 0},
    [FACTS] = {"Lists of facts", 1},
    [TERM_NODE] = {"The node of each term", 2},
    [TERM_OPERANDS] = {"Its operands", 0},
    [OPERANDS] = {"Lists of operands", 1},
    [EDGE_OPCODE] = {"The opcode of each edge of the decision tree", 4},
    [EDGE_STRIDE] = {"Its stride", 0},
    [EDGE_BRANCH] = {"The branch that it leads to", 0},
    [EDGE_PATHS] = {"What it adds to the number of a path", 0},
    [PATH_RULES] = {"The rules of each path", 2},
    [PATH_ENTRIES] = {"Its entries", 0},
    [RULES] = {"Lists of rules", 1},
    [ENTRIES] = {"Lists of entries", 1},
    [SOURCE_SIEVE] = {"The sieve of each source", 3},
    [SOURCE_FORM] = {"Its form", 0},
    [SOURCE_PLACES] = {"Its places", 0},
    [PLACES] = {"Lists of places", 1},
    [OPCODE_COSTS] = {"The costs of each opcode", 1},
    [NAME_CHANGES] = {"The changes of each name", 1},
    [CHANGES] = {"Sets of changes", 1},
    [NEW_PARTS] = {"The new parts of the names", 1},
    [RESTART_PARTS] = {"Where names restart", 1},
    [PART_START] = {"The start of each part", 1},
    [CHARACTERS] = {"The characters of the parts", 1},
    [PATTERN_CONSTANT] = {"The constant of each pattern", 2},
    [PATTERN_NODE] = {"Its node", 0},
    [NODES] = {"Nodes of terms", 1},
    [SIEVES] = {"Sieves", 1},
    [TYPES] = {"Lists of types", 1},
    [LITERALS] = {"Literals", 1},
    [COSTS] = {"Costs", 1},
};

struct Columns {
    GArray *cells[COLUMN_COUNT];
    GHashTable *interned[COLUMN_COUNT]; // runs of rows to their first
};

Columns *columns_new(void) {
    Columns *columns = g_new(Columns, 1);
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        columns->cells[column] = cell_array();
        columns->interned[column] = key_table_new(NULL);
    }
    return columns;
}

void columns_free(Columns *columns) {
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        g_array_unref(columns->cells[column]);
        g_hash_table_unref(columns->interned[column]);
    }
    g_free(columns);
}

const char *column_title(Column column) {
    return COLUMNS[column].title;
}

uint32_t columns_row_count(const Columns *columns, Column column) {
    return columns->cells[column]->len;
}

uint32_t columns_append(Columns *columns, Column first, const uint32_t *cells, uint32_t row_count) {
    const uint32_t start = columns_row_count(columns, first);
    const uint32_t row_cells = COLUMNS[first].row_cells;
    g_assert(row_cells > 0);
    for (size_t i = 0; i < (size_t)row_count * row_cells; i++)
        add_cell(columns->cells[first + i % row_cells], cells[i]);
    return start;
}

uint32_t columns_intern(Columns *columns, Column first, const uint32_t *cells, uint32_t row_count) {
    g_autoptr(GBytes) key =
        g_bytes_new(cells, sizeof *cells * row_count * COLUMNS[first].row_cells);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(columns->interned[first], key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const uint32_t start = columns_append(columns, first, cells, row_count);
    g_hash_table_insert(columns->interned[first], g_steal_pointer(&key), GUINT_TO_POINTER(start));
    return start;
}

void columns_pack(const Columns *columns, Column column, GArray *words) {
    const GArray *cells = columns->cells[column];
    uint32_t all = column >= FIRST_WORD_COLUMN ? UINT32_MAX : 0;
    for (guint row = 0; row < cells->len; row++)
        all |= cells_of(cells)[row];
    const uint32_t bits = all ? g_bit_storage(all) : 0;
    uint32_t *format = cells_of(words) + HEADER_COLUMNS + COLUMN_WORDS * (size_t)column;
    format[COLUMN_START] = words->len * (column >= FIRST_WORD_COLUMN ? 1 : 32);
    format[COLUMN_BITS] = bits;
    format[COLUMN_MASK] = (uint32_t)((UINT64_C(1) << bits) - 1);
    uint64_t pending = 0;
    uint32_t pending_bits = 0;
    for (guint row = 0; row < cells->len; row++) {
        pending |= (uint64_t)cells_of(cells)[row] << pending_bits;
        pending_bits += bits;
        if (pending_bits >= 32) {
            add_cell(words, (uint32_t)pending);
            pending >>= 32;
            pending_bits -= 32;
        }
    }
    if (pending_bits > 0)
        add_cell(words, (uint32_t)pending);
}
