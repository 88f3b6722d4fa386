#include "llvm/compile.h"

#include "base/parallel.h"
#include "llvm/host.h"
#include "llvm/internal.h"
#include "llvm/throughput.h"

#include <string.h>

static void change_clear(gpointer data) {
    Change *change = data;
    g_free(change->name);
    g_free(change->failure);
    g_array_unref(change->fired);
    function_cost_clear(&change->before);
    function_cost_clear(&change->after);
    g_free(change->assembly[SIDE_SOURCE]);
    g_free(change->assembly[SIDE_TARGET]);
}

// Leaves alone the functions that `earlier`, if given, says were kept.
static GArray *rewrite_functions(Module *module, const Machine *machine, const uint32_t *tables,
                                 GHashTable *spared, const GArray *earlier) {
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(changes, change_clear);
    g_autoptr(Rewriter) rewriter = rewriter_new(machine, tables);
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        if (earlier && g_array_index(earlier, Change, i).was_kept)
            continue;
        const char *name = function_name(functions->pdata[i]);
        const Change change = {.name = g_strdup(name),
                               .fired = spared && g_hash_table_contains(spared, name)
                                            ? g_array_new(FALSE, FALSE, sizeof(uint32_t))
                                            : rewriter_run(rewriter, functions->pdata[i])};
        g_array_append_val(changes, change);
    }
    return changes;
}

GArray *module_rewrite(Module *module, const Machine *machine, const uint32_t *tables) {
    return rewrite_functions(module, machine, tables, NULL, NULL);
}

typedef struct {
    const Machine *machine;
    const Module *modules[2]; // the original, then the rewritten
    GBytes *assembly[2];
    GError *errors[2];
} Comparison;

static void generate_side(void *context, size_t side, uint32_t worker) {
    (void)worker;
    Comparison *comparison = context;
    comparison->assembly[side] = codegen_run(comparison->modules[side], comparison->machine,
                                             OUTPUT_ASSEMBLY, &comparison->errors[side]);
}

static void comparison_clear(Comparison *comparison) {
    for (size_t side = 0; side < 2; side++) {
        g_bytes_unref(comparison->assembly[side]);
        g_clear_error(&comparison->errors[side]);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

// The code and constants of the next function in `*assembly`, which moves past it. Comments and
// what is there only for the linker or the unwinder are left out.
static char *next_listing(const char **assembly, const GRegex *clutter) {
    const char *begin = strstr(*assembly, "-- Begin function ");
    const char *end = begin ? strstr(begin, "-- End function\n") : NULL;
    if (!end)
        return NULL;
    *assembly = end;
    begin = strchr(begin, '\n') + 1;
    return g_regex_replace_literal(clutter, begin, MAX(end - begin, 0), 0, "", 0, NULL);
}

static void list_assembly(const Comparison *comparison, GArray *changes) {
    g_autoptr(GRegex) clutter =
        g_regex_new("^[ \t]*(//|;|\\.(cfi_|globl|p2align|type|size|section|text|Lfunc_end)).*\n?|[ "
                    "\t]{2,}// .*",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) functions = module_functions(comparison->modules[0]);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const char *rest = g_bytes_get_data(comparison->assembly[side], NULL);
        for (guint i = 0; i < functions->len; i++)
            if (function_is_emitted(functions->pdata[i]))
                g_array_index(changes, Change, i).assembly[side] = next_listing(&rest, clutter);
    }
}

// The back end may add functions of its own at the end.
static void measure(const Comparison *comparison, bool guards, GArray *changes) {
    const Target *target = comparison->machine->target;
    g_autoptr(GArray) before =
        assembly_costs(target, g_bytes_get_data(comparison->assembly[0], NULL));
    g_autoptr(GArray) after =
        assembly_costs(target, g_bytes_get_data(comparison->assembly[1], NULL));
    g_autoptr(GPtrArray) functions = module_functions(comparison->modules[0]);
    for (guint i = 0, emitted = 0; i < functions->len && emitted < MIN(before->len, after->len);
         i++) {
        if (!function_is_emitted(functions->pdata[i]))
            continue;
        Change *change = &g_array_index(changes, Change, i);
        change->has_costs = guards;
        change->before = g_array_index(before, FunctionCost, emitted);
        change->after = g_array_index(after, FunctionCost, emitted++);
        g_array_ref(change->before.loops);
        g_array_ref(change->after.loops);
    }
}

static void gather_innermost(const FunctionCost *cost, GPtrArray *loops) {
    for (guint i = 0; i < cost->loops->len; i++)
        if (g_array_index(cost->loops, LoopCost, i).code)
            g_ptr_array_add(loops, &g_array_index(cost->loops, LoopCost, i));
}

// One run of llvm-mca for each CPU.
static bool time_loops(const Module *module, const Machine *machine, const GArray *changes,
                       GError **error) {
    g_autoptr(GHashTable) by_model =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        const Change *change = &g_array_index(changes, Change, i);
        if (!change->has_costs || change->fired->len == 0 || change->before.loops->len == 0)
            continue;
        const Machine own = function_machine(functions->pdata[i], machine);
        const char *model = throughput_model(&own);
        if (!model)
            continue;
        if (!g_hash_table_contains(by_model, model))
            g_hash_table_insert(by_model, (gpointer)model, g_ptr_array_new());
        gather_innermost(&change->before, g_hash_table_lookup(by_model, model));
        gather_innermost(&change->after, g_hash_table_lookup(by_model, model));
    }
    g_autoptr(GList) models = g_hash_table_get_keys(by_model);
    for (const GList *model = models; model; model = model->next)
        if (!throughput_measure(machine->target, model->data,
                                g_hash_table_lookup(by_model, model->data), error))
            return false;
    return true;
}

