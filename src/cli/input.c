#include "cli/cli.h"

#include "cli/proofs.h"
#include "rules/format.h"

// Baked from rules/ at build time.
extern const uint32_t foldry_generic_tables[], foldry_aarch64_tables[], foldry_hexagon_tables[];

static const struct {
    const char *target;
    const uint32_t *words;
} BUILT_IN[] = {{"generic", foldry_generic_tables},
                {"aarch64", foldry_aarch64_tables},
                {"hexagon", foldry_hexagon_tables}};

bool source_open(Source *source, const Options *options, GError **error) {
    if (g_strv_length(options->inputs) != 1)
        return fail(error, "expected one .ll or .bc file, or - for standard input");
    const char *path = options->inputs[0];
    source->bytes = file_read(path, error);
    source->module = source->bytes
                         ? module_parse(file_label(path), source->bytes, options->target, error)
                         : NULL;
    const Target *target =
        source->module ? module_target(source->module, options->target, error) : NULL;
    if (!target)
        return false;
    source->machine = machine_for(target, options->cpu, options->features);
    return target_is_generic(target) || (!options->cpu && !options->features) ||
           codegen_check(&source->machine, error);
}

static bool check_machine(const Source *source, GError **error) {
    const char *triple = module_triple(source->module);
    if (!target_is_generic(source->machine.target))
        return true;
    if (!target_for_triple(triple))
        return fail(error, "%s: the triple %s is neither AArch64 nor Hexagon",
                    module_label(source->module), triple);
    return fail(error, "%s: choose a machine with --target aarch64 or --target hexagon",
                module_label(source->module));
}

// As llc's -mtriple does, which may change the calling convention.
static void override_triple(Source *source) {
    const char *own = module_triple(source->module);
    const char *chosen = source->machine.target->triple;
    source->machine.overrides_triple = true;
    if (*own && !g_str_equal(own, chosen))
        fprintf(stderr, "%s: compiling for %s; leave out --target to keep %s\n",
                module_label(source->module), chosen, own);
}

bool source_require_machine(Source *source, const Options *options, GError **error) {
    if (!check_machine(source, error))
        return false;
    if (options->target)
        override_triple(source);
    codegen_adopt_layout(source->module, &source->machine);
    return true;
}

bool source_write(const Source *source, const Options *options, GError **error) {
    g_autoptr(GBytes) bytes = g_str_has_suffix(options->output, ".bc")
                                  ? module_bitcode(source->module)
                                  : module_text(source->module);
    return write_bytes(options->output, bytes, error);
}

void source_clear(Source *source) {
    g_clear_pointer(&source->module, module_free);
    if (source->bytes)
        g_string_free(source->bytes, TRUE);
}

bool tables_choose(ChosenTables *tables, const Options *options, const Target *target,
                   GError **error) {
    if (!options->rules) {
        for (size_t i = 0; i < G_N_ELEMENTS(BUILT_IN); i++)
            if (g_str_equal(BUILT_IN[i].target, target->name))
                tables->words = BUILT_IN[i].words;
        return tables->words || fail(error, "no tables are built in for %s", target->name);
    }
    tables->rules = rule_list_new();
    for (GStrv path = options->rules; *path; path++)
        if (!rules_load(*path, tables->rules, error))
            return false;
    tables->built = tables_build(target, tables->rules, error);
    if (!tables->built)
        return false;
    tables->words = tables_words(tables->built);
    if (tables->built->rule_count == 0 && tables->rules->len > 0)
        return fail(error, "the rules are for %s, but the target is %s; choose one with --target",
                    ((const Rule *)tables->rules->pdata[0])->target->name, target->name);
    return tables_require_proofs(&tables->built, 1, options, error);
}

void chosen_tables_clear(ChosenTables *tables) {
    g_clear_pointer(&tables->built, tables_free);
    g_clear_pointer(&tables->rules, g_ptr_array_unref);
}
