#include "cli/verdict.h"

const char *const VERDICT_NAMES[] = {"proved", "refuted", "unknown", "unsupported"};

static const struct {
    const char *key;
    const char *words;
} FAILURES[] = {
    [FAILURE_UNDEFINED] = {"undefined",
                           "the target has undefined behaviour where the source has none"},
    [FAILURE_POISON] = {"poison", "the target is poison where the source is not"},
    [FAILURE_VALUE] = {"value", "the target gives a value that the source cannot"},
};

static const struct {
    const char *key;
    const char *words;
} REPLAYS[] = {[REPLAY_CONFIRMED] = {"confirmed", "confirmed under QEMU"},
               [REPLAY_IMPOSSIBLE] = {"impossible", "not shown under QEMU"},
               [REPLAY_DIFFERS] = {"differs", "QEMU disagrees"}};

static const char *const STRAYINGS[] = {[STRAY_BESIDE_ENABLED] = "beside-enabled",
                                        [STRAY_BESIDE_ANY] = "beside-any"};

static void outcome_clear(gpointer data) {
    Outcome *outcome = data;
    g_free(outcome->name);
    g_free(outcome->at_type);
    g_free(outcome->unsupported);
    proof_clear(&outcome->proof);
    blame_clear(&outcome->blame);
    g_free(outcome->missed.program);
    g_free(outcome->missed.compiler_program);
    g_free(outcome->missed.rule);
    g_free(outcome->missed.kind);
    json_decref(outcome->findings);
    code_verdict_clear(&outcome->of_code);
    g_free(outcome->assembly);
}

GArray *outcome_list_new(void) {
    GArray *outcomes = g_array_new(FALSE, FALSE, sizeof(Outcome));
    g_array_set_clear_func(outcomes, outcome_clear);
    return outcomes;
}

GArray *outcome_list_of_code(const Module *module, const Code *code) {
    GArray *outcomes = outcome_list_new();
    g_autoptr(GPtrArray) functions = module_functions(module);
    for (guint i = 0; i < functions->len; i++) {
        if (!function_is_emitted(functions->pdata[i]))
            continue;
        const Outcome item = {.name = g_strdup(function_name(functions->pdata[i])),
                              .origin = module_label(module),
                              .function = functions->pdata[i],
                              .code = code};
        g_array_append_val(outcomes, item);
    }
    return outcomes;
}

bool outcome_list_pick(GArray *outcomes, const Options *options, GError **error) {
    const char *wanted = options->function;
    for (guint i = outcomes->len; wanted && i-- > 0;) {
        const char *name = g_array_index(outcomes, Outcome, i).name;
        if (!g_str_equal(wanted, name) && !(*wanted == '@' && g_str_equal(wanted + 1, name)))
            g_array_remove_index(outcomes, i);
    }
    return !wanted || outcomes->len > 0 ||
           fail(error, "--function: nothing to check is called '%s'", wanted);
}

bool outcome_is_notable(const Outcome *outcome) {
    return outcome->proof.verdict != VERDICT_PROVED || outcome->proof.is_vacuous ||
           outcome->proof.has_caveat || !strays_within(outcome->of_code.strays, (Strays){0});
}

// ---- JSON

static json_t *json_optional(const char *text) {
    return text ? json_text(text) : NULL;
}

static json_t *json_values(const GArray *values) {
    json_t *object = json_object();
    for (guint i = 0; i < values->len; i++) {
        const ShownValue *value = &g_array_index(values, ShownValue, i);
        // Names that differ only in bytes that are not UTF-8 would share a key, and lose a value.
        g_autofree char *name = g_utf8_make_valid(value->name, -1);
        g_autoptr(GString) key = g_string_new(name);
        while (json_object_get(object, key->str))
            g_string_append_c(key, '\'');
        json_object_set_new(object, key->str, json_string(value->text));
    }
    return object;
}

static json_t *json_counterexample(const Outcome *outcome) {
    const Counterexample *found = &outcome->proof.counterexample;
    return json_pack("{s:s, s:s*, s:o, s:o*, s:o*, s:s*, s:s*, s:o, s:o}", "failure",
                     FAILURES[found->failure].key, "type", outcome->at_type, "inputs",
                     json_values(found->shown_inputs), "where", json_optional(found->label), "lane",
                     found->has_lanes ? json_integer(found->lane) : NULL, "source", found->source,
                     "target", found->target, "source_values",
                     json_values(found->shown[SIDE_SOURCE]), "target_values",
                     json_values(found->shown[SIDE_TARGET]));
}

static json_t *json_missed(const Outcome *outcome) {
    const Missed *missed = &outcome->missed;
    return json_pack("{s:i, s:i, s:o, s:o, s:o, s:o, s:o}", "compiler_cost", missed->compiler_cost,
                     "cost", missed->cost, "source", json_text(outcome->text), "program",
                     json_text(missed->program), "compiler_program",
                     json_text(missed->compiler_program), "rule", json_text(missed->rule),
                     "finding", json_text(missed->kind));
}

static json_t *json_of_code(const Outcome *outcome) {
    const CodeVerdict *verdict = &outcome->of_code;
    return json_pack("{s:s*, s:s*, s:o*, s:s*, s:o*}", "stray_read",
                     STRAYINGS[verdict->strays.reads], "stray_store",
                     STRAYINGS[verdict->strays.stores], "assembly",
                     json_optional(outcome->assembly), "qemu", REPLAYS[verdict->replay].key,
                     "qemu_note", json_optional(verdict->replay_note));
}

