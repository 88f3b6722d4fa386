#include "cli/cli.h"

static ExitStatus run(const Options *options, GError **error) {
    g_auto(Source) source = {0};
    g_auto(ChosenTables) tables = {0};
    if (!options_check_output(options, error) || !source_open(&source, options, error) ||
        !tables_choose(&tables, options, source.machine.target, error))
        return EXIT_BAD_INPUT;
    g_autoptr(GArray) changes = module_rewrite(source.module, &source.machine, tables.words);
    if (!source_write(&source, options, error))
        return EXIT_BAD_INPUT;
    print_changes(options, changes, tables.words, NULL);
    return EXIT_OK;
}

const Command REWRITE_COMMAND = {
    .name = "rewrite",
    .arguments = "FILE -o OUT.ll",
    .summary = "Apply rules to LLVM IR",
    .takes = TAKES_OUTPUT | TAKES_TARGET | TAKES_MACHINE | TAKES_RULES | TAKES_NO_VERIFY,
    .edits_input = true,
    .default_seconds = 20,
    .run = run,
};
