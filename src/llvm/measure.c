#include "llvm/measure.h"

#include "llvm/codegen.h"
#include "llvm/host.h"
#include "llvm/internal.h"
#include "llvm/passes.h"

#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>

static bool note_and_refuse(void *context, uint32_t rule) {
    (void)rule;
    *(bool *)context = true;
    return false;
}

GArray *module_find_firings(const Module *module, const Machine *machine, const uint32_t *tables) {
    GArray *places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    bool would_fire = false;
    g_autoptr(Rewriter) rewriter = rewriter_new(machine, tables);
    rewriter_set_observer(rewriter, (Observer){.allows = note_and_refuse, .context = &would_fire});
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (uint32_t i = 0; i < functions->len; i++) {
        would_fire = false;
        g_array_unref(rewriter_run(rewriter, functions->pdata[i]));
        if (would_fire && function_is_emitted(functions->pdata[i]))
            g_array_append_val(places, i);
    }
    return places;
}

// The C API cannot delete a body, but a pass deletes those that are available elsewhere.
void module_keep_bodies(Module *module, const GArray *places) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        LLVMSetComdat(functions->pdata[i], NULL);
        LLVMSetLinkage(functions->pdata[i], LLVMAvailableExternallyLinkage);
    }
    for (guint i = 0; i < places->len; i++)
        LLVMSetLinkage(functions->pdata[g_array_index(places, uint32_t, i)], LLVMExternalLinkage);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
    for (LLVMValueRef ifunc = NULL; (ifunc = LLVMGetFirstGlobalIFunc(module->module));) {
        LLVMReplaceAllUsesWith(ifunc, LLVMGetGlobalIFuncResolver(ifunc));
        LLVMEraseGlobalIFunc(ifunc);
    }
    LLVMStripModuleDebugInfo(module->module);
    module_run_passes(module, "globaldce,elim-avail-extern", NULL);
}

GBytes *function_extract(const Module *module, Function *function) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    uint32_t place = 0;
    g_ptr_array_find(functions, function, &place);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof place);
    Module copy = *module;
    copy.module = LLVMCloneModule(module->module);
    module_keep_bodies(&copy, g_array_append_val(places, place));
    GBytes *bitcode = module_bitcode(&copy);
    LLVMDisposeModule(copy.module);
    return bitcode;
}

GArray *module_list_firings(GBytes *bitcode, const GArray *places, const Machine *machine,
                            const uint32_t *tables) {
    g_autoptr(Module) module = module_from_bitcode(bitcode);
    g_autoptr(Rewriter) rewriter = rewriter_new(machine, tables);
    g_autoptr(GPtrArray) functions = module_functions(module);
    GArray *firings = g_array_new(FALSE, FALSE, sizeof(Firing));
    for (uint32_t i = 0; i < (places ? places->len : functions->len); i++) {
        const uint32_t place = places ? g_array_index(places, uint32_t, i) : i;
        g_autoptr(GArray) fired = rewriter_run(rewriter, functions->pdata[place]);
        for (guint k = 0; k < fired->len; k++)
            g_array_append_vals(firings, &(Firing){place, g_array_index(fired, uint32_t, k)}, 1);
    }
    return firings;
}

static GArray *count_instructions(const GPtrArray *functions) {
    GArray *costs = assembly_costs(target_named("generic", NULL), "");
    for (guint i = 0; i < functions->len; i++) {
        const FunctionCost cost = {{0, function_instruction_count(functions->pdata[i])},
                                   g_array_new(FALSE, FALSE, sizeof(LoopCost)),
                                   0};
        g_array_append_val(costs, cost);
    }
    return costs;
}

GArray *module_costs(const Module *module, const Machine *machine, GError **error) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    if (target_is_generic(machine->target))
        return count_instructions(functions);
    g_autoptr(GBytes) assembly = codegen_run(module, machine, OUTPUT_ASSEMBLY, error);
    g_autoptr(GArray) costs =
        assembly ? assembly_costs(machine->target, g_bytes_get_data(assembly, NULL)) : NULL;
    return !costs || costs->len >= functions->len || fail(error, "llc left out a function")
               ? g_steal_pointer(&costs)
               : NULL;
}

GArray *module_measure(GBytes *bitcode, const GArray *places, const Machine *machine,
                       const uint32_t *tables) {
    g_autoptr(Module) module = module_from_bitcode(bitcode);
    module_keep_bodies(module, places);
    g_autoptr(Rewriter) rewriter = rewriter_new(machine, tables);
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        function_name_values(functions->pdata[i]);
        g_array_unref(rewriter_run(rewriter, functions->pdata[i]));
    }
    return module_costs(module, machine, NULL);
}
