// A table that is a product of short ones stays whole. From any other the largest product is taken
// out, and if there is none it is split by the values of one column.
#include "rules/factor.h"

#include "ir/copy.h"

enum {
    AXIS_TRIALS = 12,
    LEAST_SAVING = 8, // rows that a product has to save, to be worth the lines of one more schema
};

static uint64_t column_bit(uint32_t column) {
    return (uint64_t)1 << column;
}

static uint64_t columns_that_differ(const Row *a, const Row *b) {
    uint64_t columns = 0;
    for (uint32_t i = 0; i < MAX_COLUMNS; i++)
        columns |= a->cells[i] != b->cells[i] ? column_bit(i) : 0;
    return columns;
}

static uint64_t varying_columns(const GPtrArray *rows) {
    uint64_t columns = 0;
    for (guint i = 1; i < rows->len; i++)
        columns |= columns_that_differ(rows->pdata[0], rows->pdata[i]);
    return columns;
}

static GBytes *key_of(const Row *row, uint64_t columns) {
    const char *cells[MAX_COLUMNS];
    size_t count = 0;
    for (; columns; columns &= columns - 1)
        cells[count++] = row->cells[__builtin_ctzll(columns)];
    return g_bytes_new((const void *)cells, count * sizeof *cells);
}

// Arrays of the rows that agree in `columns`, in the order of their first rows.
static GPtrArray *group_by(const GPtrArray *rows, uint64_t columns) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = key_table_new(NULL);
    for (guint i = 0; i < rows->len; i++) {
        g_autoptr(GBytes) key = key_of(rows->pdata[i], columns);
        GPtrArray *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_key, g_steal_pointer(&key), group);
        }
        g_ptr_array_add(group, rows->pdata[i]);
    }
    return groups;
}

static guint count_values(const GPtrArray *rows, uint64_t columns) {
    g_autoptr(GPtrArray) groups = group_by(rows, columns);
    return groups->len;
}

static bool are_independent(const GPtrArray *rows, uint64_t some, uint64_t others) {
    return count_values(rows, some) * count_values(rows, others) ==
           count_values(rows, some | others);
}

// ---- Exact products

static void factor_clear(gpointer factor) {
    g_ptr_array_unref(((Factor *)factor)->rows);
}

static void product_clear(gpointer data) {
    Product *product = data;
    g_ptr_array_unref(product->rows);
    g_array_unref(product->factors);
}

// The columns among `all` that depend on `first`, directly or through others.
static uint64_t linked_columns(const GPtrArray *rows, uint64_t first, uint64_t all) {
    uint64_t linked = first;
    for (uint64_t before = 0; linked != before;) {
        before = linked;
        for (uint64_t rest = all & ~linked; rest; rest &= rest - 1)
            linked |= are_independent(rows, linked, rest & -rest) ? 0 : rest & -rest;
    }
    return linked;
}

static Factor factor_new(const GPtrArray *rows, uint64_t columns) {
    g_autoptr(GPtrArray) groups = group_by(rows, columns);
    const Factor factor = {columns, g_ptr_array_new()};
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(factor.rows, ((GPtrArray *)groups->pdata[i])->pdata[0]);
    return factor;
}

static Product product_new(const GPtrArray *rows) {
    const Product product = {g_ptr_array_copy((GPtrArray *)rows, NULL, NULL),
                             g_array_new(FALSE, FALSE, sizeof(Factor))};
    g_array_set_clear_func(product.factors, factor_clear);
    uint64_t left = varying_columns(rows);
    for (uint64_t untried = left; untried;) {
        const uint64_t columns = linked_columns(rows, untried & -untried, left);
        untried &= ~columns;
        if (!are_independent(rows, columns, left & ~columns))
            continue;
        g_array_append_vals(product.factors, (Factor[]){factor_new(rows, columns)}, 1);
        left &= ~columns;
    }
    if (left)
        g_array_append_vals(product.factors, (Factor[]){factor_new(rows, left)}, 1);
    return product;
}

static const Factor *overlong_factor(const Product *product) {
    for (guint i = 0; i < product->factors->len; i++)
        if (g_array_index(product->factors, Factor, i).rows->len > MAX_FACTOR_ROWS)
            return &g_array_index(product->factors, Factor, i);
    return NULL;
}

// ---- Products within a table

typedef struct {
    uint64_t columns;
    guint pairs; // of rows that differ in just these
} Axis;