// Returns whether it keeps any function.
static bool keep_worse(GArray *changes) {
    bool any = false;
    for (guint i = 0; i < changes->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        change->was_kept = change->has_costs && change->fired->len > 0 &&
                           function_got_worse(&change->before, &change->after);
        any |= change->was_kept;
    }
    return any;
}

static bool needs_assembling(const Change *change, Function *function, const Machine *machine) {
    const Machine own = function_machine(function, machine);
    return change->fired->len > 0 && function_is_emitted(function) && codegen_may_exceed(&own);
}

static bool any_needs_assembling(const Module *module, const Machine *machine,
                                 const GArray *changes) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++)
        if (needs_assembling(&g_array_index(changes, Change, i), functions->pdata[i], machine))
            return true;
    return false;
}

// Returns whether it keeps any function.
static bool keep_unassembled(const Module *module, const Machine *machine, GArray *changes) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    bool any = false;
    for (guint i = 0; i < functions->len; i++) {
        Change *change = &g_array_index(changes, Change, i);
        const Machine own = function_machine(functions->pdata[i], machine);
        g_autoptr(GError) error = NULL;
        if (change->was_kept || !needs_assembling(change, functions->pdata[i], machine) ||
            codegen_check_instructions(&own, change->assembly[SIDE_TARGET], &error))
            continue;
        change->failure = g_strconcat(module->label, ": ", error->message, NULL);
        any = change->was_kept = true;
    }
    return any;
}

// llc quotes the name of each block, and a loop is known by that wherever it is laid out.
static void name_changed_blocks(const Module *module, const GArray *changes) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++)
        if (g_array_index(changes, Change, i).fired->len > 0 &&
            LLVMCountBasicBlocks(functions->pdata[i]) > 1)
            function_name_values(functions->pdata[i]);
}

static Module *parse_again(const Compilation *compilation, GError **error) {
    Module *module =
        module_parse(compilation->label, compilation->input, compilation->machine.target, error);
    if (module)
        codegen_adopt_layout(module, &compilation->machine);
    return module;
}

static GBytes *compile_both(Module *rewritten, const Compilation *compilation, bool guards,
                            GArray *changes, GError **error) {
    const Machine *machine = &compilation->machine;
    g_autoptr(Module) original = parse_again(compilation, error);
    if (!original)
        return NULL;
    name_changed_blocks(original, changes);
    name_changed_blocks(rewritten, changes);
    g_auto(Comparison) comparison = {.machine = machine, .modules = {original, rewritten}};
    parallel_for(compilation->threads, 2, generate_side, &comparison);
    for (size_t side = 0; side < 2; side++) {
        if (comparison.errors[side]) {
            g_propagate_error(error, g_steal_pointer(&comparison.errors[side]));
            return NULL;
        }
    }
    if (compilation->lists_assembly || any_needs_assembling(original, machine, changes))
        list_assembly(&comparison, changes);
    measure(&comparison, guards, changes);
    if (!time_loops(original, machine, changes, error))
        return NULL;
    const bool any_got_worse = keep_worse(changes);
    if (keep_unassembled(original, machine, changes) || any_got_worse) {
        g_array_unref(rewrite_functions(original, machine, compilation->tables, compilation->spared,
                                        changes));
        return codegen_run(original, machine, compilation->output, error);
    }
    return compilation->output == OUTPUT_ASSEMBLY
               ? g_bytes_ref(comparison.assembly[1])
               : codegen_run(rewritten, machine, compilation->output, error);
}

