#include "emit/tables.h"

#include "emit/costs.h"
#include "emit/forms.h"
#include "emit/names.h"

static GPtrArray *choose_rules(const Target *target, const GPtrArray *rules, GError **error) {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    guint own_count = 0;
    for (guint i = 0; i < rules->len; i++) {
        Rule *rule = rules->pdata[i];
        if (rule->target != target && !target_is_generic(rule->target))
            continue;
        if (!rule_is_fold(rule) && !rule_is_selectable(rule)) {
            fail(error,
                 "%s: the replacement is no lighter than the source, so rewriting might not end",
                 rule->origin);
            return NULL;
        }
        g_autoptr(GPtrArray) forms = rule_forms(rule);
        if (!rule_fits_matcher(forms->pdata[0])) {
            fail(error,
                 "%s: with the conditions on its immediates, the rule has more than %d terms",
                 rule->origin, MAX_RULE_TERMS);
            return NULL;
        }
        g_ptr_array_insert(chosen, rule->target == target ? (gint)own_count++ : -1, rule);
    }
    rules_sort(chosen);
    return g_steal_pointer(&chosen);
}

static bool write_rules(Tables *tables, Columns *columns, const GPtrArray *rules, uint32_t *header,
                        GError **error) {
    g_autoptr(Tree) tree = tree_new();
    const FormWriter writer = {columns, tree, tables->instructions};
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        forms_write(&writer, rule);
        if (tables->instructions->len > MAX_MACHINE_INSTRUCTIONS)
            return fail(error, "%s: with this rule, the tables have more than %d instructions",
                        rule->origin, MAX_MACHINE_INSTRUCTIONS);
        header[HEADER_HAS_SETS] |= graph_has_op(rule->graph, rule->source, OP_MEMBER);
        if (rule->is_by_cost || rule_narrows(rule))
            header[HEADER_LAWS] = rules->len;
    }
    header[HEADER_TREE] = tree_write(tree, columns);
    header[HEADER_EDGE_COUNT] = columns_row_count(columns, EDGE_OPCODE);
    return true;
}

static uint32_t features_of(const GPtrArray *rules, const uint32_t *header) {
    uint32_t features = header[HEADER_LAWS] || header[HEADER_HAS_SETS] ? FEATURE_VECTORS : 0;
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        for (uint32_t k = 0; k < rule->types.count; k++)
            features |= rule->types.types[k].lanes ? FEATURE_VECTORS : 0U;
        features |= (rule_is_on_memory(rule) ? FEATURE_MEMORY : 0U) |
                    (rule->facts.count ? FEATURE_FACTS : 0U);
    }
    return features;
}

// With no rule on vectors, nothing is chosen by the costs of scalable ones.
static void write_costs(const Tables *tables, Columns *columns, uint32_t *header) {
    header[HEADER_COSTS] = header[HEADER_SCALABLE_COSTS] =
        costs_write(columns, tables->target, TYPE_INT, tables->instructions);
    if (header[HEADER_FEATURES] & FEATURE_VECTORS)
        header[HEADER_SCALABLE_COSTS] =
            costs_write(columns, tables->target, TYPE_SCALABLE, tables->instructions);
}

static void write_names(const Tables *tables, Columns *columns, const GPtrArray *rules,
                        uint32_t *header) {
    static const char *const LAWS[LAW_COUNT] = {[LAW_CASTS] = "law-of-casts",
                                                [LAW_LANES] = "law-of-lanes",
                                                [LAW_SUMS] = "law-of-sums",
                                                [LAW_ORDERS] = "law-of-orders",
                                                [LAW_REGISTERS] = "law-of-registers",
                                                [LAW_ACCUMULATORS] = "law-of-accumulators",
                                                [LAW_STRIDES] = "law-of-strides",
                                                [LAW_INTRINSICS] = "law-of-intrinsics",
                                                [LAW_PREDICATES] = "law-of-predicates"};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < rules->len; i++)
        g_ptr_array_add(names, ((Rule *)rules->pdata[i])->name);
    for (Law law = 0; header[HEADER_LAWS] && law < LAW_COUNT; law++)
        g_ptr_array_add(names, (gpointer)LAWS[law]);
    header[HEADER_NAMES + FOLDRY_NAMES_INSTRUCTIONS] = names->len;
    for (guint i = 0; i < tables->instructions->len; i++)
        g_ptr_array_add(names,
                        (gpointer)((Record *)tables->instructions->pdata[i])->signature.name);
    header[HEADER_NAMES + FOLDRY_NAMES_INSTRUCTIONS + 1] = names->len;
    names_write(columns, names);
}

static void add_section(Tables *tables, uint32_t start, const char *title, const Rule *rule) {
    g_array_append_vals(tables->sections, &(Section){start, title, rule}, 1);
}

// A rule's section begins with the word in which its cell does.
static void pack(Tables *tables, const Columns *columns, const GPtrArray *rules,
                 const uint32_t *header) {
    add_section(tables, 0, "The header", NULL);
    g_array_append_vals(tables->words, header, HEADER_WORDS);
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        const uint32_t start = tables->words->len;
        add_section(tables, start, column_title(column), NULL);
        columns_pack(columns, column, tables->words);
        const uint64_t bits = column_format(tables_words(tables), column)[COLUMN_BITS];
        for (guint i = 0; column == RULE_FORMS && i < rules->len; i++)
            add_section(tables, start + (uint32_t)(i * bits / 32), NULL, rules->pdata[i]);
    }
    add_cell(tables->words, 0);
}

Tables *tables_build(const Target *target, const GPtrArray *rules, GError **error) {
    g_autoptr(GPtrArray) chosen = choose_rules(target, rules, error);
    if (!chosen)
        return NULL;
    g_autoptr(Tables) tables = g_new(Tables, 1);
    *tables = (Tables){target, cell_array(), g_array_new(FALSE, FALSE, sizeof(Section)),
                       g_ptr_array_new(), chosen->len};
    g_autoptr(Columns) columns = columns_new();
    uint32_t header[HEADER_WORDS] = {TABLES_MAGIC, TABLES_VERSION};
    if (!write_rules(tables, columns, chosen, header, error))
        return NULL;
    header[HEADER_FEATURES] = features_of(chosen, header);
    write_costs(tables, columns, header);
    write_names(tables, columns, chosen, header);
    pack(tables, columns, chosen, header);
    if (tables->rule_count > MAX_RULES || tables->words->len > MAX_WORDS) {
        fail(error, "the tables would have more than %d rules or %d words", MAX_RULES, MAX_WORDS);
        return NULL;
    }
    return g_steal_pointer(&tables);
}

uint32_t tables_index_of(const Tables *tables, const Rule *rule) {
    uint32_t index = 0;
    for (guint i = 0; i < tables->sections->len; i++) {
        const Rule *own = g_array_index(tables->sections, Section, i).rule;
        if (own == rule)
            break;
        index += own != NULL;
    }
    return index;
}

void tables_free(Tables *tables) {
    g_array_unref(tables->words);
    g_array_unref(tables->sections);
    g_ptr_array_unref(tables->instructions);
    g_free(tables);
}
