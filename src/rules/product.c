#include "rules/product.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

// Neighbouring cells that vary together.
typedef struct {
    const Factor *factor;
    GPtrArray *values; // interned, one for each of the factor's rows
    char *name;
} Variable;

typedef struct {
    const Product *product;
    const GArray *cells; // of its first member
    GArray *variables;
    uint32_t name_counts[CELL_END];
} Writer;

static const Member *member_at(const GPtrArray *rows, guint index) {
    return ((const Row *)rows->pdata[index])->owner;
}

static const TemplateCell *cell_at(const GArray *cells, uint32_t column) {
    return &g_array_index(cells, TemplateCell, column);
}

static void variable_clear(gpointer data) {
    Variable *variable = data;
    g_ptr_array_unref(variable->values);
    g_free(variable->name);
}

// NULL for a column that does not vary.
static const Factor *factor_of(const Product *product, uint32_t column) {
    for (guint i = 0; i < product->factors->len && column < MAX_COLUMNS; i++)
        if (g_array_index(product->factors, Factor, i).columns >> column & 1)
            return &g_array_index(product->factors, Factor, i);
    return NULL;
}

// Past the cells of the same line that follow `first` and have its factor.
static uint32_t end_of_run(const Writer *writer, uint32_t first) {
    uint32_t end = first + 1;
    while (factor_of(writer->product, end) == factor_of(writer->product, first) &&
           cell_at(writer->cells, end)->kind == CELL_OPERAND &&
           !strchr(cell_at(writer->cells, end)->before, '\n'))
        end++;
    return end;
}

static GPtrArray *values_of(const Factor *factor, uint32_t first, uint32_t end) {
    GPtrArray *values = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < factor->rows->len; i++) {
        const GArray *cells = member_at(factor->rows, i)->template.cells;
        g_string_assign(text, cell_at(cells, first)->text);
        for (uint32_t column = first + 1; column < end; column++)
            g_string_append_printf(text, "%s%s", cell_at(cells, column)->before,
                                   cell_at(cells, column)->text);
        g_ptr_array_add(values, (gpointer)g_intern_string(text->str));
    }
    return values;
}

// P, Q, R, S, PP, and so on for predicates. The cell of a key goes by that.
static char *new_name(Writer *writer, CellKind kind) {
    static const char *const LETTERS[] = {
        [CELL_PREDICATE] = "PQRS", [CELL_OPERATION] = "FGIJKLMN", [CELL_OPERAND] = "XYZUV"};
    const uint32_t count = writer->name_counts[kind]++;
    if (cell_key(kind))
        return g_ascii_strup(cell_key(kind), -1);
    if (kind == CELL_USE)
        return g_strdup(count == 0 ? "USE" : "BY");
    const size_t letters = strlen(LETTERS[kind]);
    return g_strnfill(count / letters + 1, LETTERS[kind][count % letters]);
}

// Two places with the same values share a variable.
static const char *variable_for(Writer *writer, uint32_t first, uint32_t end) {
    const Factor *factor = factor_of(writer->product, first);
    g_autoptr(GPtrArray) values = values_of(factor, first, end);
    for (guint i = 0; i < writer->variables->len; i++) {
        const Variable *known = &g_array_index(writer->variables, Variable, i);
        if (known->factor == factor && memcmp((void *)known->values->pdata, (void *)values->pdata,
                                              values->len * sizeof(gpointer)) == 0)
            return known->name;
    }
    const Variable variable = {factor, g_steal_pointer(&values),
                               new_name(writer, cell_at(writer->cells, first)->kind)};
    g_array_append_val(writer->variables, variable);
    return variable.name;
}

// The keys, or else the terms.
static void print_cells(Writer *writer, bool has_keys, GString *out) {
    for (uint32_t column = 0, end = 0; column < writer->cells->len; column = end) {
        const TemplateCell *cell = cell_at(writer->cells, column);
        const bool varies = factor_of(writer->product, column) != NULL;
        end = varies ? end_of_run(writer, column) : column + 1;
        if (has_keys != (cell_key(cell->kind) != NULL) || (has_keys && !varies && !*cell->text))
            continue;
        if (has_keys)
            g_string_append_printf(out, "%s: ", cell_key(cell->kind));
        g_string_append_printf(out, "%s%s%s%s", cell->before, varies ? "$" : "",
                               varies ? variable_for(writer, column, end) : cell->text,
                               has_keys ? "\n" : "");
    }
}

static GString *escaped(const Variable *variable, guint row) {
    GString *text = g_string_new(variable->values->pdata[row]);
    g_string_replace(text, "|", "\\|", 0);
    return text;
}

static void end_line(GString *out) {
    while (out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

// An empty choice cannot have a row to itself.
static bool print_on_one_line(const Variable *variable, GString *out) {
    g_autoptr(GString) line = g_string_new(NULL);
    bool has_empty = false;
    for (guint row = 0; row < variable->values->len; row++) {
        g_autoptr(GString) value = escaped(variable, row);
        g_string_append_printf(line, "%s %s", row ? " |" : "", value->str);
        has_empty |= value->len == 0;
    }
    const bool fits = line->len <= LINE_WIDTH || has_empty;
    if (fits)
        end_line(g_string_append(out, line->str));
    return fits;
}

static size_t width_of(const Variable *variable) {
    size_t width = 0;
    for (guint row = 0; row < variable->values->len; row++) {
        g_autoptr(GString) value = escaped(variable, row);
        width = MAX(width, value->len);
    }
    return width;
}

static void print_factor(const Writer *writer, const Factor *factor, GString *out) {
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_string_append(out, "For");
    for (guint i = 0; i < writer->variables->len; i++) {
        Variable *variable = &g_array_index(writer->variables, Variable, i);
        if (variable->factor != factor)
            continue;
        g_ptr_array_add(own, variable);
        g_string_append_printf(out, " %s", variable->name);
    }
    g_string_append_c(out, ':');
    if (own->len == 1 && print_on_one_line(own->pdata[0], out))
        return;
    end_line(out);
    for (guint row = 0; row < factor->rows->len; row++) {
        for (guint i = 0; i < own->len; i++) {
            g_autoptr(GString) value = escaped(own->pdata[i], row);
            g_string_append_printf(out, "%s%-*s", i ? " | " : "  ", (int)width_of(own->pdata[i]),
                                   value->str);
        }
        end_line(out);
    }
}

void product_print(const Product *product, GString *out) {
    const Member *first = member_at(product->rows, 0);
    g_autoptr(GArray) variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    g_array_set_clear_func(variables, variable_clear);
    Writer writer = {product, first->template.cells, variables, {0}};
    // The terms come first, so that their variables are the first columns.
    g_autoptr(GString) terms = g_string_new(NULL);
    g_autoptr(GString) keys = g_string_new(NULL);
    print_cells(&writer, false, terms);
    print_cells(&writer, true, keys);
    for (guint i = 0; i < product->factors->len; i++)
        print_factor(&writer, &g_array_index(product->factors, Factor, i), out);
    if (product->rows->len == 1)
        g_string_append_printf(out, "Name: %s\n", first->rule->name);
    else
        g_string_append_printf(out, "Schema: %u rules like %s\n", product->rows->len,
                               first->rule->name);
    g_string_append_printf(out, "%s%s", keys->str, terms->str);
}
