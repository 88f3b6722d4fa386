// The build's generator of what is built in: `foldry-bake TARGET OUT.c RULES...` writes tables, and
// `foldry-bake --digests OUT.c RULES...` the digests by which these rules are known to be proved.
#include "emit/c.h"
#include "rules/digest.h"
#include "rules/format.h"

#include <stdio.h>

static GString *bake_tables(const char *target_name, const GPtrArray *rules, GError **error) {
    const Target *target = target_named(target_name, error);
    g_autoptr(Tables) tables = target ? tables_build(target, rules, error) : NULL;
    return tables ? tables_to_c(tables) : NULL;
}

static GString *bake_digests(const GPtrArray *rules) {
    GString *text = g_string_new(GENERATED_NOTICE "const char SHIPPED_DIGESTS[] = \"\"");
    const Target *target = NULL;
    g_autofree char *of_target = NULL;
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->target != target) {
            target = rule->target;
            g_free(of_target);
            of_target = target_digest(target);
        }
        g_autofree char *digest = rule_digest(rule, of_target);
        g_string_append_printf(text, "\n    \"%s\\n\"", digest);
    }
    return g_string_append(text, ";\n");
}

static bool bake(int count, char **arguments, GError **error) {
    if (count < 3)
        return fail(error, "usage: foldry-bake (TARGET | --digests) OUT.c RULES...");
    g_autoptr(GPtrArray) rules = rule_list_new();
    for (int i = 3; i < count; i++)
        if (!rules_load(arguments[i], rules, error))
            return false;
    g_autoptr(GString) text = g_str_equal(arguments[1], "--digests")
                                  ? bake_digests(rules)
                                  : bake_tables(arguments[1], rules, error);
    return text && file_write(arguments[2], text->str, text->len, error);
}

int main(int count, char **arguments) {
    g_autoptr(GError) error = NULL;
    if (bake(count, arguments, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 2;
}
