#include "cli/cli.h"

#include <string.h>

// Of its class and its own, between spaces.
static char *features_at(const Target *target, const Record *record, Type t) {
    return g_strjoin(" ", target_class_of(target, t)->features, record->features[width_index(t)],
                     NULL);
}

static bool is_needed_at(const Target *target, const Record *record, Type t, const char *feature) {
    g_autofree char *text = features_at(target, record, t);
    g_auto(GStrv) features = g_strsplit(text, " ", -1);
    return g_strv_contains((const char *const *)features, feature);
}

// The features that it needs at `t`: those that all its types need, or else the others.
static json_t *list_needs(const Target *target, const Record *record, Type t, bool are_shared) {
    g_autofree char *text = features_at(target, record, t);
    g_auto(GStrv) features = g_strsplit(text, " ", -1);
    json_t *list = json_array();
    for (GStrv feature = features; *feature; feature++) {
        bool is_shared = true;
        for (uint32_t i = 0; i < record->types.count; i++)
            is_shared &= is_needed_at(target, record, record->types.types[i], *feature);
        if (**feature && is_shared == are_shared &&
            !g_strv_contains((const char *const *)feature + 1, *feature))
            json_array_append_new(list, json_text(*feature));
    }
    return list;
}

static json_t *describe(const Target *target, const Record *record) {
    json_t *types = json_array();
    json_t *needs_at = json_object();
    for (const Type *t = record->types.types; t < record->types.types + record->types.count; t++) {
        g_autoptr(GString) text = g_string_new(NULL);
        type_print(text, *t);
        json_array_append_new(types, json_text(text->str));
        json_t *further = list_needs(target, record, *t, false);
        if (json_array_size(further) > 0)
            json_object_set(needs_at, text->str, further);
        json_decref(further);
    }
    return json_pack("{s:s, s:s, s:s, s:o, s:s, s:o, s:o, s:i}", "name", record->signature.name,
                     "target", target->name, "syntax",
                     *record->syntax ? record->syntax : record->selects, "types", types, "meaning",
                     record->definition, "needs",
                     list_needs(target, record, record->types.types[0], true), "needs_at", needs_at,
                     "cost", record->cost);
}

static void print_list(const char *key, const char *type, const json_t *list, const char *joint) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (i == 0)
            printf("%s%s: ", key, type);
        printf("%s%s", json_string_value(json_array_get(list, i)),
               i + 1 < json_array_size(list) ? joint : "\n");
    }
}

static void print_as_text(const Record *record, json_t *description) {
    printf("Instruction: %s\n", record->signature.name);
    if (*record->syntax)
        printf("Syntax: %s\n", record->syntax);
    for (uint32_t i = 0; i < WIDTH_COUNT; i++)
        if (!g_str_equal(record->syntaxes[i], record->syntax))
            printf("Syntax i%u: %s\n", 8U << i, record->syntaxes[i]);
    if (*record->selects)
        printf("Selects: %s\n", record->selects);
    print_list("Types", "", json_object_get(description, "types"), ", ");
    print_list("Needs", "", json_object_get(description, "needs"), " ");
    const char *type = NULL;
    json_t *further = NULL;
    json_object_foreach(json_object_get(description, "needs_at"), type, further)
        print_list("Needs at ", type, further, " ");
    printf("Cost: %u\n%s\n\n", record->cost, record->definition);
    json_decref(description);
}

static bool is_wanted(const Options *options, const Record *record) {
    bool is = !options->inputs[0];
    for (GStrv pattern = options->inputs; *pattern; pattern++)
        is |= g_pattern_match_simple(*pattern, record->signature.name);
    return is;
}

static size_t list_records(const Options *options, const Target *target) {
    size_t count = 0;
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++) {
        if (!is_wanted(options, record))
            continue;
        count++;
        if (options->json)
            print_json(options, describe(target, record));
        else
            print_as_text(record, describe(target, record));
    }
    return count;
}

static ExitStatus run(const Options *options, GError **error) {
    size_t count = 0;
    for (const Target *const *target = TARGETS; *target; target++)
        if (!options->target || options->target == *target)
            count += list_records(options, *target);
    if (count > 0 || !options->inputs[0])
        return EXIT_OK;
    fail(error, "no instruction is named '%s'; '*' stands for any text", options->inputs[0]);
    return EXIT_BAD_INPUT;
}

const Command INSTRUCTIONS_COMMAND = {
    .name = "instructions",
    .arguments = "[NAME...]",
    .summary = "List a machine's instructions, with their syntax, meaning and cost",
    .takes = TAKES_TARGET,
    .default_seconds = 20,
    .run = run,
};
