#include "cli/audit.h"

#include "audit/family.h"
#include "cli/audit_report.h"
#include "cli/findings.h"
#include "llvm/reduce.h"

#include <signal.h>
#include <unistd.h>

typedef struct {
    const char *label;
    Source before;
    Source after;
    // For a family: `before` with Foldry's rules applied, and the text of each function of the two.
    Module *best;
    GPtrArray *rules; // the name of that which explains each function of `best`
    Machine machine;
    Family *family;
    GPtrArray *texts;
    GPtrArray *best_texts;
} Subject;

static void subject_clear(Subject *subject) {
    source_clear(&subject->before);
    source_clear(&subject->after);
    g_clear_pointer(&subject->best, module_free);
    g_clear_pointer(&subject->rules, g_ptr_array_unref);
    g_clear_pointer(&subject->family, family_free);
    g_clear_pointer(&subject->texts, g_ptr_array_unref);
    g_clear_pointer(&subject->best_texts, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

static bool open_family(Subject *subject, const Options *options, const AuditRequest *request,
                        GError **error) {
    const Target *target = options->target ? options->target : target_named("generic", NULL);
    Machine machine = machine_for(target, NULL, NULL);
    g_auto(AuditedFamily) audited = {0};
    if (!audited_family_open(&audited, request, options, &machine, error))
        return false;
    subject->before.bytes = family_as_module(audited.family, &audited.types, target);
    subject->before.module = module_parse(request->family, subject->before.bytes, NULL, NULL);
    subject->best = module_parse(request->family, subject->before.bytes, NULL, NULL);
    g_autoptr(GArray) changes = module_rewrite(subject->best, &machine, audited.tables.words);
    subject->machine = machine;
    subject->rules = g_ptr_array_new_with_free_func(g_free);
    for (const Change *change = (const Change *)(void *)changes->data;
         subject->rules->len < changes->len; change++)
        g_ptr_array_add(subject->rules,
                        change->fired->len
                            ? tables_rule_name(audited.tables.words,
                                               change_main_rule(change, audited.tables.words))
                            : g_strdup("as-it-was"));
    subject->family = g_steal_pointer(&audited.family);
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

static bool open_after(Subject *subject, const char *after_path, const Compiler *compiler,
                       GError **error) {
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
    Outcome item = {
        .name = g_strdup(name), .origin = subject->label, .function = source, .target = target};
    if (!target)
        item.unsupported = g_strdup(*name ? "a function that has no body afterwards"
                                          : "a function without a name");
    item.pattern = subject->family ? family_title_of(subject->family, name) : NULL;
    item.text = subject->texts ? subject->texts->pdata[index] : NULL;
    Function *best = subject->best ? module_function_named(subject->best, name) : NULL;
    if (target && best && function_instruction_count(best) < function_instruction_count(target)) {
        item.cheaper = best;
        item.missed = (Missed){.compiler_cost = function_instruction_count(target),
                               .cost = function_instruction_count(best),
                               .program = g_strdup(subject->best_texts->pdata[index]),
                               .compiler_program =
                                   function_standalone_text(target, name, &subject->machine, false),
                               .rule = g_strdup(subject->rules->pdata[index])};
    }
    return item;
}

static bool write_reproducers(const Options *options, const GArray *outcomes,
                              const GArray *findings, GError **error) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (guint i = 0; i < outcomes->len; i++)
        if (g_array_index(outcomes, Outcome, i).blame.reproducer)
            g_ptr_array_add(texts, g_array_index(outcomes, Outcome, i).blame.reproducer);
    g_autoptr(GString) text = g_string_new(NULL);
    findings_list_examples(findings, text, texts);
    g_autoptr(GString) joined = pair_texts_join(texts);
    g_string_append(text, joined->str);
    return file_write(options->output, text->str, text->len, error);
}

static bool write_report(const Options *options, const AuditRequest *request,
                         const Subject *subject, const GArray *outcomes, const GArray *findings,
                         GError **error) {
    g_autoptr(Report) report = audit_report_new(subject->before.module, subject->after.module,
                                                outcomes, request->family != NULL);
    findings_report(findings, report);
    report_add_fact(report, "passes", request->passes);
    report_add_fact(report, "run by", request->opt);
    report_add_fact(report, "against", request->after ? file_label(request->after) : NULL);
    report_add_fact(report, "types", request->types);
    report_add_fact(report, "assumed", options->no_undef_input ? "no input is undef" : NULL);
    return report_write(report, options->report, error);
}

ExitStatus audit_passes(const Options *options, const AuditRequest *request, GError **error) {
    g_auto(Subject) subject = {0};
    if (!(request->family ? open_family(&subject, options, request, error)
                          : source_open(&subject.before, options, error)))
        return EXIT_BAD_INPUT;
    subject.label = module_label(subject.before.module);
    g_autoptr(GPtrArray) functions = module_functions(subject.before.module);
    const Compiler compiler = {request->passes, request->opt,
                               (uint32_t)MIN(1 + options->seconds * functions->len, INT32_MAX)};
    if (functions->len == 0)
        fail(error, "%s: no function has a body", subject.label);
    if (functions->len == 0 || !open_after(&subject, request->after, &compiler, error))
        return EXIT_BAD_INPUT;

    g_autoptr(GArray) outcomes = outcome_list_new();
    for (guint i = 0; i < functions->len; i++) {
        const Outcome item = item_for(&subject, functions->pdata[i], i);
        g_array_append_val(outcomes, item);
    }
    if (!outcome_list_pick(outcomes, options, error))
        return EXIT_BAD_INPUT;
    const Inquiry inquiry = {.compiler = request->passes ? &compiler : NULL,
                             .input = subject.before.bytes,
                             .output = subject.after.bytes};
    const Batch batch = {.options = options, .outcomes = outcomes, .inquiry = &inquiry};
    ExitStatus status = request->family ? EXIT_OK : batch_run(&batch);
    g_autofree char *passes = g_shell_quote(request->passes ? request->passes : "");
    g_autofree char *program =
        g_strconcat(request->opt ? request->opt : "opt-22", " -S -passes=", passes, NULL);
    g_autoptr(GArray) findings = request->family
                                     ? findings_run(batch, &subject.machine, program, &status)
                                     : g_array_new(FALSE, FALSE, sizeof(Finding));
    if ((options->output && !write_reproducers(options, outcomes, findings, error)) ||
        (options->report && !write_report(options, request, &subject, outcomes, findings, error)))
        return EXIT_BAD_INPUT;
    return status;
}
