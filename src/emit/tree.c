#include "emit/tree.h"

#include "ir/copy.h"

// Gaps further back than this are given up, which keeps the packing linear.
enum { MAX_ROWS_SEARCHED = 2048 };

typedef struct {
    uint32_t rule;
    uint32_t source;
} Entry;

struct Tree {
    PlaceTest test;    // that leads here
    Tree *first_child; // in order of opcode
    Tree *next_sibling;
    GArray *entries; // of Entry, at a leaf
};

// The EDGE_ cells.
typedef struct {
    uint32_t opcode;
    uint32_t stride;
    uint32_t branch;
    uint32_t paths;
} Edge;

// Where a subtree's first test is.
typedef struct {
    uint32_t branch; // 0 if it has none
    uint32_t skipped_levels;
} Subtree;

typedef struct {
    Columns *columns;
    GArray *rows;         // of Edge
    GHashTable *branches; // lists of edges to their branch
    GHashTable *taken;    // the branches
} TreeWriter;

Tree *tree_new(void) {
    return g_new0(Tree, 1);
}

void tree_free(Tree *tree) {
    for (Tree *child = tree->first_child, *next = NULL; child; child = next) {
        next = child->next_sibling;
        tree_free(child);
    }
    g_clear_pointer(&tree->entries, g_array_unref);
    g_free(tree);
}

static Tree *child_for(Tree *tree, PlaceTest test) {
    Tree **link = &tree->first_child;
    while (*link && (*link)->test.opcode < test.opcode)
        link = &(*link)->next_sibling;
    if (!*link || (*link)->test.opcode != test.opcode)
        *link = g_memdup2(&(Tree){.test = test, .next_sibling = *link}, sizeof(Tree));
    g_assert((*link)->test.arity == test.arity);
    return *link;
}

void tree_add(Tree *tree, const PlaceTest *tests, uint32_t count, uint32_t rule, uint32_t source) {
    for (uint32_t i = 0; i < count; i++)
        tree = child_for(tree, tests[i]);
    if (!tree->entries)
        tree->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_array_append_vals(tree->entries, &(Entry){rule, source}, 1);
}

// ---- Writing

static void write_path(Columns *columns, const GArray *entries) {
    g_autoptr(GArray) rules = cell_array();
    g_autoptr(GArray) cells = cell_array();
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        const bool is_last = i + 1 == entries->len;
        const bool ends_rule = is_last || entry[1].rule != entry->rule;
        if (ends_rule)
            add_cell(rules, entry->rule);
        add_cell(cells, entry->source << ENTRY_SOURCE_SHIFT | (ends_rule ? ENTRY_ENDS_RULE : 0U) |
                            (is_last ? ENTRY_IS_LAST : 0U));
    }
    const uint32_t path[] = {columns_intern(columns, RULES, cells_of(rules), rules->len),
                             columns_intern(columns, ENTRIES, cells_of(cells), entries->len)};
    columns_append(columns, PATH_RULES, path, 1);
}

static uint32_t row_of(uint32_t branch, const Edge *edge) {
    return branch + edge->opcode - 1;
}

// Two branches in one row would take each other's edges for their own.
static bool fits_at(const TreeWriter *writer, const GArray *edges, uint32_t branch) {
    for (guint i = 0; i < edges->len; i++) {
        const uint32_t row = row_of(branch, &g_array_index(edges, Edge, i));
        if (row < writer->rows->len && g_array_index(writer->rows, Edge, row).opcode)
            return false;
    }
    return !g_hash_table_contains(writer->taken, GUINT_TO_POINTER(branch));
}

static uint32_t intern_branch(TreeWriter *writer, const GArray *edges) {
    g_autoptr(GBytes) key = g_bytes_new(edges->data, edges->len * sizeof(Edge));
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(writer->branches, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t branch = MAX(writer->rows->len, MAX_ROWS_SEARCHED) - MAX_ROWS_SEARCHED;
    while (!fits_at(writer, edges, branch))
        branch++;
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        g_array_set_size(writer->rows, MAX(writer->rows->len, row_of(branch, edge) + 1));
        g_array_index(writer->rows, Edge, row_of(branch, edge)) = *edge;
    }
    g_hash_table_add(writer->taken, GUINT_TO_POINTER(branch));
    g_hash_table_insert(writer->branches, g_steal_pointer(&key), GUINT_TO_POINTER(branch));
    return branch;
}

static uint32_t write_branch(TreeWriter *writer, const Tree *tree);

// A level at which any value will do needs no branch.
static Subtree write_subtree(TreeWriter *writer, const Tree *tree) {
    Subtree subtree = {0};
    for (; !tree->entries; tree = tree->first_child, subtree.skipped_levels++)
        if (tree->first_child->test.opcode != FOLDRY_OP_OPAQUE || tree->first_child->next_sibling)
            return (Subtree){write_branch(writer, tree), subtree.skipped_levels};
    write_path(writer->columns, tree->entries);
    return subtree;
}

static uint32_t write_branch(TreeWriter *writer, const Tree *tree) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(Edge));
    const uint32_t first_path = columns_row_count(writer->columns, PATH_RULES);
    for (const Tree *child = tree->first_child; child; child = child->next_sibling) {
        const uint32_t paths = columns_row_count(writer->columns, PATH_RULES) - first_path;
        const Subtree subtree = write_subtree(writer, child);
        const Edge edge = {child->test.opcode + 1,
                           child->test.arity | (1 + subtree.skipped_levels) << STRIDE_LEVELS_SHIFT,
                           subtree.branch, paths};
        g_array_append_val(edges, edge);
    }
    return intern_branch(writer, edges);
}

uint32_t tree_write(const Tree *tree, Columns *columns) {
    g_autoptr(GArray) rows = g_array_new(FALSE, TRUE, sizeof(Edge));
    g_autoptr(GHashTable) branches = key_table_new(NULL);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    const uint32_t first = write_branch(&(TreeWriter){columns, rows, branches, taken}, tree);
    columns_append(columns, EDGE_OPCODE, cells_of(rows), rows->len);
    return first;
}
