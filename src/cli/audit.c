#include "cli/audit_report.h"
#include "cli/batch.h"

#include "audit/family.h"
#include "synth/synth.h"
#include "llvm/import.h"
#include "llvm/reduce.h"

#include <signal.h>
#include <unistd.h>

static char *passes;
static char *program;
static char *after_path;
static char *family_name;
static char *type_names;

typedef struct {
    const char *label;
    Source before;
    Source after;
    // For a family: `before` with Foldry's rules applied, and the text of each function of the two.
    Module *best;
    GPtrArray *texts;
    GPtrArray *best_texts;
} Subject;

static void subject_clear(Subject *subject) {
    source_clear(&subject->before);
    source_clear(&subject->after);
    g_clear_pointer(&subject->best, module_free);
    g_clear_pointer(&subject->texts, g_ptr_array_unref);
    g_clear_pointer(&subject->best_texts, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

static bool check_usage(const Options *options, GError **error) {
    if (!passes == !after_path)
        return fail(error, "give either --passes PIPELINE or --after FILE");
    if (after_path && (program || family_name))
        return fail(error, "--opt and --family go with --passes");
    if (family_name && options->inputs[0])
        return fail(error, "give either a file or --family");
    if (!family_name && (type_names || options->rules))
        return fail(error, "--types and --rules go with --family");
    return !options->output || options_check_output(options, error);
}

// The rules of a built-in family are built in as well. Those of any other are generated now.
static bool choose_rules(ChosenTables *tables, const Options *options, const SynthOptions *synth,
                         GError **error) {
    if (options->rules || embedded_find(FAMILY_FILES, family_name))
        return tables_choose(tables, options, synth->machine.target, error);
    tables->rules = synth_run(synth).rules;
    tables->built = tables_build(synth->machine.target, tables->rules, error);
    tables->words = tables->built ? tables_words(tables->built) : NULL;
    return tables->built;
}

static bool open_family(Subject *subject, const Options *options, GError **error) {
    const Target *generic = target_named("generic", NULL);
    g_autoptr(Family) family = family_load(family_name, generic, error);
    if (!family)
        return false;
    SynthOptions synth = {machine_for(generic, NULL, NULL),
                          family,
                          family->types,
                          options->threads,
                          options->seconds,
                          options->memory,
                          options->simd,
                          progress_show,
                          NULL};
    if (type_names && !type_list_parse(type_names, &synth.types, error)) {
        g_prefix_error(error, "--types: ");
        return false;
    }
    g_auto(ChosenTables) tables = {0};
    if (!choose_rules(&tables, options, &synth, error))
        return false;
    subject->before.bytes = family_as_module(family, &synth.types);
    subject->before.module = module_parse(family_name, subject->before.bytes, NULL, NULL);
    subject->best = module_parse(family_name, subject->before.bytes, NULL, NULL);
    g_array_unref(module_rewrite(subject->best, &synth.machine, tables.words));
    subject->texts = module_function_texts(subject->before.module);
    subject->best_texts = module_function_texts(subject->best);
    return true;
}

static void exit_on_crash(int number) {
    static const char MESSAGE[] =
        "foldry audit: one of LLVM's passes crashed; opt will say which\n";
    (void)number;
    (void)!write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    _Exit(EXIT_BAD_INPUT);
}

static void on_crash(void (*handler)(int)) {
    static const int SIGNALS[] = {SIGABRT, SIGSEGV, SIGILL, SIGTRAP, SIGFPE};
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
        signal(SIGNALS[i], handler);
}

static bool open_after(Subject *subject, const Compiler *compiler, GError **error) {
    Source *after = &subject->after;
    if (after_path) {
        after->bytes = file_read(after_path, error);
        after->module =
            after->bytes ? module_parse(file_label(after_path), after->bytes, NULL, error) : NULL;
        return after->module;
    }
    on_crash(exit_on_crash);
    after->module = compiler_run(compiler, subject->label, subject->before.bytes, error);
    on_crash(SIG_DFL);
    g_autoptr(GBytes) bitcode = after->module ? module_bitcode(after->module) : NULL;
    after->bytes = bitcode ? g_string_new_len(g_bytes_get_data(bitcode, NULL),
                                              (gssize)g_bytes_get_size(bitcode))
                           : NULL;
    return after->module;
}

static Outcome item_for(const Subject *subject, Function *source, guint index) {
    const char *name = function_name(source);
    Function *target = module_function_named(subject->after.module, name);
    Outcome item = {.name = g_strdup(name),
                    .origin = subject->label,
                    .pair = target ? import_pair(source, target) : pair_new()};
    if (!target)
        item.pair->unsupported = g_strdup(*name ? "a function that has no body afterwards"
                                                : "a function without a name");
    item.text = subject->texts ? subject->texts->pdata[index] : NULL;
    Function *best = subject->best ? module_function_named(subject->best, name) : NULL;
    if (target && best && function_instruction_count(best) < function_instruction_count(target)) {
        item.cheaper = import_pair(source, best);
        item.missed = (Missed){function_instruction_count(target), function_instruction_count(best),
                               g_strdup(subject->best_texts->pdata[index])};
    }
    return item;
}

static bool write_reproducers(const Options *options, const GArray *outcomes, GError **error) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (guint i = 0; i < outcomes->len; i++)
        if (g_array_index(outcomes, Outcome, i).blame.reproducer)
            g_ptr_array_add(texts, g_array_index(outcomes, Outcome, i).blame.reproducer);
    g_autoptr(GString) text = pair_texts_join(texts);
    return file_write(options->output, text->str, text->len, error);
}

static bool write_report(const Options *options, const Subject *subject, const GArray *outcomes,
                         GError **error) {
    g_autoptr(Report) report = audit_report_new(subject->before.module, subject->after.module,
                                                outcomes, family_name != NULL);
    report_add_fact(report, "passes", passes);
    report_add_fact(report, "run by", program);
    report_add_fact(report, "against", after_path ? file_label(after_path) : NULL);
    report_add_fact(report, "types", type_names);
    report_add_fact(report, "assumed", options->no_undef_input ? "no input is undef" : NULL);
    return report_write(report, options->report, error);
}

static ExitStatus run(const Options *options, GError **error) {
    g_auto(Subject) subject = {0};

    if (!check_usage(options, error) ||
        !(family_name ? open_family(&subject, options, error)
                      : source_open(&subject.before, options, error)))
        return EXIT_BAD_INPUT;
    subject.label = module_label(subject.before.module);
    g_autoptr(GPtrArray) functions = module_functions(subject.before.module);
    const Compiler compiler = {passes, program,
                               (uint32_t)MIN(1 + options->seconds * functions->len, INT32_MAX)};
    if (functions->len == 0)
        fail(error, "%s: no function has a body", subject.label);
    if (functions->len == 0 || !open_after(&subject, &compiler, error))
        return EXIT_BAD_INPUT;

    g_autoptr(GArray) outcomes = outcome_list_new();
    for (guint i = 0; i < functions->len; i++) {
        const Outcome item = item_for(&subject, functions->pdata[i], i);
        g_array_append_val(outcomes, item);
    }
    const Inquiry inquiry = {.compiler = passes ? &compiler : NULL,
                             .input = subject.before.bytes,
                             .output = subject.after.bytes};
    const ExitStatus status =
        batch_run(&(Batch){.options = options, .outcomes = outcomes, .inquiry = &inquiry});
    if ((options->output && !write_reproducers(options, outcomes, error)) ||
        (options->report && !write_report(options, &subject, outcomes, error)))
        return EXIT_BAD_INPUT;
    return status;
}

const Command AUDIT_COMMAND = {
    .name = "audit",
    .arguments = "FILE --passes PIPELINE",
    .summary = "Check each function against what a compiler made of it",
    .takes = TAKES_OUTPUT | TAKES_TIMEOUT | TAKES_UNDEF | TAKES_RULES | TAKES_REPORT,
    .default_seconds = 20,
    .own_options =
        (const GOptionEntry[]){
            {"passes", 0, 0, G_OPTION_ARG_STRING, &passes, "The passes to check, as opt's -passes",
             "PIPELINE"},
            {"opt", 0, 0, G_OPTION_ARG_FILENAME, &program,
             "Run them with this opt (default: LLVM 22, in this process)", "PROGRAM"},
            {"after", 0, 0, G_OPTION_ARG_FILENAME, &after_path,
             "Check the functions of the same names in this module", "FILE"},
            {"family", 0, 0, G_OPTION_ARG_FILENAME, &family_name,
             "Take a whole family for input, and report missed folds too", "NAME"},
            {"types", 0, 0, G_OPTION_ARG_STRING, &type_names,
             "Types instead of the family's, such as 'i32, <4 x i32>'", "LIST"},
            {0}},
    .run = run,
};
