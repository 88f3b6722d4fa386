#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for strverscmp
#include "llvm/codegen.h"

#include "base/process.h"
#include "llvm/internal.h"
#include "llvm/subtarget.h"

#include <string.h>

static const char *llc_program(void) {
    const char *program = g_getenv("FOLDRY_LLC");
    return program ? program : FOLDRY_LLC;
}

static const char *triple_for(const Module *module, const Machine *machine) {
    return !machine->overrides_triple && target_for_triple(module_triple(module)) == machine->target
               ? module_triple(module)
               : machine->target->triple;
}

void codegen_adopt_layout(Module *module, const Machine *machine) {
    g_autofree char *layout = triple_layout(triple_for(module, machine));
    LLVMSetDataLayout(module->module, layout);
}

static bool is_position_independent(const Module *module) {
    return module_flag_is_set(module->module, "PIC Level") ||
           module_flag_is_set(module->module, "PIE Level");
}

// llc gives -mcpu only to functions that name no CPU, but appends -mattr to the features of all. So
// where only some are to have the machine's, those get them as attributes.
typedef struct {
    const char *cpu; // NULL to leave out the option
    const char *features;
    bool needs_attributes;
} Selection;

// A linker marks a program with the newest CPU of its objects, so one without code has the oldest.
static Selection select_for_data(const Machine *machine, OutputKind kind) {
    const char *unnamed = kind == OUTPUT_OBJECT ? "generic" : NULL;
    return (Selection){.cpu = machine->names_cpu ? machine->cpu : unnamed,
                       .features = machine->names_features ? machine->features : NULL};
}

static Selection select_machine(const Module *module, const Machine *machine, OutputKind kind) {
    g_autoptr(GPtrArray) functions = module_functions(module);
    size_t assembly_length = 0;
    LLVMGetModuleInlineAsm(module->module, &assembly_length);
    if (functions->len == 0 && assembly_length == 0)
        return select_for_data(machine, kind);
    guint with_cpu = 0;
    guint with_features = 0;
    const char *newest = NULL;
    for (guint i = 0; i < functions->len; i++) {
        with_cpu += function_names_cpu(functions->pdata[i]);
        with_features += !function_takes_features(functions->pdata[i], machine);
        const char *cpu = function_cpu(functions->pdata[i], machine);
        newest = !newest || strverscmp(cpu, newest) > 0 ? cpu : newest;
    }
    const bool any_takes_cpu = with_cpu < functions->len || with_cpu == 0;
    Selection selection = {any_takes_cpu || machine->names_cpu ? machine->cpu : NULL,
                           with_features == 0 ? machine->features : NULL,
                           with_features > 0 && with_features < functions->len};
    // The header of an object names a CPU, and a loader refuses one that is newer than its own.
    if (kind == OUTPUT_OBJECT && with_cpu > 0) {
        selection.cpu = newest;
        selection.needs_attributes |= any_takes_cpu;
    }
    return selection;
}

static GBytes *bytes_with_attributes(const Module *module, const Machine *machine) {
    Module copy = *module;
    copy.module = LLVMCloneModule(module->module);
    g_autoptr(GPtrArray) functions = module_functions(&copy);
    for (guint i = 0; i < functions->len; i++) {
        const Machine own = function_machine(functions->pdata[i], machine);
        LLVMAddTargetDependentFunctionAttr(functions->pdata[i], "target-cpu", own.cpu);
        LLVMAddTargetDependentFunctionAttr(functions->pdata[i], "target-features", own.features);
    }
    GBytes *bytes = module_bytes(&copy);
    LLVMDisposeModule(copy.module);
    return bytes;
}

static void add_option(GStrvBuilder *arguments, const char *name, const char *value) {
    g_autofree char *option = g_strconcat(name, value, NULL);
    if (value)
        g_strv_builder_add(arguments, option);
}

// `file`, unless it is NULL, is what the module was read from.
static bool run_llc(Process *llc, const char *program, const Module *module, const GString *file,
                    const Machine *machine, OutputKind kind, GError **error) {
    const Selection selection = select_machine(module, machine, kind);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, program, "-O3", NULL);
    add_option(builder, "-filetype=", kind == OUTPUT_OBJECT ? "obj" : "asm");
    add_option(builder, "-mtriple=", triple_for(module, machine));
    add_option(builder, "-mcpu=", selection.cpu);
    add_option(builder, "-mattr=", selection.features);
    add_option(builder, "-relocation-model=", is_position_independent(module) ? "pic" : NULL);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    g_autoptr(GBytes) input = selection.needs_attributes ? bytes_with_attributes(module, machine)
                              : file                     ? g_bytes_new_static(file->str, file->len)
                                                         : module_bytes(module);
    if (!process_run(llc, (const char *const *)arguments, g_bytes_get_data(input, NULL),
                     g_bytes_get_size(input), 0, error)) {
        g_prefix_error(error, "%s: cannot run llc: ", module->label);
        return false;
    }
    g_autofree char *cause = process_complaint(llc);
    return llc->succeeded || fail(error, "%s: the back end failed: %s", module->label, cause);
}

GBytes *codegen_run(const Module *module, const Machine *machine, OutputKind kind, GError **error) {
    g_auto(Process) llc = {0};
    return run_llc(&llc, llc_program(), module, NULL, machine, kind, error)
               ? g_string_free_to_bytes(g_steal_pointer(&llc.output))
               : NULL;
}

GBytes *codegen_run_program(const char *program, const Module *module, const GString *bytes,
                            const Machine *machine, GError **error) {
    g_auto(Process) llc = {0};
    return run_llc(&llc, program, module, bytes, machine, OUTPUT_ASSEMBLY, error)
               ? g_string_free_to_bytes(g_steal_pointer(&llc.output))
               : NULL;
}

// LLVM 22 selects vmin of bytes (V62) and vabs of bytes (V65), among others, for any HVX.
bool codegen_may_exceed(const Machine *machine) {
    return features_have(machine->enabled, "hvx") && !features_have(machine->enabled, "hvxv65");
}

bool codegen_check_instructions(const Machine *machine, const char *assembly, GError **error) {
    const char *const arguments[] = {FOLDRY_ASSEMBLER, "-triple", machine->target->triple, "-mcpu",
                                     machine->cpu,     "-mattr",  machine->enabled,        NULL};
    g_auto(Process) assembler = {0};
    if (!process_run(&assembler, arguments, assembly, strlen(assembly), 0, error))
        return false;
    // The line that it refuses comes after the message.
    g_auto(GStrv) lines = g_strsplit(assembler.messages, "\n", 3);
    return assembler.succeeded ||
           (g_strv_length(lines) == 3
                ? fail(error, "the back end selected '%s', which the function's CPU lacks",
                       g_strstrip(lines[1]))
                : process_check(&assembler, error));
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
    if (!run_llc(&llc, llc_program(), empty, NULL, machine, OUTPUT_ASSEMBLY, error))
        return false;
    // llc goes on after a CPU or feature that it does not know.
    g_autofree char *cause = process_complaint(&llc);
    return !*llc.messages || fail(error, "%s", cause);
}
