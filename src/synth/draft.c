#include "synth/draft.h"

#include "ir/copy.h"
#include "llvm/clone.h"
#include "llvm/host.h"
#include "llvm/measure.h"
#include "llvm/passes.h"
#include "llvm/values.h"

void edit_apply(const Edit *edit, Module *module, Function *function, const Machine *machine) {
    const Export term = {machine->target, edit->graph, edit->term,
                         edit->is_scalable ? (Type){TYPE_SCALABLE, CHAR_BIT, 1} : TYPE_T};
    if (edit->kind == EDIT_LOCALS) {
        function_run_passes(function, "sroa<preserve-cfg>,dce");
    } else if (edit->kind == EDIT_RULES) {
        g_autoptr(Rewriter) rewriter = rewriter_new(machine, edit->tables);
        g_array_unref(rewriter_run(rewriter, function));
    } else if (edit->kind == EDIT_VALUE) {
        export_value(module, function, &edit->replacement, &term);
    } else {
        export_body(module, function, &term);
    }
}

static void edit_clear(gpointer data) {
    Edit *edit = data;
    g_clear_pointer(&edit->graph, graph_free);
    g_clear_pointer(&edit->replacement.inputs, g_array_unref);
}

GArray *draft_price_all(const Draft *draft) {
    return module_costs(draft->module, &draft->machine, NULL);
}

static FunctionCost take_cost(GArray *costs, guint index) {
    FunctionCost *cost = &g_array_index(costs, FunctionCost, index);
    const FunctionCost taken = *cost;
    cost->loops = g_array_new(FALSE, FALSE, sizeof(LoopCost));
    return taken;
}

bool draft_open(Draft *draft, const Module *module, Function *function, const Machine *machine) {
    g_autoptr(GBytes) bitcode = function_extract(module, function);
    *draft = (Draft){.module = module_from_bitcode(bitcode),
                     .machine = *machine,
                     .edits = g_array_new(FALSE, FALSE, sizeof(Edit))};
    g_array_set_clear_func(draft->edits, edit_clear);
    g_autoptr(GPtrArray) functions = module_functions(draft->module);
    draft->function = functions->pdata[0];
    function_name_values(draft->function);
    g_autoptr(GArray) costs = draft_price_all(draft);
    if (costs)
        draft->cost = take_cost(costs, 0);
    return costs != NULL;
}

void draft_clear(Draft *draft) {
    if (draft->cost.loops)
        function_cost_clear(&draft->cost);
    g_clear_pointer(&draft->edits, g_array_unref);
    g_clear_pointer(&draft->module, module_free);
}

// A batch on which the back end fails is halved until the edit at fault stands alone.
static void price_some(const Draft *draft, const Edit *edits, size_t count, GArray *prices) {
    g_autoptr(GPtrArray) clones = g_ptr_array_new_with_free_func((GDestroyNotify)function_delete);
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(clones, function_clone(draft->function));
        edit_apply(&edits[i], draft->module, clones->pdata[i], &draft->machine);
    }
    g_autoptr(GArray) costs = draft_price_all(draft);
    g_ptr_array_set_size(clones, 0);
    for (size_t i = 0; costs && i < count; i++)
        g_array_append_vals(prices,
                            (FunctionCost[]){take_cost(costs, (guint)(costs->len - count + i))}, 1);
    if (!costs && count == 1) {
        const FunctionCost failed = {
            {UINT32_MAX, UINT32_MAX}, g_array_new(FALSE, FALSE, sizeof(LoopCost)), 0};
        g_array_append_val(prices, failed);
    } else if (!costs) {
        price_some(draft, edits, count / 2, prices);
        price_some(draft, edits + count / 2, count - count / 2, prices);
    }
}

GArray *draft_price(const Draft *draft, const Edit *edits, size_t count) {
    GArray *prices = g_array_new(FALSE, FALSE, sizeof(FunctionCost));
    g_array_set_clear_func(prices, (GDestroyNotify)function_cost_clear);
    if (count > 0)
        price_some(draft, edits, count, prices);
    return prices;
}

void draft_commit(Draft *draft, const Edit *edit, FunctionCost *cost) {
    Edit copy = *edit;
    if (edit->graph) {
        copy.graph = graph_new();
        copy.term = graph_inline(copy.graph, edit->graph, edit->term, TYPE_T, NULL, 0);
    }
    if (edit->replacement.inputs)
        g_array_ref(edit->replacement.inputs);
    g_array_append_val(draft->edits, copy);
    edit_apply(&copy, draft->module, draft->function, &draft->machine);
    const FunctionCost old = draft->cost;
    draft->cost = *cost;
    *cost = old;
}

bool draft_proves(const Draft *draft, Function *function, const Edit *edit, const Method *method) {
    Function *changed = function_clone(function);
    edit_apply(edit, draft->module, changed, &draft->machine);
    g_auto(Proof) proof = functions_compare(method, function, changed);
    function_delete(changed);
    return proof.verdict == VERDICT_PROVED;
}