static bool any_fired(const GArray *changes) {
    for (guint i = 0; i < changes->len; i++)
        if (g_array_index(changes, Change, i).fired->len > 0)
            return true;
    return false;
}

static GBytes *compile_once(Module *module, const Compilation *compilation, GArray **changes,
                            GError **error) {
    *changes = rewrite_functions(module, &compilation->machine, compilation->tables,
                                 compilation->spared, NULL);
    const bool guards = any_fired(*changes) && compilation->guards;
    return guards || compilation->lists_assembly ||
                   any_needs_assembling(module, &compilation->machine, *changes)
               ? compile_both(module, compilation, guards, *changes, error)
               : codegen_run(module, &compilation->machine, compilation->output, error);
}

// ---- When the back end fails

typedef struct {
    Compilation compilation; // which spares all that have not been found harmless
    GHashTable *failures;    // by name
} Bisection;

static bool back_end_succeeds(const Compilation *compilation, GError **error) {
    g_autoptr(Module) module = parse_again(compilation, error);
    if (!module)
        return false;
    g_array_unref(rewrite_functions(module, &compilation->machine, compilation->tables,
                                    compilation->spared, NULL));
    g_autoptr(GBytes) code = codegen_run(module, &compilation->machine, compilation->output, error);
    return code;
}

static void spare(const Bisection *bisection, char *const *names, guint count, bool spares) {
    for (guint i = 0; i < count; i++)
        if (spares)
            g_hash_table_add(bisection->compilation.spared, names[i]);
        else
            g_hash_table_remove(bisection->compilation.spared, names[i]);
}

static void bisect(const Bisection *bisection, char *const *names, guint count) {
    g_autoptr(GError) error = NULL;
    spare(bisection, names, count, false);
    if (back_end_succeeds(&bisection->compilation, &error))
        return;
    spare(bisection, names, count, true);
    if (count == 1) {
        g_hash_table_insert(bisection->failures, *names, g_strdup(error->message));
        return;
    }
    bisect(bisection, names, count / 2);
    bisect(bisection, names + count / 2, count - count / 2);
}

static GBytes *compile_around_failures(const Compilation *compilation, const GArray *failed,
                                       GArray **changes, GError **error) {
    g_autoptr(GHashTable) spared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) failures = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    for (guint i = 0; i < failed->len; i++) {
        const Change *change = &g_array_index(failed, Change, i);
        if (g_hash_table_add(spared, change->name) && change->fired->len > 0)
            g_ptr_array_add(suspects, change->name);
    }
    Bisection bisection = {*compilation, failures};
    bisection.compilation.spared = spared;
    if (!back_end_succeeds(&bisection.compilation, error))
        return NULL;
    bisect(&bisection, (char *const *)suspects->pdata, suspects->len);
    g_autoptr(Module) module = parse_again(compilation, error);
    GBytes *code = module ? compile_once(module, &bisection.compilation, changes, error) : NULL;
    for (guint i = 0; code && i < (*changes)->len; i++) {
        Change *change = &g_array_index(*changes, Change, i);
        if (!change->failure)
            change->failure = g_strdup(g_hash_table_lookup(failures, change->name));
    }
    return code;
}

GBytes *module_compile(Module *module, const Compilation *compilation, GArray **changes,
                       GError **error) {
    g_autoptr(GError) failure = NULL;
    codegen_adopt_layout(module, &compilation->machine);
    GBytes *code = compile_once(module, compilation, changes, &failure);
    if (code)
        return code;
    if (!any_fired(*changes)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_autoptr(GArray) failed = g_steal_pointer(changes);
    return compile_around_failures(compilation, failed, changes, error);
}
