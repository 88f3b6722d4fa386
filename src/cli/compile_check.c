#include "cli/compile_check.h"

#include "cli/batch.h"

static GBytes *compile_anew(const Compilation *compilation, GArray **changes, GError **error) {
    g_autoptr(Module) module =
        module_parse(compilation->label, compilation->input, compilation->machine.target, error);
    g_clear_pointer(changes, g_array_unref);
    return module ? module_compile(module, compilation, changes, error) : NULL;
}

static void prove_all(const Options *options, const Module *original, const Machine *machine,
                      GBytes *assembly, Check *check) {
    g_autoptr(Code) code = code_new(machine, g_bytes_get_data(assembly, NULL));
    g_clear_pointer(&check->outcomes, g_array_unref);
    check->outcomes = outcome_list_of_code(original, code);
    check->status =
        batch_run(&(Batch){.options = options, .outcomes = check->outcomes, .is_silent = true});
}

static const Change *change_named(const GArray *changes, const char *name) {
    for (guint i = 0; i < changes->len; i++)
        if (g_str_equal(g_array_index(changes, Change, i).name, name))
            return &g_array_index(changes, Change, i);
    return NULL;
}

// Returns whether there is any.
static bool reject_refuted(Check *check, const GArray *changes, GHashTable *spared) {
    const guint known = check->rejected->len;
    for (guint i = 0; i < check->outcomes->len; i++) {
        Outcome *outcome = &g_array_index(check->outcomes, Outcome, i);
        const Change *change =
            outcome->proof.verdict == VERDICT_REFUTED ? change_named(changes, outcome->name) : NULL;
        if (!change || change->fired->len == 0 || change->was_kept)
            continue;
        g_hash_table_add(spared, outcome->name);
        g_array_append_val(check->rejected, *outcome);
        *outcome = (Outcome){0};
    }
    return check->rejected->len > known;
}

static void set_field(const Check *check, const GArray *changes, const char *key,
                      const GArray *outcomes) {
    for (guint i = 0; i < outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(outcomes, Outcome, i);
        const Change *change = change_named(changes, outcome->name);
        json_object_set_new(
            json_array_get(check->fields, (size_t)(change - &g_array_index(changes, Change, 0))),
            key, outcome_json(outcome));
    }
}

// Each round spares a function more, so this ends.
GBytes *compile_checked(const Options *options, const Module *original,
                        const Compilation *compilation, GArray **changes, Check *check,
                        GError **error) {
    g_autoptr(GHashTable) spared = g_hash_table_new(g_str_hash, g_str_equal);
    Compilation attempt = *compilation;
    attempt.spared = spared;
    attempt.output = OUTPUT_ASSEMBLY;
    check->rejected = outcome_list_new();
    g_autoptr(GBytes) assembly = NULL;
    do {
        g_bytes_unref(assembly);
        assembly = compile_anew(&attempt, changes, error);
        if (!assembly)
            return NULL;
        prove_all(options, original, &attempt.machine, assembly, check);
    } while (reject_refuted(check, *changes, spared));

    check->fields = json_array();
    for (guint i = 0; i < (*changes)->len; i++)
        json_array_append_new(check->fields, json_object());
    set_field(check, *changes, "check", check->outcomes);
    set_field(check, *changes, "rejected", check->rejected);
    attempt.output = compilation->output;
    return attempt.output == OUTPUT_ASSEMBLY ? g_steal_pointer(&assembly)
                                             : compile_anew(&attempt, changes, error);
}

void check_print(const Check *check) {
    for (guint i = 0; i < check->rejected->len; i++) {
        outcome_print_text(stderr, &g_array_index(check->rejected, Outcome, i));
        fputs("  so it is compiled without the rules\n", stderr);
    }
    for (guint i = 0; i < check->outcomes->len; i++)
        if (outcome_is_notable(&g_array_index(check->outcomes, Outcome, i)))
            outcome_print_text(stderr, &g_array_index(check->outcomes, Outcome, i));
    outcome_list_print_counts(stderr, check->outcomes);
}

void check_clear(Check *check) {
    g_clear_pointer(&check->outcomes, g_array_unref);
    g_clear_pointer(&check->rejected, g_array_unref);
    json_decref(check->fields);
}
