#include "cli/audit.h"

#include "audit/expressions.h"
#include "audit/family.h"
#include "cli/audit_report.h"
#include "cli/findings.h"
#include "lift/assembler.h"
#include "lift/isa.h"
#include "llvm/reduce.h"

#include <string.h>

// What the outcomes point into: a file and its code, or else a sweep.
typedef struct {
    Source source;
    Code *code;
    Sweep sweep;
    ChosenTables tables; // of the sweep
    GArray *expressions; // of a file: the Outcomes of those that have cheaper code
} Subject;

static void subject_clear(Subject *subject) {
    source_clear(&subject->source);
    g_clear_pointer(&subject->code, code_free);
    g_clear_pointer(&subject->expressions, g_array_unref);
    sweep_clear(&subject->sweep);
    chosen_tables_clear(&subject->tables);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

// The distinct machines of the functions, and then the newest, which has the most instructions.
static GArray *machines_of(const Source *source) {
    const Machine *machine = &source->machine;
    GArray *machines = g_array_new(FALSE, FALSE, sizeof(Machine));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) functions = module_functions(source->module);
    for (guint i = 0; i < functions->len; i++) {
        const Machine own = function_machine(functions->pdata[i], machine);
        if (g_hash_table_add(seen, g_strjoin("\n", own.cpu, own.enabled, NULL)))
            g_array_append_val(machines, own);
    }
    const Isa *isa = isa_of(machine->target);
    const Machine newest = machine_for(machine->target, isa->newest_cpu, isa->newest_features);
    return g_array_append_val(machines, newest);
}

// The forms do not say which immediates and packets exist, so the assembler is asked, for the first
// machine that has them all. What it then prints is what is read. Each function is held to its own
// machine later.
static GBytes *read_assembly(const char *path, const Source *source, GError **error) {
    g_autoptr(GString) text = file_read(path, error);
    if (!text)
        return NULL;
    if (text->len == 0 || strlen(text->str) != text->len) {
        fail(error, "%s: %s", file_label(path),
             text->len ? "not assembly as UTF-8 text" : "the file is empty");
        return NULL;
    }
    g_autoptr(GArray) machines = machines_of(source);
    g_autofree char *errors = NULL;
    for (guint i = 0; i < machines->len; i++) {
        const Machine *one = &g_array_index(machines, Machine, i);
        g_free(errors);
        errors = assembler_errors(one->target, one->cpu, one->enabled, text->str, error);
        if (!errors)
            return NULL;
        if (*errors)
            continue;
        char *plain = assembler_reprint(one->target, one->cpu, one->enabled, text->str, error);
        return plain ? g_bytes_new_take(plain, strlen(plain) + 1) : NULL;
    }
    const char *place = errors ? strstr(errors, "<stdin>:") : NULL;
    const char *first = place ? place + strlen("<stdin>") : errors ? errors : "";
    fail(error, "%s%s%.*s", file_label(path), place ? "" : ": ", (int)strcspn(first, "\n"), first);
    return NULL;
}

static GArray *open_file(Subject *subject, const Options *options, const AuditRequest *request,
                         GError **error) {
    Source *source = &subject->source;
    if (!source_open(source, options, error) || !source_require_machine(source, options, error) ||
        !tables_choose(&subject->tables, options, source->machine.target, error))
        return NULL;
    g_autoptr(GBytes) assembly =
        request->assembly ? read_assembly(request->assembly, source, error)
        : request->llc    ? codegen_run_program(request->llc, source->module, source->bytes,
                                                &source->machine, error)
                          : codegen_run(source->module, &source->machine, OUTPUT_ASSEMBLY, error);
    if (!assembly)
        return NULL;
    subject->code = code_new(&source->machine, g_bytes_get_data(assembly, NULL));
    g_autoptr(GArray) outcomes = outcome_list_of_code(source->module, subject->code);
    if (outcomes->len > 0)
        return g_steal_pointer(&outcomes);
    fail(error, "%s: no function has a body", module_label(source->module));
    return NULL;
}

