#include "synth/union.h"

#include "ir/commute.h"
#include "rules/format.h"

char *rule_text_without_types(const Rule *rule) {
    Rule bare = *rule;
    bare.types.count = 0;
    bare.name = (char[]){""};
    GString *text = g_string_new(NULL);
    rule_print(&bare, text);
    return g_string_free(text, FALSE);
}

// Of the rules with one source, the first that matches wins. So only the first of those may take a
// place among the earlier rules.
void rules_unite(GPtrArray *rules, const GPtrArray *more, GHashTable *written) {
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) sources = key_table_new(NULL);
    for (guint i = 0; i < rules->len; i++)
        g_hash_table_insert(by_text, rule_text_without_types(rules->pdata[i]), rules->pdata[i]);
    for (guint i = 0; i < more->len; i++) {
        const Rule *rule = more->pdata[i];
        g_autofree char *text = rule_text_without_types(rule);
        const bool is_first =
            g_hash_table_add(sources, graph_canonical_key(rule->graph, rule->source));
        Rule *twin = is_first || !rule_is_fold(rule) ? g_hash_table_lookup(by_text, text) : NULL;
        if (twin && twin->types.count + rule->types.count <= MAX_LISTED_TYPES) {
            for (uint32_t k = 0; k < rule->types.count; k++)
                type_list_add(&twin->types, rule->types.types[k]);
        } else {
            twin = rule_copy(rule, NULL, NULL);
            g_ptr_array_add(rules, twin);
        }
        g_hash_table_insert(written, more->pdata[i], twin);
    }
    rules_sort(rules);
}

static void take_name(gpointer key, gpointer value, gpointer unused) {
    (void)unused;
    Rule *rule = key;
    g_free(rule->name);
    rule->name = g_strdup(((const Rule *)value)->name);
}

void rules_name_as_written(GHashTable *written) {
    g_hash_table_foreach(written, take_name, NULL);
}