static int by_columns(gconstpointer a, gconstpointer b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static int by_pairs(gconstpointer a, gconstpointer b) {
    return (int)((const Axis *)b)->pairs - (int)((const Axis *)a)->pairs;
}

// The commonest first.
static GArray *list_axes(const GPtrArray *rows) {
    g_autoptr(GArray) differences = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < rows->len; i++)
        for (guint k = 0; k < i; k++)
            g_array_append_vals(
                differences, (uint64_t[]){columns_that_differ(rows->pdata[i], rows->pdata[k])}, 1);
    g_array_sort(differences, by_columns);
    GArray *axes = g_array_new(FALSE, FALSE, sizeof(Axis));
    for (guint i = 0; i < differences->len; i++) {
        const uint64_t columns = g_array_index(differences, uint64_t, i);
        if (i == 0 || columns != g_array_index(differences, uint64_t, i - 1))
            g_array_append_vals(axes, &(Axis){columns, 0}, 1);
        g_array_index(axes, Axis, axes->len - 1).pairs++;
    }
    g_array_sort(axes, by_pairs);
    return axes;
}

// Adds the rows of `group` that have the values of `model` on the axis, if it has them all.
static void add_like(const GPtrArray *group, const GPtrArray *model, uint64_t axis,
                     GPtrArray *part) {
    const guint start = part->len;
    for (guint i = 0; i < group->len && group->len >= model->len; i++)
        for (guint k = 0; k < model->len; k++)
            if (!(columns_that_differ(group->pdata[i], model->pdata[k]) & axis))
                g_ptr_array_add(part, group->pdata[i]);
    if (part->len - start < model->len)
        g_ptr_array_set_size(part, (gint)start);
}

// The rows of the product that saves most, or NULL.
static GPtrArray *best_product_within(const GPtrArray *rows) {
    g_autoptr(GArray) axes = list_axes(rows);
    GPtrArray *best = NULL;
    guint best_saving = LEAST_SAVING - 1;
    for (guint i = 0; i < MIN(axes->len, AXIS_TRIALS); i++) {
        const uint64_t axis = g_array_index(axes, Axis, i).columns;
        g_autoptr(GPtrArray) groups = group_by(rows, ~axis);
        for (guint k = 0; k < groups->len; k++) {
            const GPtrArray *model = groups->pdata[k];
            g_autoptr(GPtrArray) part = g_ptr_array_new();
            for (guint n = 0; n < groups->len && model->len > 1; n++)
                add_like(groups->pdata[n], model, axis, part);
            const guint written = model->len + part->len / model->len;
            if (part->len == rows->len || part->len <= written + best_saving)
                continue;
            best_saving = part->len - written;
            g_clear_pointer(&best, g_ptr_array_unref);
            best = g_steal_pointer(&part);
        }
    }
    return best;
}

// ---- Splitting

// How many schemas the groups need, if none is a product.
static guint count_schemas(const GPtrArray *groups) {
    guint count = 0;
    for (guint i = 0; i < groups->len; i++)
        count += (((GPtrArray *)groups->pdata[i])->len + MAX_FACTOR_ROWS - 1) / MAX_FACTOR_ROWS;
    return count;
}

// The column that gives the fewest schemas, and of those the one that settles most others.
static uint64_t column_to_split(const Factor *factor) {
    uint64_t best = 0;
    uint64_t least = UINT64_MAX;
    for (uint64_t rest = factor->columns; rest; rest &= rest - 1) {
        g_autoptr(GPtrArray) groups = group_by(factor->rows, rest & -rest);
        uint64_t cost = (uint64_t)count_schemas(groups) << 32;
        for (guint i = 0; i < groups->len; i++) {
            const GPtrArray *group = groups->pdata[i];
            cost += (uint64_t)group->len * (uint32_t)__builtin_popcountll(varying_columns(group));
        }
        best = cost < least ? rest & -rest : best;
        least = MIN(least, cost);
    }
    return best;
}

static void add_products(const GPtrArray *rows, GArray *products) {
    Product whole = product_new(rows);
    const Factor *overlong = overlong_factor(&whole);
    if (!overlong) {
        g_array_append_val(products, whole);
        return;
    }
    g_autoptr(GPtrArray) part = whole.factors->len == 1 ? best_product_within(rows) : NULL;
    if (part) {
        g_autoptr(GPtrArray) rest = g_ptr_array_copy((GPtrArray *)rows, NULL, NULL);
        for (guint i = 0; i < part->len; i++)
            g_ptr_array_remove(rest, part->pdata[i]);
        add_products(part, products);
        add_products(rest, products);
    } else {
        g_autoptr(GPtrArray) groups = group_by(rows, column_to_split(overlong));
        for (guint i = 0; i < groups->len; i++)
            add_products(groups->pdata[i], products);
    }
    product_clear(&whole);
}

GArray *rows_factor(const GPtrArray *rows) {
    GArray *products = g_array_new(FALSE, FALSE, sizeof(Product));
    g_array_set_clear_func(products, product_clear);
    add_products(rows, products);
    return products;
}
