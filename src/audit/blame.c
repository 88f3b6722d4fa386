// Reduction is greedy: it keeps any edit after which the compiler still gets the function wrong.
// Only edits that shorten the text count, so it ends.
#include "audit/blame.h"

#include "llvm/reduce.h"

// An edit that is hard to judge is not worth waiting for.
static const double SECONDS_FOR_EDIT = 1;

void blame_clear(Blame *blame) {
    g_clear_pointer(&blame->pass, g_free);
    g_clear_pointer(&blame->reproducer, g_free);
}

static Module *parse(const GString *text) {
    return module_parse("a reduced case", text, NULL, NULL);
}

static Function *subject_of(const Inquiry *inquiry, const Module *module) {
    return module ? module_function_named(module, inquiry->name) : NULL;
}

static bool is_refuted(const Inquiry *inquiry, const Module *before, const Module *after,
                       double seconds) {
    if (!subject_of(inquiry, before) || !subject_of(inquiry, after))
        return false;
    Method method = inquiry->method;
    method.seconds = seconds;
    g_auto(Proof) proof =
        functions_compare(&method, subject_of(inquiry, before), subject_of(inquiry, after));
    return proof.verdict == VERDICT_REFUTED;
}

static char *take_reproducer(const Inquiry *inquiry, Module *before, Module *after) {
    return g_string_free(modules_take_pair_text(before, after, inquiry->name), FALSE);
}

static Blame first_wrong_step(const Inquiry *inquiry, const Compiler *compiler,
                              const GString *text) {
    g_autoptr(GArray) steps = compiler_trace(compiler, text);
    g_autoptr(Module) before = parse(text);
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        g_autoptr(Module) after = parse(step->text);
        if (is_refuted(inquiry, before, after, inquiry->method.seconds))
            return (Blame){g_strdup(step->pass), take_reproducer(inquiry, before, after)};
        g_clear_pointer(&before, module_free);
        before = g_steal_pointer(&after);
    }
    return (Blame){0};
}

// Gives the reproducer of the whole pipeline, or NULL if that is not refuted.
static char *reproduce(const Inquiry *inquiry, const Compiler *compiler, const GString *text) {
    g_autoptr(Module) before = parse(text);
    g_autoptr(Module) after =
        before ? compiler_run(compiler, module_label(before), text, NULL) : NULL;
    return is_refuted(inquiry, before, after, MIN(inquiry->method.seconds, SECONDS_FOR_EDIT))
               ? take_reproducer(inquiry, before, after)
               : NULL;
}

// Returns the reproducer of the last text, or NULL if no edit was kept.
static char *reduce(const Inquiry *inquiry, const Compiler *compiler, GString *text) {
    const Deadline deadline = deadline_in(inquiry->method.seconds);
    char *reproducer = NULL;
    for (uint32_t number = 0; !deadline_passed(deadline); number++) {
        g_autoptr(Module) module = parse(text);
        Function *function = subject_of(inquiry, module);
        const EditOutcome outcome =
            function ? module_edit(module, function, number) : EDIT_NONE_LEFT;
        if (outcome == EDIT_NONE_LEFT)
            break;
        g_autoptr(GString) edited = outcome == EDIT_MADE ? module_take_plain_text(module) : NULL;
        char *smaller =
            edited && edited->len < text->len ? reproduce(inquiry, compiler, edited) : NULL;
        if (smaller) {
            g_free(reproducer);
            reproducer = smaller;
            g_string_assign(text, edited->str);
            number = UINT32_MAX;
        }
    }
    return reproducer;
}

static Blame blame_compiler(const Inquiry *inquiry) {
    Compiler compiler = *inquiry->compiler;
    // An edit may make a pass crash or hang, so it gets a process of its own.
    compiler.program = compiler.program ? compiler.program : FOLDRY_OPT;
    compiler.seconds = (uint32_t)CLAMP(inquiry->method.seconds, 10, INT32_MAX);
    g_autoptr(Module) module = parse(inquiry->input);
    module_isolate(module, subject_of(inquiry, module));
    g_autoptr(GString) text = module_take_plain_text(module);
    Blame whole = first_wrong_step(inquiry, &compiler, text);
    g_autofree char *of_pipeline = reduce(inquiry, &compiler, text);
    if (!of_pipeline)
        return whole;
    if (!whole.pass)
        return (Blame){NULL, g_steal_pointer(&of_pipeline)};
    // Reduction may have slipped to the bug of another pass.
    Blame reduced = first_wrong_step(inquiry, &compiler, text);
    const bool is_same = g_strcmp0(reduced.pass, whole.pass) == 0;
    blame_clear(is_same ? &whole : &reduced);
    return is_same ? reduced : whole;
}

Blame blame_function(const Inquiry *inquiry) {
    Blame blame = inquiry->compiler ? blame_compiler(inquiry) : (Blame){0};
    if (!blame.reproducer) {
        g_autoptr(Module) before = parse(inquiry->input);
        g_autoptr(Module) after = parse(inquiry->output);
        blame.reproducer = take_reproducer(inquiry, before, after);
    }
    return blame;
}
