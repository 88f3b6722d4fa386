#include "cli/cli.h"

#include "base/interrupt.h"
#include "cli/proofs.h"
#include "cli/types.h"
#include "emit/c.h"
#include "export/export.h"
#include "rules/format.h"

#include <string.h>

static char *format;
static char *prefix;
static char *types;

static const char *chosen_prefix(void) {
    return prefix ? prefix : "foldry";
}

static bool is_format(const char *name) {
    return g_str_equal(format ? format : "c", name);
}

// A vector of any length stands for each that is named, and the other way round.
static void keep_types(Rule *rule, const TypeList *wanted) {
    const TypeList own = rule->types;
    rule->types.count = 0;
    for (const Type *t = own.types; t < own.types + own.count; t++)
        for (const Type *w = wanted->types; w < wanted->types + wanted->count; w++)
            if (type_equal(*t, *w) || (t->bits == w->bits && t->lanes && w->lanes &&
                                       (t->lanes == ANY_LANES || w->lanes == ANY_LANES))) {
                rule->types.types[rule->types.count++] = *t;
                break;
            }
}

static bool pick_types(GPtrArray *rules, GError **error) {
    TypeList wanted;
    if (!types_option_parse(types, &wanted, error))
        return false;
    for (guint i = rules->len; i-- > 0;) {
        keep_types(rules->pdata[i], &wanted);
        if (((const Rule *)rules->pdata[i])->types.count == 0)
            g_ptr_array_remove_index(rules, i);
    }
    return rules->len > 0 || fail(error, "--types: no rule has any of these types");
}

static bool read_rules(const Options *options, GPtrArray *rules, GError **error) {
    if (format &&
        !g_strv_contains((const char *const[]){"c", "alive2", "lit", "smtlib", "tablegen", NULL},
                         format))
        return fail(error,
                    "unknown format '%s'; the formats are c, alive2, lit, smtlib and tablegen",
                    format);
    if (!prefix_is_valid(chosen_prefix()))
        return fail(error, "--prefix: '%s' is not a letter followed by letters, digits and '_'",
                    prefix);
    if (!options->inputs[0])
        return fail(error, "name a rule file or a folder of them");
    for (GStrv path = options->inputs; *path; path++)
        if (!rules_load(*path, rules, error))
            return false;
    return !types || pick_types(rules, error);
}

// The machines that the rules are for, or else the generic target.
static GPtrArray *list_targets(const Options *options, const GPtrArray *rules) {
    GPtrArray *targets = g_ptr_array_new();
    for (guint i = 0; i < rules->len && !options->target; i++) {
        const Target *target = ((const Rule *)rules->pdata[i])->target;
        if (!target_is_generic(target) && !g_ptr_array_find(targets, target, NULL))
            g_ptr_array_add(targets, (gpointer)target);
    }
    if (targets->len == 0)
        g_ptr_array_add(
            targets, (gpointer)(options->target ? options->target : target_named("generic", NULL)));
    return targets;
}

static void print_summary(const Options *options, const Tables *tables) {
    const size_t size = tables->words->len * sizeof(uint32_t);
    if (options->json)
        print_json(options, json_pack("{s:s, s:i, s:I}", "name", tables->target->name, "rules",
                                      tables->rule_count, "bytes", (json_int_t)size));
    else
        fprintf(stderr, "%s_%s_tables: %u rules in %zu bytes\n", chosen_prefix(),
                tables->target->name, tables->rule_count, size);
}

// NULL if there is to be none.
static char *header_path(const Options *options) {
    if (!is_format("c") || !g_str_has_suffix(options->output, ".c"))
        return NULL;
    char *path = g_strdup(options->output);
    path[strlen(path) - 1] = 'h';
    return path;
}

// The user did not name the header, so one of their own is not written over.
static bool check_header(const Options *options, GError **error) {
    g_autofree char *path = header_path(options);
    if (!path)
        return true;
    if (!options_check_unread(&EMIT_COMMAND, options, "the header", path, error))
        return false;
    g_autofree char *old = NULL;
    if (file_would_replace(path, options->output) ||
        (g_file_get_contents(path, &old, NULL, NULL) && !g_str_has_prefix(old, GENERATED_NOTICE)))
        return fail(error,
                    "%s: is in the way of the header; move it, or choose another name with -o",
                    path);
    return file_check_writable(path, error);
}

