#include "cli/proofs.h"

#include "cli/batch.h"
#include "rules/format.h"

// Baked from rules/ at build time. The tests prove them.
extern const char SHIPPED_DIGESTS[];

ProvedRules *known_proofs_open(const Options *options) {
    g_autofree char *path = options->no_cache ? NULL : user_cache_path("proofs");
    return proved_rules_open(SHIPPED_DIGESTS, path);
}

static ExitStatus prove_new(const GPtrArray *rules, const Options *options, GArray *outcomes) {
    g_autoptr(ProvedRules) proved = known_proofs_open(options);
    for (guint i = 0; i < rules->len; i++)
        if (!proved_rules_have(proved, rules->pdata[i]))
            batch_add_rule(outcomes, rules->pdata[i]);
    Options strict = *options;
    strict.no_undef_input = false;
    return batch_run(
        &(Batch){.options = &strict, .outcomes = outcomes, .is_silent = true, .proved = proved});
}

// Returns how many there are.
static guint print_failures(const GArray *outcomes) {
    guint count = 0;
    for (guint i = 0; i < outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        if (outcome->proof.verdict == VERDICT_PROVED)
            continue;
        outcome_print_text(stderr, outcome);
        count++;
    }
    return count;
}

bool rules_require_proofs(const GPtrArray *rules, const Options *options, GError **error) {
    g_autoptr(GArray) outcomes = outcome_list_new();
    const ExitStatus status = options->no_verify ? EXIT_OK : prove_new(rules, options, outcomes);
    if (status == EXIT_OK)
        return true;
    const guint count = print_failures(outcomes);
    g_set_error(error, EXIT_STATUS_ERROR, (int)status,
                "%u rule%s not proved, so nothing is written%s", count,
                count == 1 ? " is" : "s are",
                status == EXIT_UNDECIDED
                    ? "; raise --timeout or --memory, or skip the proofs with --no-verify"
                    : "");
    return false;
}

// The tables of two machines share the generic rules.
bool tables_require_proofs(Tables *const *tables, size_t count, const Options *options,
                           GError **error) {
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        for (guint k = 0; k < tables[i]->sections->len; k++) {
            gpointer rule = (gpointer)g_array_index(tables[i]->sections, Section, k).rule;
            if (rule && g_hash_table_add(seen, rule))
                g_ptr_array_add(rules, rule);
        }
    }
    return rules_require_proofs(rules, options, error);
}

void known_proofs_carry_over(const GPtrArray *proved, const GString *text, const Options *options) {
    g_autoptr(GPtrArray) rules = rule_list_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < proved->len; i++)
        g_hash_table_insert(by_name, ((Rule *)proved->pdata[i])->name, proved->pdata[i]);
    g_autoptr(ProvedRules) known = known_proofs_open(options);
    rules_parse("", text->str, text->len, rules, NULL);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        const Rule *original = g_hash_table_lookup(by_name, rule->name);
        if (original && rule_follows_from(rule, original))
            proved_rules_add(known, rule);
    }
}

bool write_proved_rules(const GString *text, const Options *options, GError **error) {
    g_autoptr(GPtrArray) rules = rule_list_new();
    g_autoptr(GArray) outcomes = outcome_list_new();
    if (!rules_parse(options->output, text->str, text->len, rules, error))
        return false;
    if (options->no_cache || prove_new(rules, options, outcomes) != EXIT_REFUTED)
        return file_write(options->output, text->str, text->len, error);
    print_failures(outcomes);
    g_set_error_literal(error, EXIT_STATUS_ERROR, EXIT_REFUTED,
                        "a rule is wrong as it would be written, which is a bug in Foldry");
    return false;
}