static Outcome item_for(const Sweep *sweep, const Probe *probe, const char *origin) {
    Outcome item = {.name = g_strdup(probe->name),
                    .origin = origin,
                    .function = probe->function,
                    .code = probe->code,
                    .text = probe->text,
                    .cheaper_code = probe->rewritten};
    if (!probe->code)
        item.unsupported = g_strdup(probe->failure);
    if (probe->rewritten)
        item.missed = (Missed){.compiler_cost = probe->cost.instructions,
                               .cost = probe->rewritten_cost.instructions,
                               .program = code_excerpt(probe->rewritten, probe->name),
                               .compiler_program = code_excerpt(probe->code, probe->name),
                               .rule = tables_rule_name(sweep->tables, probe->rule)};
    return item;
}

// An llc that fails on anything is told apart from one that fails on a function.
static bool check_llc(const char *program, const Machine *machine, GError **error) {
    g_autoptr(Module) empty = module_new(machine->target);
    g_autoptr(GString) nothing = g_string_new(NULL);
    g_autoptr(GBytes) assembly =
        program ? codegen_run_program(program, empty, nothing, machine, error) : NULL;
    return (assembly || !program) && codegen_check(machine, error);
}

static GArray *open_family(Subject *subject, const Options *options, const AuditRequest *request,
                           GError **error) {
    if (!options->target || target_is_generic(options->target)) {
        fail(error, "choose a machine with --target aarch64 or --target hexagon");
        return NULL;
    }
    Machine machine = machine_for(options->target, options->cpu, options->features);
    g_auto(AuditedFamily) audited = {0};
    if (!check_llc(request->llc, &machine, error) ||
        !audited_family_open(&audited, request, options, &machine, error))
        return NULL;
    subject->source.machine = machine;
    subject->tables = audited.tables;
    audited.tables = (ChosenTables){0};
    subject->sweep = sweep_new(&machine, request->llc, subject->tables.words);
    family_add_to_sweep(audited.family, &audited.types, &subject->sweep);
    if (subject->sweep.probes->len == 0) {
        fail(error, "%s: no pattern exists at these types", request->family);
        return NULL;
    }
    sweep_run(&subject->sweep, options->threads, progress_show);
    GArray *outcomes = outcome_list_new();
    for (guint i = 0; i < subject->sweep.probes->len; i++) {
        Outcome item = item_for(&subject->sweep, sweep_probe(&subject->sweep, i), request->family);
        item.pattern = family_title_of(audited.family, item.name);
        g_array_append_val(outcomes, item);
    }
    return outcomes;
}

static void append_as_comment(GString *out, const Outcome *outcome) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    Outcome shown = *outcome;
    shown.blame.reproducer = NULL;
    outcome_print_text(stream, &shown);
    fclose(stream);
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    free(text);
    for (GStrv line = lines; *line; line++)
        g_string_append_printf(out, "%s%s\n", **line ? "; " : "", *line);
}

// One module of the refuted functions and the examples of missed folds, after a comment on each.
static bool write_reproducers(const char *path, const GArray *outcomes, const GArray *findings,
                              GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    for (guint i = 0; i < outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        if (!outcome->blame.reproducer)
            continue;
        append_as_comment(text, outcome);
        g_ptr_array_add(modules, outcome->blame.reproducer);
    }
    findings_list_examples(findings, text, modules);
    g_autoptr(GString) joined = module_texts_join(modules);
    g_string_append(text, joined->str);
    return file_write(path, text->str, text->len, error);
}

// ---- The missed folds of a file

static int by_length(gconstpointer first, gconstpointer second) {
    return (int)function_instruction_count((*(const Probe *const *)first)->function) -
           (int)function_instruction_count((*(const Probe *const *)second)->function);
}

