#include "llvm/codegen.h"

#include "base/process.h"
#include "llvm/internal.h"

#include <string.h>

static const char *llc_program(void) {
    const char *program = g_getenv("FOLDRY_LLC");
    return program ? program : FOLDRY_LLC;
}

static GStrv llc_arguments(const char *program, const Module *module, const Machine *machine,
                           OutputKind kind) {
    const bool keeps_triple =
        !machine->overrides_triple && target_for_triple(module_triple(module)) == machine->target;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, g_strdup(program));
    g_ptr_array_add(arguments, g_strdup("-O3"));
    g_ptr_array_add(arguments, g_strdup(kind == OUTPUT_OBJECT ? "-filetype=obj" : "-filetype=asm"));
    g_ptr_array_add(
        arguments,
        g_strconcat("-mtriple=", keeps_triple ? module_triple(module) : machine->target->triple,
                    NULL));
    g_ptr_array_add(arguments, g_strconcat("-mcpu=", machine->cpu, NULL));
    g_ptr_array_add(arguments, g_strconcat("-mattr=", machine->features, NULL));
    g_ptr_array_add(arguments, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&arguments), FALSE);
}

static bool run_program(Process *llc, const char *program, const Module *module, GBytes *input,
                        const Machine *machine, OutputKind kind, GError **error) {
    g_auto(GStrv) arguments = llc_arguments(program, module, machine, kind);
    if (!process_run(llc, (const char *const *)arguments, g_bytes_get_data(input, NULL),
                     g_bytes_get_size(input), 0, error)) {
        g_prefix_error(error, "%s: cannot run llc: ", module->label);
        return false;
    }
    g_autofree char *cause = process_complaint(llc);
    return llc->succeeded || fail(error, "%s: the back end failed: %s", module->label, cause);
}

static bool run_llc(Process *llc, const Module *module, const Machine *machine, OutputKind kind,
                    GError **error) {
    g_autoptr(GBytes) input = module_bytes(module);
    return run_program(llc, llc_program(), module, input, machine, kind, error);
}

GBytes *codegen_run(const Module *module, const Machine *machine, OutputKind kind, GError **error) {
    g_auto(Process) llc = {0};
    return run_llc(&llc, module, machine, kind, error)
               ? g_string_free_to_bytes(g_steal_pointer(&llc.output))
               : NULL;
}

GBytes *codegen_run_program(const char *program, const Module *module, const GString *bytes,
                            const Machine *machine, GError **error) {
    g_auto(Process) llc = {0};
    g_autoptr(GBytes) input = g_bytes_new_static(bytes->str, bytes->len);
    return run_program(&llc, program, module, input, machine, OUTPUT_ASSEMBLY, error)
               ? g_string_free_to_bytes(g_steal_pointer(&llc.output))
               : NULL;
}

char *codegen_version(GError **error) {
    g_auto(Process) llc = {0};
    if (!process_run(&llc, (const char *const[]){llc_program(), "--version", NULL}, "", 0, 0,
                     error))
        return NULL;
    const char *version = llc.output->str + strcspn(llc.output->str, G_CSET_DIGITS);
    return g_strndup(version, strcspn(version, "\n"));
}

bool codegen_check(const Machine *machine, GError **error) {
    g_autoptr(Module) empty = module_new(machine->target);
    g_auto(Process) llc = {0};
    if (!run_llc(&llc, empty, machine, OUTPUT_ASSEMBLY, error))
        return false;
    // llc goes on after a CPU or feature that it does not know.
    g_autofree char *cause = process_complaint(&llc);
    return !*llc.messages || fail(error, "%s", cause);
}
