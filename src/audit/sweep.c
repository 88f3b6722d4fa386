#include "audit/sweep.h"

#include "llvm/compile.h"
#include "llvm/export.h"
#include "llvm/reduce.h"

#include <string.h>

enum { BATCH_SIZE = 512 };

// What its probes point into.
typedef struct {
    GPtrArray *modules;
    GPtrArray *codes;
} Batch;

typedef struct {
    const Sweep *sweep;
    ProgressReport report;
} Work;

static void probe_clear(gpointer data) {
    Probe *probe = data;
    g_free(probe->name);
    graph_free(probe->graph);
    g_free(probe->source);
    g_free(probe->text);
    g_free(probe->failure);
}

static void batch_free(gpointer data) {
    Batch *batch = data;
    g_ptr_array_unref(batch->modules);
    g_ptr_array_unref(batch->codes);
    g_free(batch);
}

Sweep sweep_new(const Machine *machine, const char *program, const uint32_t *tables) {
    const Sweep sweep = {*machine, program, tables, g_array_new(FALSE, FALSE, sizeof(Probe)),
                         g_ptr_array_new_with_free_func(batch_free)};
    g_array_set_clear_func(sweep.probes, probe_clear);
    return sweep;
}

void sweep_clear(Sweep *sweep) {
    g_clear_pointer(&sweep->probes, g_array_unref);
    g_clear_pointer(&sweep->batches, g_ptr_array_unref);
}

void sweep_add(Sweep *sweep, const char *name, uint32_t number, Type t, Consumers *consumers) {
    for (Consumed *one = consumers->at; one < consumers->at + consumers->count; one++) {
        if (one->branches)
            continue;
        const Probe probe = {.name = g_strconcat(name, one->name, NULL),
                             .number = number,
                             .graph = g_steal_pointer(&one->graph),
                             .root = one->root,
                             .t = t};
        g_array_append_val(sweep->probes, probe);
    }
}

static GString *text_of(const Target *target, const Probe *probes, size_t count) {
    g_autoptr(Module) module = module_new(target);
    for (const Probe *one = probes; one < probes + count; one++)
        if (!one->source)
            export_function(module, one->name, &(Export){target, one->graph, one->root, one->t},
                            false);
    GString *text = module_take_plain_text(module);
    for (const Probe *one = probes; one < probes + count; one++)
        g_string_append(text, one->source ? one->source : "");
    return text;
}

static const Code *keep_code(const Sweep *sweep, Batch *batch, GBytes *assembly, GArray **costs) {
    *costs = assembly_costs(sweep->machine.target, g_bytes_get_data(assembly, NULL));
    g_ptr_array_add(batch->codes, code_new(&sweep->machine, g_bytes_get_data(assembly, NULL)));
    return batch->codes->pdata[batch->codes->len - 1];
}

static void add_rewritten(const Sweep *sweep, Batch *batch, const GString *text, Probe *probes,
                          size_t count) {
    g_autoptr(Module) module = module_parse("foldry", text, NULL, NULL);
    g_autoptr(GArray) changes = module_rewrite(module, &sweep->machine, sweep->tables);
    g_autoptr(GBytes) assembly = codegen_run(module, &sweep->machine, OUTPUT_ASSEMBLY, NULL);
    g_autoptr(GArray) costs = NULL;
    const Code *code = assembly ? keep_code(sweep, batch, assembly, &costs) : NULL;
    for (size_t i = 0; code && i < MIN(count, costs->len); i++) {
        const Cost cost = probes[i].rewritten_cost = g_array_index(costs, FunctionCost, i).whole;
        const Change *change = &g_array_index(changes, Change, i);
        if (change->fired->len == 0 || !cost_less(cost, probes[i].cost) ||
            !cost_within(cost, probes[i].cost))
            continue;
        probes[i].rewritten = code;
        probes[i].rule = change_main_rule(change, sweep->tables);
    }
}

// A batch on which the back end fails is halved until the functions at fault stand alone.
static void generate(const Sweep *sweep, Batch *batch, Probe *probes, size_t count) {
    g_autoptr(GString) text = text_of(sweep->machine.target, probes, count);
    g_autoptr(Module) module = module_parse("foldry", text, NULL, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) assembly =
        sweep->program ? codegen_run_program(sweep->program, module, text, &sweep->machine, &error)
                       : codegen_run(module, &sweep->machine, OUTPUT_ASSEMBLY, &error);
    if (!assembly && count > 1) {
        generate(sweep, batch, probes, count / 2);
        generate(sweep, batch, probes + count / 2, count - count / 2);
        return;
    }
    g_autoptr(GArray) costs = NULL;
    const Code *code = assembly ? keep_code(sweep, batch, assembly, &costs) : NULL;
    g_autoptr(GPtrArray) texts = module_function_texts(module);
    for (size_t i = 0; i < count; i++) {
        probes[i].function = module_function_named(module, probes[i].name);
        probes[i].text = g_steal_pointer(&texts->pdata[i]);
        probes[i].code = code;
        probes[i].failure = code ? NULL : g_strdup(error->message + strlen("foldry: "));
        probes[i].cost =
            code && i < costs->len ? g_array_index(costs, FunctionCost, i).whole : (Cost){0};
        g_clear_pointer(&probes[i].graph, graph_free);
    }
    g_ptr_array_add(batch->modules, g_steal_pointer(&module));
    if (code && sweep->tables)
        add_rewritten(sweep, batch, text, probes, count);
}

static void run_batch(void *context, size_t index, uint32_t worker) {
    (void)worker;
    const Work *work = context;
    const size_t first = index * BATCH_SIZE;
    const size_t total = work->sweep->probes->len;
    if (work->report)
        work->report("compiling", first, total);
    generate(work->sweep, work->sweep->batches->pdata[index], sweep_probe(work->sweep, first),
             MIN(total - first, BATCH_SIZE));
}

void sweep_run(Sweep *sweep, uint32_t threads, ProgressReport report) {
    while (sweep->batches->len * BATCH_SIZE < sweep->probes->len) {
        const Batch batch = {g_ptr_array_new_with_free_func((GDestroyNotify)module_free),
                             g_ptr_array_new_with_free_func((GDestroyNotify)code_free)};
        g_ptr_array_add(sweep->batches, g_memdup2(&batch, sizeof batch));
    }
    parallel_for(threads, sweep->batches->len, run_batch, &(Work){sweep, report});
}
