#include "lift/assembler.h"

#include "lift/isa.h"

#include <string.h>

static bool run_exactly(Process *assembler, const Target *target, const char *cpu,
                        const char *features, const char *assembly, const char *form,
                        const char *object, GError **error) {
    const char *const arguments[] = {
        FOLDRY_ASSEMBLER, "-triple", target->triple, "-mcpu", cpu, "-mattr",
        features,         form,      "-o",           object,  NULL};
    return process_run(assembler, arguments, assembly, strlen(assembly), 0, error);
}

bool assembler_run(Process *assembler, const Target *target, const char *cpu, const char *features,
                   const char *assembly, const char *form, const char *object, GError **error) {
    g_autofree char *all = g_strjoin(",", features, isa_of(target)->all_features, NULL);
    return run_exactly(assembler, target, cpu, all, assembly, form, object, error);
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

// ---- What one machine lacks

// The instructions of a listing without its directives, any of which could turn features on.
typedef struct {
    GString *text;
    GArray *places; // of the packet of each line
} Sheet;

// One run of the assembler, on some of the instructions.
typedef struct {
    const char *features; // on top of the CPU's
    const GRegex *only;   // or NULL
    const GRegex *exempt; // or NULL
} Trial;

static void add_line(const Sheet *sheet, const char *line, uint32_t place) {
    g_string_append_printf(sheet->text, "%s\n", line);
    g_array_append_val(sheet->places, place);
}

// Each brace has a line of its own, as the assembler skips the rest of one after an error.
static void add_packet(const Sheet *sheet, const Listing *listing, uint32_t place, Trial trial) {
    const Packet *packet = listing_packet(listing, place);
    const bool has_braces = listing->has_packets && packet->count > 0;
    if (has_braces)
        add_line(sheet, "{", place);
    for (uint32_t i = 0; i < packet->count; i++) {
        const char *text = listing->instructions->pdata[packet->first + i];
        if (*text != '.' && !(trial.exempt && g_regex_match(trial.exempt, text, 0, NULL)) &&
            (!trial.only || g_regex_match(trial.only, text, 0, NULL)))
            add_line(sheet, text, place);
    }
    if (has_braces)
        add_line(sheet, packet->is_ordered ? "} :mem_noshuf" : "}", place);
}

// Returns whether there is any.
static bool read_refusals(const Sheet *sheet, const char *messages, GHashTable *refusals) {
    g_autoptr(GRegex) pattern =
        g_regex_new("^<stdin>:(\\d+):\\d+: error: (.*)$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const bool has_any = g_regex_match(pattern, messages, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *number = g_match_info_fetch(match, 1);
        const uint64_t line = CLAMP(g_ascii_strtoull(number, NULL, 10), 1, sheet->places->len);
        gpointer place = GUINT_TO_POINTER(g_array_index(sheet->places, uint32_t, line - 1));
        if (!g_hash_table_contains(refusals, place))
            g_hash_table_insert(refusals, place, g_match_info_fetch(match, 2));
    }
    return has_any;
}

static bool run_trial(const Subtarget *machine, const Listing *listing, Trial trial,
                      GHashTable *refusals, GError **error) {
    const Isa *isa = isa_of(machine->target);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const Sheet sheet = {text, places};
    add_line(&sheet, ".text", listing->packets->len - 1);
    for (uint32_t place = 0; place < listing->packets->len; place++)
        add_packet(&sheet, listing, place, trial);
    g_autofree char *exact = g_strjoin(",", isa->bare_features ? isa->bare_features : "",
                                       machine->features, trial.features, NULL);
    g_auto(Process) assembler = {0};
    if (!run_exactly(&assembler, machine->target, isa->bare_cpu ? isa->bare_cpu : machine->cpu,
                     exact, text->str, "-filetype=null", "-", error))
        return false;
    // One that broke off has not seen the rest.
    const bool explains = read_refusals(&sheet, assembler.messages, refusals) &&
                          !assembler.ending_signal && !strstr(assembler.messages, "LLVM ERROR");
    return explains || process_check(&assembler, error);
}

// The assembler knows no streaming mode. That keeps floats, a few of the fixed vector instructions,
// and those of the scalable ones that SME has without SVE.
GHashTable *assembler_refusals(const Subtarget *machine, const Listing *listing, GError **error) {
    const Isa *isa = isa_of(machine->target);
    g_autoptr(GHashTable) refusals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!run_trial(machine, listing, (Trial){0}, refusals, error))
        return NULL;
    if (!isa->scalable_code)
        return g_steal_pointer(&refusals);
    g_autofree char *either = g_strjoin("|", isa->scalable_code, isa->streaming_safe, NULL);
    g_autoptr(GRegex) scalable = g_regex_new(isa->scalable_code, G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) kept = g_regex_new(either, G_REGEX_RAW, 0, NULL);
    const Trial trials[] = {
        {"-sme", scalable, NULL}, {"-neon", NULL, kept}, {"+sme,-sve", scalable, NULL}};
    const bool applies[] = {!machine->always_streams && features_have(machine->features, "sme"),
                            machine->may_stream, machine->may_stream};
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++)
        if (applies[i] && !run_trial(machine, listing, trials[i], refusals, error))
            return NULL;
    return g_steal_pointer(&refusals);
}
