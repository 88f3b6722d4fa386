#include "llvm/codegen.h"

#include "llvm/internal.h"

#include <gio/gio.h>
#include <string.h>

static GStrv llc_arguments(const Module *module, const Machine *machine, OutputKind kind) {
    const Target *named = target_for_triple(module_triple(module));
    const char *program = g_getenv("FOLDRY_LLC");
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, g_strdup(program ? program : FOLDRY_LLC));
    g_ptr_array_add(arguments, g_strdup("-O3"));
    g_ptr_array_add(arguments, g_strdup(kind == OUTPUT_OBJECT ? "-filetype=obj" : "-filetype=asm"));
    g_ptr_array_add(arguments, g_strconcat("-mtriple=",
                                           named == machine->target ? module_triple(module)
                                                                    : machine->target->triple,
                                           NULL));
    g_ptr_array_add(arguments, g_strconcat("-mcpu=", machine->cpu, NULL));
    g_ptr_array_add(arguments, g_strconcat("-mattr=", machine->features, NULL));
    g_ptr_array_add(arguments, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&arguments), FALSE);
}

static char *first_line(GBytes *bytes) {
    g_autofree char *text =
        g_utf8_make_valid(g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "",
                          (gssize)g_bytes_get_size(bytes));
    g_strstrip(text);
    return *text ? g_strndup(text, strcspn(text, "\n")) : g_strdup("llc ended without a message");
}

static GBytes *with_null_after(GBytes *bytes) {
    GByteArray *array = g_bytes_unref_to_array(bytes);
    const gsize size = array->len;
    g_byte_array_append(array, (const guint8 *)"", 1);
    return g_bytes_new_take(g_byte_array_free(array, FALSE), size);
}

// `warnings` gets whatever a successful run says on standard error.
static GBytes *run_llc(const Module *module, const Machine *machine, OutputKind kind,
                       GBytes **warnings, GError **error) {
    g_auto(GStrv) arguments = llc_arguments(module, machine, kind);
    g_autoptr(GBytes) input = module_bytes(module);
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                  G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_setenv(launcher, "LLVM_DISABLE_SYMBOLIZATION", "1", true);
    g_autoptr(GSubprocess) llc =
        g_subprocess_launcher_spawnv(launcher, (const char *const *)arguments, error);
    g_autoptr(GBytes) output = NULL;
    if (!llc || !g_subprocess_communicate(llc, input, NULL, &output, warnings, error)) {
        g_prefix_error(error, "%s: cannot run llc: ", module->label);
        return NULL;
    }
    if (g_subprocess_get_successful(llc))
        return with_null_after(g_steal_pointer(&output));
    g_autofree char *cause = first_line(*warnings);
    fail(error, "%s: the back end failed: %s", module->label, cause);
    return NULL;
}

GBytes *codegen_run(const Module *module, const Machine *machine, OutputKind kind, GError **error) {
    g_autoptr(GBytes) warnings = NULL;
    return run_llc(module, machine, kind, &warnings, error);
}

bool codegen_check(const Machine *machine, GError **error) {
    g_autoptr(Module) empty = module_new(machine->target);
    g_autoptr(GBytes) warnings = NULL;
    g_autoptr(GBytes) output = run_llc(empty, machine, OUTPUT_ASSEMBLY, &warnings, error);
    if (!output || g_bytes_get_size(warnings) == 0)
        return output != NULL;
    // llc goes on after a CPU or feature that it does not know.
    g_autofree char *cause = first_line(warnings);
    return fail(error, "%s", cause);
}
