#include "rules/schema.h"

#include "ir/commute.h"
#include "ir/compares.h"
#include "rules/format.h"
#include "rules/product.h"
#include "rules/shorthand.h"

#include <string.h>

typedef struct {
    const Target *target;
    GPtrArray *rules; // that are yet to be written, in order of priority
    Shorthand *shorthand;
    GString *out;
    uint32_t stanza_count;
} Printer;

static bool share_type(const Rule *a, const Rule *b) {
    for (uint32_t i = 0; i < a->types.count; i++)
        if (type_list_has(&b->types, a->types.types[i]))
            return true;
    return false;
}

// ---- Two compares of one pair

static void print_joins(bool of_floats, const char *types, GString *out) {
    const uint32_t first = of_floats ? INTEGER_PREDICATES + 1 : 0;
    const uint32_t end = of_floats ? PREDICATE_COUNT - 1 : INTEGER_PREDICATES;
    for (const char *name = "PQ"; *name; name++) {
        g_string_append_printf(out, "For %c:", *name);
        for (uint32_t i = first; i < end; i++)
            g_string_append_printf(out, " %s%s", predicate_name(i), i + 1 < end ? " |" : "\n");
    }
    const char *compare = of_floats ? "fcmp" : "icmp";
    g_string_append_printf(out,
                           "For JOIN: and | or | xor\n"
                           "Schema: two compares of one pair are one\n"
                           "Types: %s\n"
                           "  %%1 = %s $P %%a, %%b\n"
                           "  %%2 = %s $Q %%a, %%b\n"
                           "  %%r = $JOIN %%1, %%2\n"
                           "=>\n"
                           "  %%r = %s ($P $JOIN $Q) %%a, %%b\n",
                           types, compare, compare, compare);
}

// NULL for a rule with any condition. It leaves out the types.
static GBytes *plain_key(const Rule *rule) {
    if (rule->precondition != NO_TERM || rule->facts.count > 0 || rule->nonconstant ||
        rule->distinct || rule->is_by_cost)
        return NULL;
    return rule_sides_key(rule);
}

// Only if the rules have all its instances, at the same types. They are then taken out.
static void print_law(Printer *printer, GHashTable *by_key, bool of_floats) {
    g_autoptr(GString) text = rules_print_header(printer->target, "");
    print_joins(of_floats, "i32", text);
    g_autoptr(GPtrArray) instances = rule_list_new();
    const bool is_valid = rules_parse("", text->str, text->len, instances, NULL);
    g_assert(is_valid);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    const char *types = NULL;
    for (guint i = 0; i < instances->len; i++) {
        g_autoptr(GBytes) key = plain_key(instances->pdata[i]);
        Rule *rule = g_hash_table_lookup(by_key, key);
        if (!rule || (types && types != shorthand_types(printer->shorthand, &rule->types)))
            return;
        types = shorthand_types(printer->shorthand, &rule->types);
        g_ptr_array_add(found, rule);
    }
    for (guint i = 0; i < found->len; i++) {
        Rule *rule = found->pdata[i];
        g_free(rule->name);
        rule->name = g_strdup(((const Rule *)instances->pdata[i])->name);
        g_ptr_array_remove(printer->rules, rule);
    }
    print_joins(of_floats, types, g_string_append_c(printer->out, '\n'));
    printer->stanza_count++;
}

static void print_laws(Printer *printer) {
    g_autoptr(GHashTable) by_key = key_table_new(NULL);
    for (guint i = 0; i < printer->rules->len; i++) {
        const Rule *rule = printer->rules->pdata[i];
        GBytes *key = rule_merges(rule) ? plain_key(rule) : NULL;
        if (key)
            g_hash_table_insert(by_key, key, (gpointer)rule);
    }
    if (g_hash_table_size(by_key) == 0)
        return;
    print_law(printer, by_key, false);
    print_law(printer, by_key, true);
}

// ---- Rules of one shape

// A member, and its place among the groups.
typedef struct {
    Member member;
    GBytes *source;
    guint group;
} Entry;

static void entry_free(gpointer data) {
    Entry *entry = data;
    template_clear(&entry->member.template);
    g_bytes_unref(entry->source);
    g_free(entry);
}

