// Its settings come from the environment: clang, opt, llc and lld each pass options to a plugin in
// another way, if at all.
#include "llvm/plugin/plugin.h"

#include "foldry/foldry.h"
#include "llvm/host.h"

#include <llvm-c/Core.h>

enum { MAX_NAME = 256 };

static const char DONE[] = "foldry-rewritten";

extern const uint32_t foldry_aarch64_tables[], foldry_hexagon_tables[];

static const struct {
    const char *target;
    const uint32_t *tables;
} MACHINES[] = {{"aarch64", foldry_aarch64_tables}, {"hexagon", foldry_hexagon_tables}};

typedef struct {
    LLVMModuleRef module;
    const struct PluginVoice *voice;
    const uint32_t *tables;
    bool *is_disabled; // by rule
    guint64 left;      // rewrites
} Pass;

static void G_GNUC_PRINTF(2, 3) warn(const Pass *pass, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pass->voice->warn(pass->module, message);
}

// The part of a name that spells out the source stands for all rules with that source.
static void disable(Pass *pass, const char *wildcard) {
    g_autofree char *longer = g_strconcat(wildcard, "-to-*", NULL);
    bool names_any = false;
    for (uint32_t rule = 0; rule < foldry_name_count(pass->tables, FOLDRY_NAMES_RULES); rule++) {
        char name[MAX_NAME];
        foldry_name(pass->tables, FOLDRY_NAMES_RULES, rule, name, sizeof name);
        if (g_pattern_match_simple(wildcard, name) || g_pattern_match_simple(longer, name))
            pass->is_disabled[rule] = names_any = true;
    }
    if (!names_any)
        warn(pass, "FOLDRY_DISABLE: no rule for this target is named '%s'", wildcard);
}

static void read_settings(Pass *pass) {
    const char *limit = g_getenv("FOLDRY_LIMIT");
    if (limit && *limit &&
        !g_ascii_string_to_unsigned(limit, 10, 0, G_MAXUINT64, &pass->left, NULL)) {
        warn(pass, "FOLDRY_LIMIT: '%s' is not a number, so nothing is rewritten", limit);
        pass->left = 0;
    }
    const char *list = g_getenv("FOLDRY_DISABLE");
    g_auto(GStrv) names = g_strsplit_set(list ? list : "", ", ", -1);
    for (GStrv name = names; *name; name++)
        if (**name)
            disable(pass, *name);
}

static bool allows(void *context, uint32_t rule) {
    const Pass *pass = context;
    return pass->left > 0 && !pass->is_disabled[rule];
}

static void notice(void *context, uint32_t rule, LLVMValueRef root) {
    Pass *pass = context;
    char name[MAX_NAME];
    foldry_name(pass->tables, FOLDRY_NAMES_RULES, rule, name, sizeof name);
    pass->voice->remark(name, root);
    pass->left -= pass->left > 0;
}

static bool rewrite_functions(Pass *pass, const Machine *machine) {
    const guint64 allowed = pass->left;
    g_autoptr(Rewriter) rewriter = rewriter_new(machine, pass->tables);
    rewriter_set_observer(rewriter, (Observer){allows, notice, pass, NULL});
    for (LLVMValueRef at = LLVMGetFirstFunction(pass->module); at; at = LLVMGetNextFunction(at))
        if (!LLVMIsDeclaration(at) &&
            !LLVMGetStringAttributeAtIndex(at, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, DONE,
                                           sizeof DONE - 1)) {
            g_array_unref(rewriter_run(rewriter, at));
            LLVMAddTargetDependentFunctionAttr(at, DONE, "");
        }
    return pass->left < allowed;
}

int plugin_run(LLVMModuleRef module, const char *cpu, const char *features,
               const struct PluginVoice *voice) {
    Pass pass = {.module = module, .voice = voice, .left = G_MAXUINT64};
    const Target *target = target_for_triple(LLVMGetTarget(module));
    for (size_t i = 0; target && i < G_N_ELEMENTS(MACHINES); i++) {
        if (!g_str_equal(target->name, MACHINES[i].target))
            continue;
        const Machine machine = machine_for(target, cpu, features);
        pass.tables = MACHINES[i].tables;
        g_autofree bool *is_disabled = pass.is_disabled =
            g_new0(bool, foldry_name_count(pass.tables, FOLDRY_NAMES_RULES));
        read_settings(&pass);
        return rewrite_functions(&pass, &machine);
    }
    // A cross build compiles its own tools with the same flags, and perhaps with -Werror.
    return false;
}
