#include "llvm/throughput.h"

#include "base/process.h"

#include <stdlib.h>
#include <string.h>

const char *throughput_model(const Machine *machine) {
    if (*machine->target->models && !g_str_equal(machine->cpu, machine->target->cpu))
        return machine->cpu;
    g_auto(GStrv) models = g_strsplit(machine->target->models, ",", -1);
    for (char **model = models; *model; model++) {
        char *needs = g_strstrip(*model);
        const char *name = strsep(&needs, " ");
        if (!needs || features_have(machine->enabled, needs))
            return g_intern_string(name);
    }
    return NULL;
}

bool throughput_measure(const Target *target, const char *model, const GPtrArray *loops,
                        GError **error) {
    static const char TOTAL[] = "Total Cycles:";
    g_autoptr(GString) regions = g_string_new(NULL);
    for (guint i = 0; i < loops->len; i++)
        g_string_append_printf(regions, "// LLVM-MCA-BEGIN %u\n%s// LLVM-MCA-END\n", i,
                               ((const LoopCost *)loops->pdata[i])->code);
    const char *const arguments[] = {FOLDRY_ANALYZER,
                                     "-mtriple",
                                     target->triple,
                                     "-mcpu",
                                     model,
                                     "-iterations",
                                     G_STRINGIFY(TIMED_TRIPS),
                                     "-instruction-info=0",
                                     "-resource-pressure=0",
                                     "-skip-unsupported-instructions=any",
                                     NULL};
    g_auto(Process) analyzer = {0};
    if (!process_run(&analyzer, arguments, regions->str, regions->len, 0, error))
        return false;
    g_auto(GStrv) reports = g_strsplit(analyzer.output->str, "Code Region - ", -1);
    for (char **report = reports + (*reports != NULL); *report; report++) {
        const char *total = strstr(*report, TOTAL);
        const unsigned long index = strtoul(*report, NULL, 10);
        if (total && index < loops->len)
            ((LoopCost *)loops->pdata[index])->cycles =
                (uint32_t)strtoul(total + strlen(TOTAL), NULL, 10);
    }
    return true;
}
