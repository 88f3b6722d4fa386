// A rule that is accepted prints as text that reads back as the same rule, and prints the same.
#include "fuzz.h"

#include "ir/copy.h"
#include "rules/format.h"

static GBytes *key_of(const Rule *rule) {
    const TermId roots[] = {rule->source, rule->replacement, rule->precondition};
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_array_append_vals(all, roots, roots[2] == NO_TERM ? 2 : 3);
    for (uint32_t i = 0; i < rule->facts.count; i++) {
        const TermId condition = fact_condition(rule->graph, rule->facts.facts[i]);
        g_array_append_val(all, condition);
    }
    return graph_key(rule->graph, &g_array_index(all, TermId, 0), all->len);
}

static void check_same_terms(const Rule *rule, const Rule *again, const char *text) {
    g_autoptr(GBytes) before = key_of(rule);
    g_autoptr(GBytes) after = key_of(again);
    if (!g_bytes_equal(before, after))
        g_error("'%s' reads back as another rule from:\n%s", rule->name, text);
}

static void check_round_trip(const GPtrArray *rules) {
    const Target *target = ((const Rule *)rules->pdata[0])->target;
    g_autoptr(GString) printed = rules_print(target, rules, "");
    g_autoptr(GPtrArray) again = rule_list_new();
    g_autoptr(GError) error = NULL;
    if (!rules_parse("printed", printed->str, printed->len, again, &error))
        g_error("%s, in:\n%s", error->message, printed->str);
    g_assert_cmpuint(again->len, ==, rules->len);
    for (guint i = 0; i < rules->len; i++)
        check_same_terms(rules->pdata[i], again->pdata[i], printed->str);
    g_autoptr(GString) reprinted = rules_print(target, again, "");
    g_assert_cmpstr(reprinted->str, ==, printed->str);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    g_autoptr(GPtrArray) rules = rule_list_new();
    g_autoptr(GError) error = NULL;
    const bool was_accepted = rules_parse(FUZZ_PATH, text, size, rules, &error);
    check_refusal(was_accepted, error, text, size);
    if (!was_accepted || rules->len == 0)
        return 0;
    check_round_trip(rules);
    // What `emit` and `verify` do first.
    rules_sort(rules);
    for (guint i = 0; i < rules->len; i++)
        g_ptr_array_unref(rule_forms(rules->pdata[i]));
    return 0;
}
