// Reads a `.target` file.
#include "target/target.h"

#include "ir/typecheck.h"

#include <string.h>

enum { MAX_COST = 16 };

static const DocumentFormat FORMAT = {
    "foldry-target", 1, (const char *const[]){"Instruction", "Intrinsic", "Registers", NULL}};

static const char *optional_text(Stanza stanza, const char *key, const char *fallback) {
    const Line *line = stanza_find(stanza, key);
    return line ? line->text : fallback;
}

static bool optional_cost(Stanza stanza, const char *key, uint32_t *cost, GError **error) {
    const Line *line = stanza_find(stanza, key);
    return !line || line_number_value(line, MAX_COST, cost, error);
}

static bool read_header(Target *target, GError **error) {
    static const char *const KEYS[] = {"Target",   "Triple", "Layout", "Cpu",
                                       "Features", "Issue",  NULL};
    const Stanza header = target->document->header;
    if (!stanza_check(header, KEYS, false, error))
        return false;
    const char **fields[] = {&target->name, &target->triple, &target->layout, &target->cpu,
                             &target->features};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const Line *line = stanza_require(header, KEYS[i], &target->document->start, error);
        if (!line)
            return false;
        *fields[i] = line->text;
    }
    target->has_packets = g_str_equal(optional_text(header, "Issue", ""), "packets");
    return true;
}

static bool read_class(Target *target, Stanza stanza, GError **error) {
    static const char *const KEYS[] = {"Registers", "Types", "Needs", "Zero", "Constant", NULL};
    RegisterClass *registers = &target->classes[target->class_count++];
    registers->name = stanza.lines->text;
    registers->features = optional_text(stanza, "Needs", "");
    const Line *types = stanza_require(stanza, "Types", stanza.lines, error);
    return types && stanza_check(stanza, KEYS, false, error) &&
           type_list_read(types, &registers->types, error) &&
           optional_cost(stanza, "Zero", &registers->zero_cost, error) &&
           optional_cost(stanza, "Constant", &registers->constant_cost, error);
}

// `Types:` names a whole register class, or lists some of the types of one.
static bool read_types(const Target *target, const Line *line, Record *record, GError **error) {
    for (uint32_t i = 0; i < target->class_count; i++) {
        if (g_str_equal(target->classes[i].name, line->text)) {
            record->registers = &target->classes[i];
            record->types = record->registers->types;
            return true;
        }
    }
    if (!type_list_read(line, &record->types, error))
        return false;
    record->registers = target_class_of(target, record->types.types[0]);
    for (uint32_t i = 0; i < record->types.count; i++)
        if (!record->registers || !type_list_has(&record->registers->types, record->types.types[i]))
            return line_fail(line, error, "these types are not of one register class");
    return true;
}

static bool read_bodies(const Target *target, Stanza stanza, Record *record, GError **error) {
    const Line *operands = stanza_require(stanza, "Operands", stanza.lines, error);
    g_autoptr(TermParser) parser = term_parser_new(record->graph, target->callees);
    if (!operands || !term_parser_declare(parser, operands, &record->signature, error))
        return false;
    term_parser_close_inputs(parser);
    record->meaning =
        term_parser_block(parser, stanza_body_after(stanza, operands), operands, error);
    record->spelling = record->meaning;
    if (record->meaning == NO_TERM)
        return false;
    for (TermId id = 0; id < record->graph->count; id++)
        if (record->graph->terms[id].op == OP_CALL)
            return line_fail(operands, error, "a meaning is made of core operations only");
    record->signature.result = graph_type(record->graph, record->meaning);

    const Line *spelling = stanza_find(stanza, "Spelling");
    if (!spelling)
        return true;
    term_parser_close_inputs(parser);
    record->spelling =
        term_parser_block(parser, stanza_body_after(stanza, spelling), spelling, error);
    return record->spelling != NO_TERM;
}

static bool check_types(const Target *target, const Line *where, const Record *record,
                        GError **error) {
    for (TermId id = 0; id < record->graph->count; id++) {
        const Term *term = &record->graph->terms[id];
        if (term->op == OP_CALL && target->records[(size_t)term->imm].registers)
            return line_fail(where, error, "a spelling may call intrinsics, but not instructions");
    }
    if (!type_equal(graph_type(record->graph, record->spelling), record->signature.result))
        return line_fail(where, error, "the spelling and the meaning differ in type");
    for (uint32_t i = 0; i < record->types.count; i++) {
        const char *problem = graph_type_error(record->graph, record->types.types[i]);
        if (problem)
            return line_fail(where, error, "%s", problem);
    }
    return true;
}

static bool read_instruction(const Target *target, Stanza stanza, Record *record, GError **error) {
    static const char *const KEYS[] = {"Instruction", "Syntax",   "Types", "Cost",
                                       "Operands",    "Spelling", NULL};
    record->syntax = optional_text(stanza, "Syntax", "");
    record->cost = 1;
    const Line *types = stanza_require(stanza, "Types", stanza.lines, error);
    if (!types || !stanza_check(stanza, KEYS, true, error) ||
        !read_types(target, types, record, error) ||
        !optional_cost(stanza, "Cost", &record->cost, error) ||
        !read_bodies(target, stanza, record, error))
        return false;
    // The search goes by cost, and would never end on a cycle of free instructions.
    const Signature *signature = &record->signature;
    if (record->cost == 0 &&
        (signature->arity != 1 || signature->operands[0].bits != 1 || signature->result.bits == 1))
        return line_fail(stanza.lines, error, "only an extension of a condition may cost nothing");
    return check_types(target, stanza.lines, record, error);
}

static bool read_record(Target *target, Signature *signatures, Stanza stanza, GError **error) {
    static const char *const INTRINSIC_KEYS[] = {"Intrinsic", "Operands", NULL};
    const char *name = stanza.lines->text;
    if (target_record_named(target, name))
        return line_fail(stanza.lines, error, "'%s' is described twice", name);
    Record *record = &target->records[target->callees.count];
    record->signature.name = name;
    record->graph = graph_new();
    const bool read = line_has_key(stanza.lines, "Instruction")
                          ? read_instruction(target, stanza, record, error)
                          : stanza_check(stanza, INTRINSIC_KEYS, true, error) &&
                                read_bodies(target, stanza, record, error);
    signatures[target->callees.count++] = record->signature;
    return read;
}

Target *target_parse(const char *path, const char *text, GError **error) {
    g_autoptr(Target) target = g_new0(Target, 1);
    target->document = document_parse(path, text, strlen(text), &FORMAT, error);
    if (!target->document || !read_header(target, error))
        return NULL;
    const size_t count = target->document->stanza_count;
    Signature *signatures = g_new0(Signature, count);
    target->callees.signatures = signatures;
    target->records = g_new0(Record, count);
    target->classes = g_new0(RegisterClass, count);
    for (size_t i = 0; i < count; i++) {
        const Stanza stanza = target->document->stanzas[i];
        if (line_has_key(stanza.lines, "Registers")
                ? !read_class(target, stanza, error)
                : !read_record(target, signatures, stanza, error))
            return NULL;
    }
    return g_steal_pointer(&target);
}

void target_free(Target *target) {
    for (uint32_t i = 0; i < target->callees.count; i++)
        graph_free(target->records[i].graph);
    g_clear_pointer(&target->document, document_free);
    g_free((gpointer)target->callees.signatures);
    g_free(target->records);
    g_free(target->classes);
    g_free(target);
}
