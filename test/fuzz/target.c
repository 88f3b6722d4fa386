// At each of its types, a record that is accepted has a class of registers, a meaning in core
// operations and a spelling, both of the type that its signature gives.
#include "fuzz.h"

#include "target/target.h"

static void check_expansion(const Target *target, const Record *record, Expansion expansion,
                            TermId root, Type t) {
    g_autoptr(Graph) graph = graph_new();
    target_expand(target, expansion, record->graph, graph, t, &root, 1);
    g_assert_true(
        type_equal(graph_type(graph, root), type_instantiate(record->signature.result, t)));
    g_assert_true(expansion == EXPAND_SPELLING || !graph_has_op(graph, root, OP_CALL));
}

static void check_record(const Target *target, const Record *record) {
    g_assert_true(target_record_named(target, record->signature.name) == record);
    for (uint32_t i = 0; i < record->types.count; i++) {
        const Type t = record->types.types[i];
        g_assert_nonnull(target_class_of(target, t));
        g_assert_cmpuint(width_index(t), <, WIDTH_COUNT);
        check_expansion(target, record, EXPAND_MEANING, record->meaning, t);
        if (record->spelling != NO_TERM)
            check_expansion(target, record, EXPAND_SPELLING, record->spelling, t);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Target) target = target_parse(FUZZ_PATH, text, &error);
    check_refusal(target != NULL, error, text, size);
    for (uint32_t i = 0; target && i < target->callees.count; i++)
        check_record(target, &target->records[i]);
    return 0;
}
