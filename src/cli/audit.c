#include "cli/audit.h"

#include "cli/types.h"

static AuditRequest request;

static bool check_usage(const Options *options, GError **error) {
    if ((request.passes != NULL) + (request.after != NULL) + request.codegen != 1)
        return fail(error, "give either --passes PIPELINE or --after FILE or --codegen");
    if (request.opt && !request.passes)
        return fail(error, "--opt goes with --passes");
    if (!request.codegen && (request.llc || request.assembly || options->cpu || options->features))
        return fail(error, "--llc, --asm, --cpu and --features go with --codegen");
    if (options->target && !request.codegen && !request.family)
        return fail(error, "--target goes with --codegen or --family");
    if (request.llc && request.assembly)
        return fail(error, "give either --llc PROGRAM or --asm FILE.s");
    if (request.family && (request.after || request.assembly))
        return fail(error, "--family goes with neither --after nor --asm");
    if (request.family && options->inputs[0])
        return fail(error, "give either a file or --family");
    if (!request.family && request.types)
        return fail(error, "--types goes with --family");
    if (options->rules && !request.family && (!request.codegen || request.assembly))
        return fail(error, "--rules goes with --family, or with --codegen and no --asm");
    return !options->output || options_check_output(options, error);
}

// The rules of a built-in family are built in as well. Those of any other are generated now.
bool audited_family_open(AuditedFamily *audited, const AuditRequest *asked, const Options *options,
                         Machine *machine, GError **error) {
    audited->family = family_load(asked->family, machine->target, error);
    if (!audited->family)
        return false;
    if (!family_choose_types(audited->family, asked->types, machine, &audited->types, error))
        return false;
    for (uint32_t i = 0; i < audited->types.count; i++)
        *machine = machine_implied_by(machine, audited->types.types[i]);
    ChosenTables *tables = &audited->tables;
    if (options->rules || embedded_find(FAMILY_FILES, asked->family))
        return tables_choose(tables, options, machine->target, error);
    const SynthOptions synth = {*machine,
                                audited->family,
                                audited->types,
                                options->threads,
                                options->seconds,
                                options->memory,
                                options->simd,
                                progress_show,
                                NULL,
                                ""};
    g_auto(SynthResult) result = synth_run(&synth);
    tables->rules = g_ptr_array_ref(result.rules);
    tables->built = tables_build(machine->target, tables->rules, error);
    tables->words = tables->built ? tables_words(tables->built) : NULL;
    return tables->built;
}

void audited_family_clear(AuditedFamily *audited) {
    g_clear_pointer(&audited->family, family_free);
    chosen_tables_clear(&audited->tables);
}

static ExitStatus run(const Options *options, GError **error) {
    return check_usage(options, error)
               ? (request.codegen ? audit_codegen : audit_passes)(options, &request, error)
               : EXIT_BAD_INPUT;
}

const Command AUDIT_COMMAND = {
    .name = "audit",
    .arguments = "FILE (--passes PIPELINE | --after FILE | --codegen)",
    .summary = "Check each function against what a compiler made of it",
    .takes = TAKES_OUTPUT | TAKES_TARGET | TAKES_MACHINE | TAKES_UNDEF | TAKES_RULES |
             TAKES_NO_VERIFY | TAKES_REPORT | TAKES_FUNCTION | TAKES_UNROLL,
    .default_seconds = 20,
    .own_options =
        (const GOptionEntry[]){
            {"passes", 0, 0, G_OPTION_ARG_STRING, &request.passes,
             "The passes to check, as opt's -passes", "PIPELINE"},
            {"opt", 0, 0, G_OPTION_ARG_FILENAME, &request.opt,
             "Run them with this opt (default: LLVM 22, in this process)", "PROGRAM"},
            {"after", 0, 0, G_OPTION_ARG_FILENAME, &request.after,
             "Check the functions of the same names in this module", "FILE"},
            {"codegen", 0, 0, G_OPTION_ARG_NONE, &request.codegen,
             "Check the machine code of each function", NULL},
            {"llc", 0, 0, G_OPTION_ARG_FILENAME, &request.llc,
             "Generate it with this llc (default: that of LLVM 22)", "PROGRAM"},
            {"asm", 0, 0, G_OPTION_ARG_FILENAME, &request.assembly, "Take it from this file",
             "FILE.s"},
            {"family", 0, 0, G_OPTION_ARG_FILENAME, &request.family,
             "Take a whole family for input, and report missed folds too", "NAME"},
            {"types", 0, 0, G_OPTION_ARG_STRING, &request.types,
             "Types instead of the family's, such as 'i32, <4 x i32>'", "LIST"},
            {0}},
    .run = run,
};
