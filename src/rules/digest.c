#include "rules/digest.h"

#include <string.h>

// A digest of the source files that read and prove a rule, which the build makes.
extern const char PROVER_VERSION[];

// Seven bits to a byte, the lowest first. Most numbers are small, and hashing is most of the work.
static void add_number(GString *out, Bits number) {
    for (; number > 0x7F; number >>= 7)
        g_string_append_c(out, (char)(number | 0x80));
    g_string_append_c(out, (char)number);
}

static void add_text(GString *out, const char *text) {
    add_number(out, text ? strlen(text) + 1 : 0);
    g_string_append(out, text ? text : "");
}

static void add_type(GString *out, Type type) {
    add_number(out, type.kind);
    add_number(out, type.bits);
    add_number(out, type.lanes);
}

static void add_types(GString *out, const TypeList *types) {
    add_number(out, types->count);
    for (uint32_t i = 0; i < types->count; i++)
        add_type(out, types->types[i]);
}

// Not graph_key, which leaves out the positions of inputs, and the terms that no root reaches.
static void add_graph(GString *out, const Graph *graph) {
    add_number(out, graph->count);
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++) {
        add_number(out, term->op);
        add_number(out, term->flags);
        add_number(out, term->imm);
        add_type(out, term->type);
        add_number(out, term->arity);
        for (uint8_t i = 0; i < term->arity; i++)
            add_number(out, term->operands[i]);
    }
}

static void add_signature(GString *out, const Signature *signature) {
    add_text(out, signature->name);
    add_type(out, signature->result);
    add_number(out, signature->arity);
    for (uint8_t i = 0; i < signature->arity; i++)
        add_type(out, signature->operands[i]);
    add_number(out, signature->immediates);
    add_number(out, signature->commutes_at);
}

static void add_record(GString *out, const Record *record) {
    add_signature(out, &record->signature);
    add_types(out, &record->types);
    for (size_t i = 0; i < WIDTH_COUNT; i++)
        add_text(out, record->intrinsics[i]);
    add_text(out, record->access);
    add_number(out, record->overloads);
    add_number(out, record->has_words);
    add_number(out, record->repeats_scalar);
    add_number(out, record->splats_scalar);
    add_number(out, record->field_bits);
    add_number(out, record->halves);
    add_number(out, record->deals);
    add_number(out, record->is_lanewise);
    add_graph(out, record->graph);
    add_number(out, record->meaning);
    add_number(out, record->precondition);
    add_number(out, record->spelling);
}

static char *digest_of(const GString *bytes) {
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes->str, bytes->len);
}

// Every record, as a spelling calls on others, and so does the passing of a predicate.
char *target_digest(const Target *target) {
    g_autoptr(GString) bytes = g_string_new(PROVER_VERSION);
    add_text(bytes, target->name);
    add_number(bytes, target->class_count);
    for (uint32_t i = 0; i < target->class_count; i++) {
        add_text(bytes, target->classes[i].name);
        add_types(bytes, &target->classes[i].types);
        add_text(bytes, target->classes[i].suffix);
        add_text(bytes, target->classes[i].typecast);
    }
    for (size_t i = 0; i < target->callees.count; i++)
        add_record(bytes, &target->records[i]);
    return digest_of(bytes);
}

char *rule_digest(const Rule *rule, const char *of_target) {
    g_autoptr(GString) bytes = g_string_new(of_target);
    add_types(bytes, &rule->types);
    add_graph(bytes, rule->graph);
    add_number(bytes, rule->source);
    add_number(bytes, rule->replacement);
    add_number(bytes, rule->precondition);
    add_number(bytes, rule->is_by_cost);
    for (const Fact *fact = rule->facts.facts; fact < rule->facts.facts + rule->facts.count;
         fact++) {
        add_number(bytes, fact->value);
        add_number(bytes, fact->least);
        add_number(bytes, fact->most);
        add_number(bytes, fact->clear);
    }
    return digest_of(bytes);
}