json_t *outcome_json(const Outcome *outcome) {
    const Verdict verdict = outcome->proof.verdict;
    json_t *object =
        json_pack("{s:o, s:o, s:s, s:f, s:o*, s:o*, s:o*, s:o*, s:o*}", "name",
                  json_text(outcome->name), "origin", json_text(outcome->origin), "verdict",
                  VERDICT_NAMES[verdict], "seconds", outcome->seconds, "counterexample",
                  verdict == VERDICT_REFUTED ? json_counterexample(outcome) : NULL, "reason",
                  json_optional(outcome->proof.reason), "pass", json_optional(outcome->blame.pass),
                  "reproducer", json_optional(outcome->blame.reproducer), "missed",
                  outcome->missed.program ? json_missed(outcome) : NULL);
    if (outcome->pattern)
        json_object_set_new(object, "pattern", json_text(outcome->pattern));
    if (json_array_size(outcome->findings) > 0)
        json_object_set(object, "findings", outcome->findings);
    json_object_update_new(object, json_of_code(outcome));
    return object;
}

// ---- Text

// In a long list, the cause is mostly near the start and the effect at the end.
static void append_values(GString *text, const char *title, const GArray *values, uint32_t lane) {
    enum { FIRST_SHOWN = 12, LAST_SHOWN = 6 };
    if (values->len > 0)
        g_string_append_printf(text, "  %s:\n", title);
    for (guint i = 0; i < values->len; i++) {
        if (i == FIRST_SHOWN && values->len > FIRST_SHOWN + 2 * LAST_SHOWN) {
            i = values->len - LAST_SHOWN;
            g_string_append_printf(text, "    (%u more, which --json gives)\n", i - FIRST_SHOWN);
        }
        const ShownValue *value = &g_array_index(values, ShownValue, i);
        if (value->lane_text)
            g_string_append_printf(text, "    %s[%u] = %s\n", value->name, lane, value->lane_text);
        else
            g_string_append_printf(text, "    %s = %s\n", value->name, value->text);
    }
}

char *counterexample_text(const Counterexample *found) {
    GString *text = g_string_new(NULL);
    if (found->source) {
        g_string_append(text, "  ");
        if (found->has_lanes)
            g_string_append_printf(text, "lane %u of ", found->lane);
        g_string_append_printf(text, "%s: source %s, target %s\n",
                               found->label ? found->label : "the result", found->source,
                               found->target);
    } else if (found->label) {
        g_string_append_printf(text, "  undefined: %s\n", found->label);
    }
    append_values(text, "inputs", found->shown_inputs, found->lane);
    append_values(text, "source", found->shown[SIDE_SOURCE], found->lane);
    append_values(text, "target", found->shown[SIDE_TARGET], found->lane);
    return g_string_free(text, FALSE);
}

const char *outcome_reason(const Outcome *outcome) {
    const Proof *proof = &outcome->proof;
    return proof->verdict == VERDICT_REFUTED && !proof->reason
               ? FAILURES[proof->counterexample.failure].words
               : proof->reason;
}

char *replay_text(const CodeVerdict *verdict) {
    return verdict->replay == REPLAY_NONE
               ? NULL
               : g_strconcat(REPLAYS[verdict->replay].words, ": ", verdict->replay_note, NULL);
}

static void print_indented(FILE *stream, const char *title, const char *text) {
    g_autofree char *trimmed = g_strchomp(g_strdup(text + strspn(text, "\n")));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    fprintf(stream, "  %s:\n", title);
    for (GStrv line = lines; *line; line++)
        fprintf(stream, "%s%s\n", **line ? "    " : "", *line);
}

void outcome_print_text(FILE *stream, const Outcome *outcome) {
    const Proof *proof = &outcome->proof;
    const bool is_refuted = proof->verdict == VERDICT_REFUTED;
    const char *reason = outcome_reason(outcome);
    fprintf(stream, "%s: %s: %s%s%s", outcome->origin, outcome->name, VERDICT_NAMES[proof->verdict],
            reason ? ": " : "", reason ? reason : "");
    if (is_refuted && outcome->at_type)
        fprintf(stream, ", at %s", outcome->at_type);
    fputc('\n', stream);
    if (is_refuted) {
        g_autofree char *counterexample = counterexample_text(&proof->counterexample);
        fputs(counterexample, stream);
    }
    g_autofree char *replay = replay_text(&outcome->of_code);
    if (replay)
        fprintf(stream, "  %s\n", replay);
    if (outcome->assembly)
        print_indented(stream, "machine code", outcome->assembly);
    if (outcome->blame.pass)
        fprintf(stream, "  first pass at fault: %s\n", outcome->blame.pass);
    if (outcome->blame.reproducer)
        print_indented(stream, "reproducer", outcome->blame.reproducer);
    fflush(stream);
}

void outcome_print(const Options *options, const Outcome *outcome) {
    if (options->json)
        print_json(options, outcome_json(outcome));
    else
        outcome_print_text(result_stream(options), outcome);
}

void outcome_list_print_counts(FILE *stream, const GArray *outcomes) {
    guint counts[VERDICT_UNSUPPORTED + 1] = {0};
    guint missed_count = 0;
    for (guint i = 0; i < outcomes->len; i++) {
        counts[g_array_index(outcomes, Outcome, i).proof.verdict]++;
        missed_count += g_array_index(outcomes, Outcome, i).missed.program != NULL;
    }
    fprintf(stream, "%u proved", counts[VERDICT_PROVED]);
    for (Verdict verdict = VERDICT_REFUTED; verdict <= VERDICT_UNSUPPORTED; verdict++)
        if (counts[verdict] > 0)
            fprintf(stream, ", %u %s", counts[verdict], VERDICT_NAMES[verdict]);
    if (missed_count > 0)
        fprintf(stream, "; %u with a missed fold", missed_count);
    fputc('\n', stream);
}
