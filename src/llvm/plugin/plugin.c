#include "llvm/plugin/plugin.h"

#include "plugin/settings.h"
#include "llvm/host.h"
#include "llvm/size.h"

#include <llvm-c/Core.h>

static const char DONE[] = "foldry-rewritten";

extern const uint32_t foldry_aarch64_tables[], foldry_hexagon_tables[];

static const struct {
    const char *target;
    const uint32_t *tables;
} MACHINES[] = {{"aarch64", foldry_aarch64_tables}, {"hexagon", foldry_hexagon_tables}};

typedef struct {
    LLVMModuleRef module;
    const struct PluginVoice *voice;
    Settings *settings;
    bool has_changed;
} Pass;

static void warn(void *context, const char *message) {
    const Pass *pass = context;
    pass->voice->warn(pass->module, message);
}

static bool allows(void *context, uint32_t rule) {
    return settings_allow(((const Pass *)context)->settings, rule);
}

static void notice(void *context, uint32_t rule, LLVMValueRef root) {
    Pass *pass = context;
    pass->voice->remark(settings_count(pass->settings, rule), root);
    pass->has_changed = true;
}

static bool is_pending(LLVMValueRef function) {
    return !LLVMIsDeclaration(function) &&
           !LLVMGetStringAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
                                          DONE, sizeof DONE - 1);
}

// NULL if none could be measured.
static GHashTable *find_shrinking(Pass *pass, const Machine *machine, const uint32_t *tables) {
    g_autoptr(GHashTable) saving = g_hash_table_new(NULL, NULL);
    for (LLVMValueRef at = LLVMGetFirstFunction(pass->module); at; at = LLVMGetNextFunction(at))
        if (is_pending(at) && function_saves_size(at))
            g_hash_table_add(saving, at);
    g_autoptr(GError) error = NULL;
    GHashTable *shrinking =
        functions_that_shrink(pass->module, saving, machine, tables,
                              (Observer){.allows = allows, .context = pass}, &error);
    if (error) {
        g_prefix_error_literal(&error, "functions that are built for size stay as they are: ");
        warn(pass, error->message);
    }
    return shrinking;
}

static void rewrite_functions(Pass *pass, const Machine *machine, const uint32_t *tables) {
    g_autoptr(GHashTable) shrinking = find_shrinking(pass, machine, tables);
    g_autoptr(Rewriter) rewriter = rewriter_new(machine, tables);
    rewriter_set_observer(rewriter, (Observer){allows, notice, pass, NULL});
    for (LLVMValueRef at = LLVMGetFirstFunction(pass->module); at; at = LLVMGetNextFunction(at)) {
        if (!is_pending(at))
            continue;
        if (!function_saves_size(at) || (shrinking && g_hash_table_contains(shrinking, at)))
            g_array_unref(rewriter_run(rewriter, at));
        LLVMAddTargetDependentFunctionAttr(at, DONE, "");
    }
}

int plugin_run(LLVMModuleRef module, const char *cpu, const char *features,
               const struct PluginVoice *voice) {
    Pass pass = {.module = module, .voice = voice};
    const Target *target = target_for_triple(LLVMGetTarget(module));
    for (size_t i = 0; target && i < G_N_ELEMENTS(MACHINES); i++) {
        if (!g_str_equal(target->name, MACHINES[i].target))
            continue;
        const Machine machine = machine_for(target, cpu, features);
        pass.settings = settings_read(MACHINES[i].tables, warn, &pass);
        rewrite_functions(&pass, &machine, MACHINES[i].tables);
        settings_free(pass.settings);
        return pass.has_changed;
    }
    // A cross build compiles its own tools with the same flags, and perhaps with -Werror.
    return false;
}
