#include "audit/compiler.h"

#include "base/process.h"
#include "llvm/passes.h"

#include <string.h>

// Named alone in a pipeline, InstCombine aborts if a second round would find more to do.
static char *without_fixpoint_check(const char *passes) {
    g_autoptr(GRegex) bare = g_regex_new("(?<![\\w-])instcombine(?![\\w<-])", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(bare, passes, -1, 0, "instcombine<no-verify-fixpoint>", 0, NULL);
}

static bool run_opt(Process *opt, const Compiler *compiler, const char *passes, bool traces,
                    const GString *input, GError **error) {
    g_autofree char *pipeline = g_strconcat("-passes=", passes, NULL);
    const char *const arguments[] = {compiler->program ? compiler->program : FOLDRY_OPT,
                                     pipeline,
                                     "-S",
                                     traces ? "-print-changed=quiet" : NULL,
                                     "-print-module-scope",
                                     NULL};
    if (!process_run(opt, arguments, input->str, input->len, compiler->seconds, error))
        return false;
    // Versions before 18 have neither the check nor the way to turn it off.
    g_autofree char *lenient = without_fixpoint_check(passes);
    if (!opt->succeeded && strstr(opt->messages, "fixpoint") && !g_str_equal(lenient, passes)) {
        process_clear(opt);
        return run_opt(opt, compiler, lenient, traces, input, error);
    }
    g_autofree char *cause = process_complaint(opt);
    return opt->succeeded || fail(error, "%s failed: %s", arguments[0], cause);
}

Module *compiler_run(const Compiler *compiler, const char *label, const GString *input,
                     GError **error) {
    if (compiler->program) {
        g_auto(Process) opt = {0};
        g_autofree char *output_label = g_strconcat("the output of ", compiler->program, NULL);
        Module *module = run_opt(&opt, compiler, compiler->passes, false, input, error)
                             ? module_parse(output_label, opt.output, NULL, error)
                             : NULL;
        g_prefix_error(error, "%s: ", label);
        return module;
    }
    g_autoptr(Module) module = module_parse(label, input, NULL, error);
    g_autofree char *passes = without_fixpoint_check(compiler->passes);
    if (!module || module_run_passes(module, passes, error))
        return g_steal_pointer(&module);
    g_prefix_error(error, "--passes: ");
    return NULL;
}

static void step_clear(gpointer data) {
    Step *step = data;
    g_free(step->pass);
    g_string_free(step->text, TRUE);
}

GArray *compiler_trace(const Compiler *compiler, const GString *input) {
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_set_clear_func(steps, step_clear);
    g_auto(Process) opt = {0};
    if (!run_opt(&opt, compiler, compiler->passes, true, input, NULL))
        return steps;
    // The parts are what came first, and then the name and the dump of each pass.
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?:; )?\\*\\*\\* IR (?:Dump|Deleted) After (\\S+).*\\*\\*\\*$",
                             opt.messages, G_REGEX_MULTILINE, 0);
    for (GStrv part = parts + (*parts != NULL); part[0] && part[1]; part += 2)
        g_array_append_vals(steps, &(Step){g_strdup(part[0]), g_string_new(part[1])}, 1);
    return steps;
}
