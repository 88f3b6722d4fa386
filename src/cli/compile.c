#include "cli/compile_check.h"
#include "cli/compile_report.h"

static gboolean guards = TRUE;
static gboolean checks;

static ExitStatus run(const Options *options, GError **error) {
    g_auto(Source) source = {0};
    g_auto(ChosenTables) tables = {0};
    if (options->has_timeout && !checks && !options->rules)
        fail(error, "--timeout goes with --check or --rules");
    if (*error || !options_check_output(options, error) || !source_open(&source, options, error) ||
        !source_require_machine(&source, options, error) ||
        !tables_choose(&tables, options, source.machine.target, error))
        return EXIT_BAD_INPUT;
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
    g_auto(Check) check = {0};
    g_autoptr(GBytes) code =
        checks ? compile_checked(options, source.module, &compilation, &changes, &check, error)
               : module_compile(source.module, &compilation, &changes, error);
    if (!code || !write_bytes(options->output, code, error))
        return EXIT_BAD_INPUT;
    print_changes(options, changes, tables.words, check.fields);
    if (checks && !options->json)
        check_print(&check);
    return !options->report || compile_report_write(options->report, &compilation, changes, error)
               ? check.status
               : EXIT_BAD_INPUT;
}

const Command COMPILE_COMMAND = {
    .name = "compile",
    .arguments = "FILE -o OUT.s|OUT.o",
    .summary = "Apply rules, then generate code as llc -O3 does",
    .takes = TAKES_OUTPUT | TAKES_TARGET | TAKES_MACHINE | TAKES_RULES | TAKES_NO_VERIFY |
             TAKES_REPORT | TAKES_UNROLL,
    .default_seconds = 20,
    .own_options =
        (const GOptionEntry[]){
            {"no-guard", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &guards,
             "Keep rewrites even where they make a function or a loop longer", NULL},
            {"check", 0, 0, G_OPTION_ARG_NONE, &checks,
             "Prove the machine code, and leave a function unrewritten if it is refuted", NULL},
            {0}},
    .run = run,
};
