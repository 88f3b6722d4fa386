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

void outcome_clear(Outcome *outcome) {
    g_free(outcome->name);
    g_free(outcome->reason);
    g_free(outcome->at_type);
    graph_free(outcome->graph);
    proof_clear(&outcome->proof);
}

// A lane that differs from use to use is shown as the set of its values.
static void print_input_lane(GString *out, const GArray *values, TermId input, uint32_t lane,
                             uint32_t bits) {
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < values->len; i++) {
        const InputValue *value = &g_array_index(values, InputValue, i);
        if (value->input != input || value->lane != lane)
            continue;
        g_autoptr(GString) text = g_string_new(value->is_undef ? "undef" : "");
        if (!value->is_undef)
            lane_print(text, value->value, bits);
        if (!g_ptr_array_find_with_equal_func(members, text->str, g_str_equal, NULL))
            g_ptr_array_add(members, g_strdup(text->str));
    }
    if (members->len == 0)
        lane_print(out, (Lane){0}, bits);
    for (guint i = 0; i < members->len; i++)
        g_string_append_printf(out, "%s%s", i ? " or " : "", (const char *)members->pdata[i]);
}

static json_t *json_inputs(const Outcome *outcome) {
    json_t *inputs = json_object();
    for (TermId id = 0; id < outcome->graph->count; id++) {
        const Term *term = &outcome->graph->terms[id];
        if (term->op != OP_INPUT)
            continue;
        g_autoptr(GString) text = g_string_new(term->type.lanes ? "<" : "");
        for (uint32_t lane = 0; lane < type_lane_count(term->type); lane++) {
            g_string_append(text, lane ? ", " : "");
            print_input_lane(text, outcome->proof.counterexample.inputs, id, lane, term->type.bits);
        }
        g_string_append(text, term->type.lanes ? ">" : "");
        g_autofree char *name = g_utf8_make_valid(graph_name(outcome->graph, id), -1);
        json_object_set_new(inputs, name, json_string(text->str));
    }
    return inputs;
}

static json_t *json_lane(Lane lane, Type type) {
    g_autoptr(GString) text = g_string_new(NULL);
    lane_print(text, lane, type.bits);
    return json_string(text->str);
}

static json_t *json_counterexample(const Outcome *outcome) {
    const Counterexample *found = &outcome->proof.counterexample;
    json_t *object = json_pack("{s:s, s:s*, s:o}", "failure", FAILURES[found->failure].key, "type",
                               outcome->at_type, "inputs", json_inputs(outcome));
    if (found->failure == FAILURE_UNDEFINED)
        return object;
    if (outcome->result_type.lanes)
        json_object_set_new(object, "lane", json_integer(found->lane));
    json_object_set_new(object, "source", json_lane(found->source, outcome->result_type));
    json_object_set_new(object, "target", json_lane(found->target, outcome->result_type));
    return object;
}

static void print_counterexample(const Outcome *outcome, json_t *counterexample) {
    printf(": %s", FAILURES[outcome->proof.counterexample.failure].words);
    if (outcome->at_type)
        printf(", at %s", outcome->at_type);
    json_t *inputs = json_object_get(counterexample, "inputs");
    for (void *at = json_object_iter(inputs); at; at = json_object_iter_next(inputs, at))
        printf("\n  %s = %s", json_object_iter_key(at),
               json_string_value(json_object_iter_value(at)));
    if (!json_object_get(counterexample, "source"))
        return;
    fputs("\n  ", stdout);
    if (outcome->result_type.lanes)
        printf("in lane %u, ", outcome->proof.counterexample.lane);
    printf("source: %s, target: %s", json_string_value(json_object_get(counterexample, "source")),
           json_string_value(json_object_get(counterexample, "target")));
}

void outcome_print(const Options *options, const Outcome *outcome) {
    const Verdict verdict = outcome->proof.verdict;
    const char *reason = outcome->reason ? outcome->reason : outcome->proof.reason;
    json_t *counterexample = verdict == VERDICT_REFUTED ? json_counterexample(outcome) : NULL;
    if (options->json) {
        print_json(options,
                   json_pack("{s:o, s:o, s:s, s:f, s:o*, s:o*}", "name", json_text(outcome->name),
                             "origin", json_text(outcome->origin), "verdict",
                             VERDICT_NAMES[verdict], "seconds", outcome->seconds, "counterexample",
                             counterexample, "reason", reason ? json_text(reason) : NULL));
        return;
    }
    printf("%s: %s: %s", outcome->origin, outcome->name, VERDICT_NAMES[verdict]);
    if (counterexample)
        print_counterexample(outcome, counterexample);
    if (reason)
        printf(": %s", reason);
    putchar('\n');
    json_decref(counterexample);
}
