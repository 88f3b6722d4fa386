#include "cli/batch.h"

#include "cli/proofs.h"
#include "rules/format.h"
#include "llvm/import.h"

#include <string.h>

// What the outcomes point into.
typedef struct {
    GPtrArray *rules;
    GPtrArray *modules;
} Inputs;

static bool add_pairs(GArray *outcomes, GPtrArray *modules, const char *file, const GString *bytes,
                      GError **error) {
    Module *module = module_parse(file, bytes, NULL, error);
    if (!module)
        return false;
    g_ptr_array_add(modules, module);
    const guint first = outcomes->len;
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        const char *name = function_name(functions->pdata[i]);
        const bool is_source = g_str_has_prefix(name, "src");
        if (!is_source && !g_str_has_prefix(name, "tgt"))
            continue;
        g_autofree char *twin_name =
            g_strconcat(is_source ? "tgt" : "src", name + strlen("src"), NULL);
        Function *twin = module_function_named(module, twin_name);
        if (!twin)
            return fail(error, "%s: @%s has no @%s", file, name, twin_name);
        if (!functions_have_same_type(functions->pdata[i], twin))
            return fail(error, "%s: @%s and @%s differ in type", file, name, twin_name);
        if (is_source)
            g_array_append_vals(outcomes,
                                &(Outcome){.name = g_strdup(name),
                                           .origin = file,
                                           .function = functions->pdata[i],
                                           .target = twin},
                                1);
    }
    return outcomes->len > first || fail(error, "%s: no pair of functions @src and @tgt", file);
}

static bool read_input(GArray *outcomes, Inputs inputs, const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return rules_load(path, inputs.rules, error);
    g_autoptr(GString) bytes = file_read(path, error);
    if (!bytes)
        return false;
    const bool has_rules =
        g_str_has_suffix(path, ".rules") ||
        g_regex_match_simple("^\\s*Format:", bytes->str, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
    return has_rules ? rules_parse(file_label(path), bytes->str, bytes->len, inputs.rules, error)
                     : add_pairs(outcomes, inputs.modules, file_label(path), bytes, error);
}

static bool add_input(GArray *outcomes, Inputs inputs, const char *path, GError **error) {
    const guint first = inputs.rules->len;
    if (!read_input(outcomes, inputs, path, error))
        return false;
    for (guint i = first; i < inputs.rules->len; i++)
        batch_add_rule(outcomes, inputs.rules->pdata[i]);
    return true;
}

static ExitStatus run(const Options *options, GError **error) {
    g_autoptr(GPtrArray) rules = rule_list_new();
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func((GDestroyNotify)module_free);
    g_autoptr(GArray) outcomes = outcome_list_new();
    if (!options->inputs[0]) {
        fail(error, "name a rule file, a folder of them, or IR with @src and @tgt");
        return EXIT_BAD_INPUT;
    }
    for (GStrv path = options->inputs; *path; path++)
        if (!add_input(outcomes, (Inputs){rules, modules}, *path, error))
            return EXIT_BAD_INPUT;
    if (!outcome_list_pick(outcomes, options, error))
        return EXIT_BAD_INPUT;
    g_autoptr(ProvedRules) proved = rules->len > 0 ? known_proofs_open(options) : NULL;
    return batch_run(&(Batch){
        .options = options, .outcomes = outcomes, .lists_proved_pairs = true, .proved = proved});
}

const Command VERIFY_COMMAND = {
    .name = "verify",
    .arguments = "FILE...",
    .summary = "Prove rule files, folders of them, or IR with @src and @tgt",
    .takes = TAKES_UNDEF | TAKES_FUNCTION | TAKES_UNROLL,
    .default_seconds = 20,
    .run = run,
};
