// A pattern that is accepted can be made at each of its types and samples, with no T or symbol
// left in it.
#include "fuzz.h"

#include "enum/family.h"

static void check_instances(const Pattern *pattern, Type t) {
    for (guint i = 0; i < pattern->samples->len; i++) {
        g_autoptr(Graph) graph = graph_new();
        pattern_instantiate(pattern, g_array_index(pattern->samples, Sample, i), t, graph);
        for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
            g_assert_false(type_is_relative(term->type));
            g_assert_false(term->op == OP_INPUT && term->flags & FLAG_SYMBOL);
        }
    }
}

static void read_for(const Target *target, const char *text, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Family) family = family_parse(FUZZ_PATH, text, size, target, &error);
    check_refusal(family != NULL, error, text, size);
    for (guint i = 0; family && i < family->patterns->len; i++)
        for (uint32_t k = 0; k < family->types.count; k++)
            if (pattern_exists_at(family->patterns->pdata[i], target, family->types.types[k]))
                check_instances(family->patterns->pdata[i], family->types.types[k]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_for(target_named("generic", NULL), (const char *)data, size);
    for (const Target *const *target = TARGETS; *target; target++)
        read_for(*target, (const char *)data, size);
    return 0;
}
