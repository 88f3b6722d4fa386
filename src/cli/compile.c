#include "cli/compile_report.h"

static gboolean guards = TRUE;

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

static ExitStatus run(const Options *options, GError **error) {
    g_auto(Source) source = {0};
    g_auto(ChosenTables) tables = {0};
    if (!options_check_output(options, error) || !source_open(&source, options, error) ||
        !check_machine(&source, error) ||
        !tables_choose(&tables, options, source.machine.target, error))
        return EXIT_BAD_INPUT;
    if (options->target)
        override_triple(&source);
    const Compilation compilation = {
        .label = module_label(source.module),
        .input = source.bytes,
        .machine = source.machine,
        .tables = tables.words,
        .output = g_str_has_suffix(options->output, ".o") ? OUTPUT_OBJECT : OUTPUT_ASSEMBLY,
        .guards = guards,
        .lists_assembly = options->report != NULL,
        .threads = options->threads};
    g_autoptr(GArray) changes = NULL;
    g_autoptr(GBytes) code = module_compile(source.module, &compilation, &changes, error);
    if (!code || !write_bytes(options->output, code, error))
        return EXIT_BAD_INPUT;
    print_changes(options, changes, tables.words);
    return !options->report || compile_report_write(options->report, &compilation, changes, error)
               ? EXIT_OK
               : EXIT_BAD_INPUT;
}

const Command COMPILE_COMMAND = {
    .name = "compile",
    .arguments = "FILE -o OUT.s|OUT.o",
    .summary = "Apply rules, then generate code as llc -O3 does",
    .takes = TAKES_OUTPUT | TAKES_TARGET | TAKES_MACHINE | TAKES_RULES | TAKES_REPORT,
    .own_options =
        (const GOptionEntry[]){{"no-guard", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &guards,
                                "Keep rewrites even where they make a function or a loop longer",
                                NULL},
                               {0}},
    .run = run,
};