// A function says too much for a report, so its expressions are compiled alone. Each gets the name
// of the first function that has it. Only a few of each kind are proved, and the others counted.
static GArray *find_in_file(Subject *subject, const Options *options, const AuditRequest *request,
                            const GArray *outcomes, const char *program) {
    enum { MOST_OF_A_KIND = 3, MOST_SECONDS = 2 };
    Sweep *sweep = &subject->sweep;
    *sweep = sweep_new(&subject->source.machine, request->llc, subject->tables.words);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < outcomes->len && !request->assembly; i++)
        expressions_add_to_sweep(g_array_index(outcomes, Outcome, i).function, i, seen, sweep);
    sweep_run(sweep, options->threads, progress_show);
    g_autoptr(GPtrArray) cheaper = g_ptr_array_new();
    for (guint i = 0; i < sweep->probes->len; i++)
        if (sweep_probe(sweep, i)->rewritten && sweep_probe(sweep, i)->rewritten_cost.instructions <
                                                    sweep_probe(sweep, i)->cost.instructions)
            g_ptr_array_add(cheaper, sweep_probe(sweep, i));
    g_ptr_array_sort(cheaper, by_length);
    g_autoptr(GHashTable) uses = uses_new();
    g_autoptr(GHashTable) taken = uses_new();
    g_autoptr(GPtrArray) homes = g_ptr_array_new();
    GArray *expressions = subject->expressions = outcome_list_new();
    for (guint i = 0; i < cheaper->len; i++) {
        const Probe *probe = cheaper->pdata[i];
        const Outcome *home = &g_array_index(outcomes, Outcome, probe->number);
        g_autofree char *rule = tables_rule_name(sweep->tables, probe->rule);
        uses_add(uses, rule, probe->occurrences);
        if (uses_add(taken, rule, 1) > MOST_OF_A_KIND)
            continue;
        const Outcome item = item_for(sweep, probe, home->origin);
        g_array_append_val(expressions, item);
        g_ptr_array_add(homes, home->name);
    }
    Options quick = *options;
    quick.seconds = MIN(options->seconds, MOST_SECONDS);
    batch_run(&(Batch){.options = &quick, .outcomes = expressions, .is_silent = true});
    for (guint i = 0; i < expressions->len; i++) {
        g_free(g_array_index(expressions, Outcome, i).name);
        g_array_index(expressions, Outcome, i).name = g_strdup(homes->pdata[i]);
    }
    GArray *findings = findings_of(expressions, uses, &sweep->machine, program);
    for (guint i = 0; i < findings->len; i++)
        g_array_index(findings, Finding, i).member_count = g_array_index(findings, Finding, i).uses;
    return findings;
}

static GArray *run_on_file(Subject *subject, const Batch *batch, const AuditRequest *request,
                           const char *program, ExitStatus *status) {
    GArray *findings = find_in_file(subject, batch->options, request, batch->outcomes, program);
    findings_attach(findings, batch->outcomes);
    *status = batch_run(batch);
    findings_print(batch->options, findings);
    return findings;
}

ExitStatus audit_codegen(const Options *options, const AuditRequest *request, GError **error) {
    g_auto(Subject) subject = {0};
    g_autoptr(GArray) outcomes =
        (request->family ? open_family : open_file)(&subject, options, request, error);
    if (!outcomes || !outcome_list_pick(outcomes, options, error))
        return EXIT_BAD_INPUT;
    const Batch batch = {.options = options, .outcomes = outcomes};
    g_autofree char *program = g_strconcat(request->llc ? request->llc : "llc-22", " -O3", NULL);
    ExitStatus status = EXIT_OK;
    g_autoptr(GArray) findings =
        request->family ? findings_run(batch, &subject.source.machine, program, &status)
                        : run_on_file(&subject, &batch, request, program, &status);
    if (options->output && !write_reproducers(options->output, outcomes, findings, error))
        return EXIT_BAD_INPUT;
    if (!options->report)
        return status;
    g_autoptr(Report) report = code_report_new(subject.source.module, outcomes);
    findings_report(findings, report);
    report_add_machine(report, &subject.source.machine);
    report_add_fact(report, "code of",
                    request->assembly ? file_label(request->assembly) : request->llc);
    report_add_fact(report, "types", request->types);
    return report_write(report, options->report, error) ? status : EXIT_BAD_INPUT;
}