// The two go together, so the one that is likelier not to fit comes first.
static bool write_drop_in(const Options *options, const GPtrArray *tables, GError **error) {
    g_autoptr(GString) source = drop_in_source(tables, chosen_prefix());
    g_autoptr(GString) header = drop_in_header(tables, chosen_prefix());
    g_autofree char *path = header_path(options);
    g_auto(InterruptHold) hold = interrupt_hold();
    return file_write(options->output, source->str, source->len, error) &&
           (!path || file_write(path, header->str, header->len, error));
}

static ExitStatus write_tables(const Options *options, const GPtrArray *rules, GError **error) {
    g_autoptr(GPtrArray) targets = list_targets(options, rules);
    g_autoptr(GPtrArray) all_tables = g_ptr_array_new_with_free_func((GDestroyNotify)tables_free);
    for (guint i = 0; i < targets->len; i++) {
        Tables *tables = tables_build(targets->pdata[i], rules, error);
        if (!tables)
            return EXIT_BAD_INPUT;
        g_ptr_array_add(all_tables, tables);
    }
    if (!tables_require_proofs((Tables **)all_tables->pdata, all_tables->len, options, error) ||
        !write_drop_in(options, all_tables, error))
        return EXIT_BAD_INPUT;
    for (guint i = 0; i < all_tables->len; i++)
        print_summary(options, all_tables->pdata[i]);
    return EXIT_OK;
}

static ExitStatus write_export(const Options *options, GPtrArray *rules, GError **error) {
    for (guint i = rules->len; options->target && i-- > 0;)
        if (((const Rule *)rules->pdata[i])->target != options->target)
            g_ptr_array_remove_index(rules, i);
    if (rules->len == 0) {
        fail(error, "there are no rules%s%s", options->target ? " for " : "",
             options->target ? options->target->name : "");
        return EXIT_BAD_INPUT;
    }
    // The other two formats ask another tool for the proof, so a wrong rule has to get through.
    if ((is_format("lit") || is_format("tablegen")) && !rules_require_proofs(rules, options, error))
        return EXIT_BAD_INPUT;
    uint32_t written = rules->len;
    g_autoptr(GString) text = is_format("tablegen") ? export_tablegen(rules, &written, error)
                              : is_format("lit")    ? export_lit(rules, error)
                              : is_format("alive2") ? export_alive2(rules)
                                                    : export_smtlib(rules);
    if (!text || !file_write(options->output, text->str, text->len, error))
        return EXIT_BAD_INPUT;
    if (options->json)
        print_json(options, json_pack("{s:s, s:i, s:I}", "name", format, "rules", written, "bytes",
                                      (json_int_t)text->len));
    else
        fprintf(stderr, "%u rules in %zu bytes%s\n", written, text->len,
                written < rules->len ? "; its end names the others, and says why they are left out"
                                     : "");
    return EXIT_OK;
}

static ExitStatus run(const Options *options, GError **error) {
    g_autoptr(GPtrArray) rules = rule_list_new();
    if (!options_check_output(options, error) || !check_header(options, error) ||
        !read_rules(options, rules, error))
        return EXIT_BAD_INPUT;
    return is_format("c") ? write_tables(options, rules, error)
                          : write_export(options, rules, error);
}

const Command EMIT_COMMAND = {
    .name = "emit",
    .arguments = "RULES... --format c -o OUT.c",
    .summary = "Write rules as C tables with their matcher, or for other tools",
    .takes = TAKES_OUTPUT | TAKES_TARGET | TAKES_NO_VERIFY,
    .default_seconds = 20,
    .own_options =
        (const GOptionEntry[]){{"format", 0, 0, G_OPTION_ARG_STRING, &format,
                                "c, alive2, lit, smtlib or tablegen (default: c)", "FORMAT"},
                               {"prefix", 0, 0, G_OPTION_ARG_STRING, &prefix,
                                "What the names in the C files begin with (default: foldry)",
                                "NAME"},
                               {"types", 0, 0, G_OPTION_ARG_STRING, &types,
                                "Only the rules at these types, such as 'i32, i64'", "LIST"},
                               {0}},
    .run = run,
};
