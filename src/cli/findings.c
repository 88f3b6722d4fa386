#include "cli/findings.h"

#include "llvm/reduce.h"

#include <string.h>

// A line for each rule that fires there: how often, and its name.
extern const EmbeddedFile USAGE_FILES[];

char *kind_of_rule(const char *name) {
    const char *built = strstr(name, "-to-");
    if (!built)
        return g_strdup(name);
    g_autoptr(GRegex) detail = g_regex_new("-(if|at)-.*|\\.[^-]*|_\\d+$", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(detail, built, -1, 0, "", 0, NULL);
    return g_strdup_printf("%.*s%s", (int)strcspn(name, "-."), name, plain);
}

GHashTable *uses_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

uint32_t uses_add(GHashTable *uses, const char *rule, uint32_t count) {
    char *kind = kind_of_rule(rule);
    count += GPOINTER_TO_UINT(g_hash_table_lookup(uses, kind));
    g_hash_table_insert(uses, kind, GUINT_TO_POINTER(count));
    return count;
}

// Those of the programs that scripts/corpus compiles.
static GHashTable *uses_in_corpus(const Target *target) {
    GHashTable *uses = uses_new();
    const EmbeddedFile *file = embedded_find(USAGE_FILES, target->name);
    g_auto(GStrv) lines = g_strsplit(file ? file->text : "", "\n", -1);
    for (GStrv line = lines; *line && **line; line++) {
        char *name = NULL;
        const uint32_t count = (uint32_t)g_ascii_strtoull(*line, &name, 10);
        uses_add(uses, name + 1, count);
    }
    return uses;
}

static uint32_t saving_of(const Outcome *outcome) {
    return outcome->missed.compiler_cost - outcome->missed.cost;
}

// Of two as short, the one that saves more, and then the one with less to read.
static bool is_better_example(const Outcome *a, const Outcome *b) {
    const uint32_t first = function_instruction_count(a->function);
    const uint32_t second = function_instruction_count(b->function);
    return first != second                ? first < second
           : saving_of(a) != saving_of(b) ? saving_of(a) > saving_of(b)
                                          : strlen(a->text) < strlen(b->text);
}

static int by_worth(gconstpointer first, gconstpointer second) {
    const Finding *a = first;
    const Finding *b = second;
    const int64_t differences[] = {(int64_t)b->saving * b->uses - (int64_t)a->saving * a->uses,
                                   (int64_t)b->saving - a->saving,
                                   (int64_t)b->member_count - a->member_count};
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i] != 0)
            return differences[i] > 0 ? 1 : -1;
    return strcmp(a->name, b->name);
}

static void finding_clear(gpointer data) {
    Finding *finding = data;
    g_free(finding->name);
    g_free(finding->module);
    g_free(finding->command);
}

static void describe(Finding *finding, GHashTable *uses, const Machine *machine,
                     const char *program) {
    g_autofree char *symbol =
        g_strcanon(g_strdup(finding->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    finding->saving = saving_of(finding->example);
    finding->uses = GPOINTER_TO_UINT(g_hash_table_lookup(uses, finding->name));
    finding->module = function_standalone_text(finding->example->function, symbol, machine, true);
    finding->command = g_strdup_printf("%s %s.ll -o -", program, symbol);
}

GArray *findings_of(GArray *outcomes, GHashTable *uses, const Machine *machine,
                    const char *program) {
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(Finding));
    g_array_set_clear_func(findings, finding_clear);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < outcomes->len; i++) {
        Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        if (!outcome->missed.program)
            continue;
        char *kind = outcome->missed.kind = kind_of_rule(outcome->missed.rule);
        if (!g_hash_table_contains(places, kind)) {
            g_hash_table_insert(places, kind, GUINT_TO_POINTER(findings->len));
            g_array_append_vals(findings, &(Finding){.name = g_strdup(kind), .example = outcome},
                                1);
        }
        Finding *finding =
            &g_array_index(findings, Finding, GPOINTER_TO_UINT(g_hash_table_lookup(places, kind)));
        finding->member_count++;
        if (is_better_example(outcome, finding->example))
            finding->example = outcome;
    }
    for (guint i = 0; i < findings->len; i++)
        describe(&g_array_index(findings, Finding, i), uses, machine, program);
    g_array_sort(findings, by_worth);
    return findings;
}

GArray *findings_run(Batch batch, const Machine *machine, const char *program, ExitStatus *status) {
    const Options *options = batch.options;
    batch.is_silent = options->json;
    *status = batch_run(&batch);
    g_autoptr(GHashTable) uses = uses_in_corpus(machine->target);
    GArray *findings = findings_of(batch.outcomes, uses, machine, program);
    findings_attach(findings, batch.outcomes);
    for (guint i = 0; i < batch.outcomes->len && options->json; i++)
        outcome_print(options, &g_array_index(batch.outcomes, Outcome, i));
    findings_print(options, findings);
    return findings;
}
