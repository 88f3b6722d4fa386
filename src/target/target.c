#include "target/target.h"

#include "ir/copy.h"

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

const RegisterClass *target_vector_class(const Target *target, TypeKind kind,
                                         const char *features) {
    for (const RegisterClass *registers = target->classes;
         registers < target->classes + target->class_count; registers++)
        if (registers->types.types[0].lanes && registers->types.types[0].kind == kind &&
            (!features || class_is_enabled(registers, features)))
            return registers;
    return NULL;
}

uint32_t class_register_bits(const RegisterClass *registers) {
    uint32_t most = 0;
    for (uint32_t i = 0; i < registers->types.count; i++)
        most =
            MAX(most, type_lane_count(registers->types.types[i]) * registers->types.types[i].bits);
    return most;
}

bool record_deals_at(const Record *record, uint32_t position) {
    const Signature *signature = &record->signature;
    const Type type =
        position < signature->arity ? signature->operands[position] : signature->result;
    const Type t = record->types.types[0];
    return record->deals && type.lanes == LANES_OF_T && !record_takes_scalar(record, position) &&
           type_instantiate(type, t).bits > t.bits;
}

bool record_constrains(const Record *record, uint32_t position) {
    return record->precondition != NO_TERM &&
           graph_reaches(record->graph, record->precondition, position);
}

bool record_is_just(const Record *record, Op op) {
    const Term *term = &record->graph->terms[record->meaning];
    bool is = term->op == op || term->op == OPS[op].swapped;
    for (uint8_t i = 0; i < term->arity; i++)
        is &= term->operands[i] < record->signature.arity;
    return is && (op == OP_SELECT || record->signature.operands[0].bits != 1);
}

bool target_deals(const Target *target, Type t) {
    for (const Record *record = target->records; record < target->records + target->callees.count;
         record++)
        if (record->deals && record_is_scalable(record) == type_is_scalable(t))
            return true;
    return false;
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

bool record_fits_any_length(const Record *record) {
    g_autoptr(GArray) order = graph_order(record->graph, &record->meaning, 1);
    bool fits =
        record->is_lanewise || graph_has_trait(record->graph, record->meaning, TRAIT_CROSSES_LANES);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &record->graph->terms[id_at(order, i)];
        fits &= type_lanes_per_t(term->type) &&
                (op_works_on_pairs(term->op) || !op_has(term->op, TRAIT_CROSSES_LANES));
    }
    return fits;
}

bool record_takes_splat(const Record *record) {
    return !strchr(record->syntax, '#') && !strchr(record->selects, '#') &&
           record->precondition == NO_TERM &&
           (record->spelling == NO_TERM || record->spelling == record->meaning ||
            record->passes_scalars);
}

bool graph_shifts_too_far(const Graph *graph, TermId root) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        const Term *amount = &graph->terms[term->operands[1]];
        if (op_has(term->op, TRAIT_SHIFTS) && amount->op == OP_CONST &&
            amount->imm >= term->type.bits)
            return true;
    }
    return false;
}

bool record_accepts(const Record *record, Type t, const Bits *values) {
    g_autoptr(Graph) graph = graph_new();
    const uint8_t arity = record->signature.arity;
    TermId operands[MAX_OPERANDS];
    for (uint8_t i = 0; i < arity; i++) {
        const Type type = type_instantiate(record->signature.operands[i], t);
        if (record_takes_scalar(record, i) && values[i] > bits_mask(type.bits))
            return false;
        operands[i] = record_takes_scalar(record, i) ? graph_const(graph, type, values[i])
                                                     : graph_input(graph, type, i, 0);
    }
    return (record->precondition == NO_TERM ||
            graph_is_const(
                graph, graph_inline(graph, record->graph, record->precondition, t, operands, arity),
                1)) &&
           !graph_shifts_too_far(
               graph, graph_inline(graph, record->graph, record->meaning, t, operands, arity));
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

static bool has_feature(const char *enabled, const char *name, size_t length) {
    for (const char *at = strchr(enabled, '+'); at; at = strchr(at + 1, '+'))
        if (strncmp(at + 1, name, length) == 0 && (at[1 + length] == ',' || !at[1 + length]))
            return true;
    return false;
}

bool features_have(const char *enabled, const char *names) {
    for (names += strspn(names, " "); *names; names += strspn(names, " ")) {
        const size_t length = strcspn(names, " ");
        if (!has_feature(enabled, names, length))
            return false;
        names += length;
    }
    return true;
}

bool class_is_enabled(const RegisterClass *registers, const char *features) {
    return features_have(features, registers->features);
}

bool record_is_enabled(const Target *target, const Record *record, Type type,
                       const char *features) {
    return record_exists_at(record, type) &&
           class_is_enabled(target_class_of(target, type), features) &&
           features_have(features, record->features[width_index(type)]) &&
           !(record->sticky_flag && features_have(features, FEATURE_KEEPS_FLAGS));
}
