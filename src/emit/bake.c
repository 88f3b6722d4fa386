// The build's generator of built-in tables: `foldry-bake TARGET OUT.c RULES...`.
#include "emit/c.h"
#include "rules/format.h"

#include <stdio.h>

static bool bake(int count, char **arguments, GError **error) {
    if (count < 3)
        return fail(error, "usage: foldry-bake TARGET OUT.c RULES...");
    const Target *target = target_named(arguments[1], error);
    g_autoptr(GPtrArray) rules = rule_list_new();
    if (!target)
        return false;
    for (int i = 3; i < count; i++)
        if (!rules_load(arguments[i], rules, error))
            return false;
    g_autoptr(Tables) tables = tables_build(target, rules, error);
    g_autoptr(GString) text = tables ? tables_to_c(tables) : NULL;
    return text && file_write(arguments[2], text->str, text->len, error);
}

int main(int count, char **arguments) {
    g_autoptr(GError) error = NULL;
    if (bake(count, arguments, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 2;
}
