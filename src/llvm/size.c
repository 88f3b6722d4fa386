#include "llvm/size.h"

#include "llvm/codegen.h"
#include "llvm/owned.h"
#include "llvm/pieces.h"

// Gives the places of those that change.
static GArray *rewrite_copies(const Module *copy, const GPtrArray *functions,
                              GHashTable *candidates, Rewriter *rewriter) {
    GArray *places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GPtrArray) copies = module_functions(copy);
    for (uint32_t i = 0; i < copies->len; i++) {
        if (!g_hash_table_contains(candidates, functions->pdata[i]) ||
            !function_is_emitted(copies->pdata[i]))
            continue;
        g_autoptr(GArray) fired = rewriter_run(rewriter, copies->pdata[i]);
        if (fired->len > 0)
            g_array_append_val(places, i);
    }
    return places;
}

GHashTable *functions_that_shrink(LLVMModuleRef module, GHashTable *candidates,
                                  const Machine *machine, const uint32_t *tables, Observer observer,
                                  GError **error) {
    g_autoptr(GHashTable) shrinking = g_hash_table_new(NULL, NULL);
    if (g_hash_table_size(candidates) == 0)
        return g_steal_pointer(&shrinking);
    const Module borrowed = {.module = module};
    g_autoptr(GPtrArray) functions = module_functions(&borrowed);
    g_autoptr(GBytes) bitcode = module_bitcode(&borrowed);
    g_autoptr(Module) rewritten = module_from_bitcode(bitcode);
    g_autoptr(Rewriter) rewriter = rewriter_new(machine, tables);
    rewriter_set_observer(rewriter, observer);
    g_autoptr(GArray) places = rewrite_copies(rewritten, functions, candidates, rewriter);
    if (places->len == 0)
        return g_steal_pointer(&shrinking);
    g_autoptr(Module) original = module_from_bitcode(bitcode);
    g_autoptr(GArray) before = function_codes_new(original);
    g_autoptr(GArray) after = function_codes_new(rewritten);
    CodeRequest requests[] = {{original, places, .codes = before},
                              {rewritten, places, .locates_failures = true, .codes = after}};
    compile_in_pieces(requests, G_N_ELEMENTS(requests), machine, 1);
    bool has_failed = false;
    for (guint i = 0; i < places->len; i++) {
        const uint32_t place = g_array_index(places, uint32_t, i);
        const FunctionCost *old = &g_array_index(before, FunctionCode, place).cost;
        const FunctionCost *new = &g_array_index(after, FunctionCode, place).cost;
        has_failed |= !old->loops;
        if (old->loops && new->loops && !function_got_larger(old, new))
            g_hash_table_add(shrinking, functions->pdata[place]);
    }
    return !has_failed || codegen_check(machine, error) ? g_steal_pointer(&shrinking) : NULL;
}
