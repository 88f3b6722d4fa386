#include "target/target.h"

#include <stdlib.h>
#include <string.h>

const Record *target_record_named(const Target *target, const char *name) {
    for (uint32_t i = 0; i < target->callees.count; i++)
        if (g_str_equal(target->records[i].signature.name, name))
            return &target->records[i];
    return NULL;
}

const RegisterClass *target_class_of(const Target *target, Type type) {
    for (uint32_t i = 0; i < target->class_count; i++)
        if (type_list_has(&target->classes[i].types, type))
            return &target->classes[i];
    return NULL;
}

Op record_plain_op(const Record *record) {
    const Term *term = &record->graph->terms[record->meaning];
    bool is_plain = op_is_lanewise(term->op) && term->arity == record->signature.arity &&
                    !record->signature.immediates;
    for (uint8_t i = 0; i < term->arity; i++)
        is_plain &= term->operands[i] == i;
    return is_plain ? term->op : OP_NONE;
}

bool record_knows_only_its_lane(const Record *record) {
    g_autoptr(GArray) order = graph_order(record->graph, &record->meaning, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &record->graph->terms[id_at(order, i)];
        if (term->type.lanes != LANES_OF_T ||
            (op_has(term->op, TRAIT_CROSSES_LANES) && term->op != OP_LANE) ||
            (term->op == OP_LANE && term->type.bits != BITS_OF_T))
            return false;
    }
    return true;
}

bool record_rereads(const Record *record, uint32_t position) {
    const Graph *graph = record->graph;
    g_autoptr(GArray) order = graph_order(graph, &record->meaning, 1);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        if ((graph_count_uses(graph, order, id) > 1 && graph_reaches(graph, id, position)) ||
            (term->op == OP_LOOKUP && graph_reaches(graph, term->operands[0], position)))
            return true;
    }
    return false;
}

// ---- Features

// A name stands for those that extend it. One that ends in a version stands for the later ones.
static bool provides(const char *feature, const char *wanted) {
    const size_t stem = strcspn(wanted, G_CSET_DIGITS);
    if (wanted[stem] && g_ascii_isdigit(wanted[strlen(wanted) - 1]))
        return strncmp(feature, wanted, stem) == 0 &&
               strtol(feature + stem, NULL, 10) >= strtol(wanted + stem, NULL, 10);
    return g_str_has_prefix(feature, wanted);
}

// Turning a feature off also turns off those that extend its name, as `-hvx` does.
static bool has_feature(GStrv mentions, const char *wanted) {
    bool enabled = false;
    for (; *mentions; mentions++) {
        if (**mentions == '+' && provides(*mentions + 1, wanted))
            enabled = true;
        if (**mentions == '-' &&
            (g_str_has_prefix(wanted, *mentions + 1) || provides(wanted, *mentions + 1)))
            enabled = false;
    }
    return enabled;
}

static bool has_features(const char *features, const char *needs) {
    g_auto(GStrv) mentions = g_strsplit(features, ",", -1);
    g_auto(GStrv) wanted = g_strsplit(needs, " ", -1);
    for (GStrv feature = wanted; *feature; feature++)
        if (!has_feature(mentions, *feature))
            return false;
    return true;
}

bool class_is_enabled(const RegisterClass *registers, const char *features) {
    return has_features(features, registers->features);
}

bool record_is_enabled(const Target *target, const Record *record, Type type,
                       const char *features) {
    return record_exists_at(record, type) &&
           class_is_enabled(target_class_of(target, type), features) &&
           has_features(features, record->features[width_index(type)]);
}