static Entry *entry_new(Printer *printer, const Rule *rule) {
    Entry *entry = g_new0(Entry, 1);
    Member *member = &entry->member;
    *member = (Member){rule, template_of(rule), {.owner = member}};
    entry->source = graph_canonical_key(rule->graph, rule->source);
    for (guint i = 0; i < member->template.cells->len; i++) {
        TemplateCell *cell = &g_array_index(member->template.cells, TemplateCell, i);
        if (cell->kind == CELL_TYPES)
            cell->text = shorthand_types(printer->shorthand, &rule->types);
        if (cell->kind == CELL_KNOWN)
            cell->text = shorthand_facts(printer->shorthand, cell->text);
        if (i < MAX_COLUMNS)
            member->row.cells[i] = cell->text;
    }
    return entry;
}

// Two rules may match the same code if they have the same source. Their order is left open only if
// they are folds on values, of one shape, for different values of the constants.
static bool must_follow(const Entry *entry, const Entry *earlier) {
    const Rule *rule = entry->member.rule;
    return g_bytes_equal(entry->source, earlier->source) &&
           share_type(rule, earlier->member.rule) &&
           (!g_str_equal(entry->member.template.shape, earlier->member.template.shape) ||
            !rule_is_fold(rule) || rule_is_on_memory(rule) || rule->precondition == NO_TERM ||
            earlier->member.rule->precondition == NO_TERM);
}

static bool may_join(const Entry *entry, const GPtrArray *group) {
    const Member *first = ((const Row *)group->pdata[0])->owner;
    return g_str_equal(entry->member.template.shape, first->template.shape) &&
           first->template.cells->len <= MAX_COLUMNS;
}

// Arrays of rows. A rule joins the first group of its shape that comes after all it must follow.
static GPtrArray *group_by_shape(const GPtrArray *entries) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        for (guint k = 0; k < i; k++)
            if (must_follow(entry, entries->pdata[k]))
                entry->group = MAX(entry->group, ((const Entry *)entries->pdata[k])->group + 1);
        while (entry->group < groups->len && !may_join(entry, groups->pdata[entry->group]))
            entry->group++;
        if (entry->group == groups->len)
            g_ptr_array_add(groups, g_ptr_array_new());
        g_ptr_array_add(groups->pdata[entry->group], &entry->member.row);
    }
    return groups;
}

// By the cells of the source, so that rules with one source keep their order.
static int by_source(gconstpointer first, gconstpointer second) {
    const Row *rows[] = {*(const Row *const *)first, *(const Row *const *)second};
    const GArray *cells = ((const Member *)rows[0]->owner)->template.cells;
    for (guint i = 0; !strstr(g_array_index(cells, TemplateCell, i).before, "=>"); i++)
        if (!cell_key(g_array_index(cells, TemplateCell, i).kind) &&
            rows[0]->cells[i] != rows[1]->cells[i])
            return strcmp(rows[0]->cells[i], rows[1]->cells[i]);
    return 0;
}

static void print_by_shape(Printer *printer) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    for (guint i = 0; i < printer->rules->len; i++)
        g_ptr_array_add(entries, entry_new(printer, printer->rules->pdata[i]));
    g_autoptr(GPtrArray) groups = group_by_shape(entries);
    for (guint i = 0; i < groups->len; i++) {
        g_ptr_array_sort(groups->pdata[i], by_source);
        g_autoptr(GArray) products = rows_factor(groups->pdata[i]);
        for (guint k = 0; k < products->len; k++)
            product_print(&g_array_index(products, Product, k),
                          g_string_append_c(printer->out, '\n'));
        printer->stanza_count += products->len;
    }
}

GString *rules_print_schemas(const Target *target, const GPtrArray *rules, const char *comment,
                             uint32_t *stanza_count) {
    rules_name(rules);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_ptr_array_extend(left, (GPtrArray *)rules, NULL, NULL);
    g_autoptr(Shorthand) shorthand = shorthand_new(rules);
    g_autoptr(GString) stanzas = g_string_new(NULL);
    Printer printer = {target, left, shorthand, stanzas, 0};
    print_laws(&printer);
    print_by_shape(&printer);
    *stanza_count = printer.stanza_count;
    GString *out = rules_print_header(target, comment);
    shorthand_print(shorthand, out);
    return g_string_append(out, stanzas->str);
}
