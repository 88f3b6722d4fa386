#include "lift/assembler.h"

#include "lift/isa.h"

#include <string.h>

bool assembler_run(Process *assembler, const Target *target, const char *cpu, const char *features,
                   const char *assembly, const char *form, const char *object, GError **error) {
    g_autofree char *all = g_strjoin(",", features, isa_of(target)->all_features, NULL);
    const char *const arguments[] = {
        FOLDRY_ASSEMBLER, "-triple", target->triple, "-mcpu", cpu, "-mattr", all, form, "-o",
        object,           NULL};
    return process_run(assembler, arguments, assembly, strlen(assembly), 0, error);
}

char *assembler_errors(const Target *target, const char *cpu, const char *features,
                       const char *assembly, GError **error) {
    g_auto(Process) assembler = {0};
    if (!assembler_run(&assembler, target, cpu, features, assembly, "-filetype=obj", "-", error))
        return NULL;
    return assembler.succeeded   ? g_strdup("")
           : *assembler.messages ? g_strdup(assembler.messages)
                                 : process_complaint(&assembler);
}

char *assembler_reprint(const Target *target, const char *cpu, const char *features,
                        const char *assembly, GError **error) {
    g_auto(Process) assembler = {0};
    return assembler_run(&assembler, target, cpu, features, assembly, "-filetype=asm", "-",
                         error) &&
                   process_check(&assembler, error)
               ? g_strdup(assembler.output->str)
               : NULL;
}
