// Reads a `.target` file.
#include "target/target.h"

#include "ir/cell.h"
#include "ir/typecheck.h"

#include <string.h>

enum { MAX_COST = 16, MAX_NAME_LENGTH = 64, MAX_ADDED_RECORDS = 1000 };

static const DocumentFormat FORMAT = {"foldry-target", 2,
                                      (const char *const[]){"Instruction", "Registers", NULL}};

static const char *optional_text(Stanza stanza, const char *key, const char *fallback) {
    const Line *line = stanza_find(stanza, key);
    return line ? line->text : fallback;
}

static bool optional_cost(Stanza stanza, const char *key, uint32_t *cost, GError **error) {
    const Line *line = stanza_find(stanza, key);
    return !line || line_number_value(line, MAX_COST, cost, error);
}

static const char *const HEADER_KEYS[] = {"Target", "Triple", "Cpu", "Features", "Issue", NULL};

static bool read_header(Target *target, GError **error) {
    const Stanza header = target->document->header;
    if (!stanza_check(header, HEADER_KEYS, false, error))
        return false;
    const char **fields[] = {&target->name, &target->triple, &target->cpu, &target->features};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        const Line *line = stanza_require(header, HEADER_KEYS[i], &target->document->start, error);
        if (!line)
            return false;
        *fields[i] = line->text;
    }
    target->has_packets = g_str_equal(optional_text(header, "Issue", ""), "packets");
    return true;
}

// Features and intrinsics are kept by width of lane.
static bool check_class_types(const Line *line, const TypeList *list, GError **error) {
    for (const Type *type = list->types; type < list->types + list->count; type++)
        if (type->lanes == ANY_LANES || type->bits < 8 || type->bits & (type->bits - 1))
            return line_fail(line, error,
                             "a register has a stated number of lanes of 8, 16, 32 or 64 bits");
    return true;
}

// `shift 1`, or just `shift`.
static bool read_unit(const Line *line, const char *text, GStringChunk *strings, Unit *unit,
                      GError **error) {
    g_auto(GStrv) words = g_strsplit(text + strspn(text, " "), " ", 2);
    guint64 count = 1;
    if (!words[0] ||
        (words[1] && !g_ascii_string_to_unsigned(words[1], 10, 1, MAX_COST, &count, NULL)))
        return line_fail(line, error, "expected a unit and a number from 1 to %d", MAX_COST);
    *unit = (Unit){g_string_chunk_insert(strings, words[0]), (uint32_t)count};
    return true;
}

static bool read_units(const Target *target, const Line *line, RegisterClass *registers,
                       GError **error) {
    g_auto(GStrv) units = g_strsplit(line ? line->text : "any", ",", -1);
    if (g_strv_length(units) > MAX_UNITS || !units[0])
        return line_fail(line, error, "a class has 1 to %d kinds of unit", MAX_UNITS);
    for (uint32_t i = 0; units[i]; i++)
        if (!read_unit(line, units[i], target->document->strings, &registers->units[i], error))
            return false;
    return true;
}

static bool read_class(Target *target, Stanza stanza, GError **error) {
    static const char *const KEYS[] = {"Registers", "Types", "Needs", "Zero",   "Constant",
                                       "Suffix",    "Words", "Units", "Fields", NULL};
    RegisterClass *registers = &target->classes[target->class_count++];
    registers->name = stanza.lines->text;
    registers->features = optional_text(stanza, "Needs", "");
    registers->suffix = optional_text(stanza, "Suffix", "");
    registers->typecast = optional_text(stanza, "Words", NULL);
    const Line *types = stanza_require(stanza, "Types", stanza.lines, error);
    return types && stanza_check(stanza, KEYS, false, error) &&
           type_list_read(types, &registers->types, error) &&
           check_class_types(types, &registers->types, error) &&
           read_units(target, stanza_find(stanza, "Units"), registers, error) &&
           optional_cost(stanza, "Fields", &registers->most_fields, error) &&
           optional_cost(stanza, "Zero", &registers->zero_cost, error) &&
           optional_cost(stanza, "Constant", &registers->constant_cost, error);
}

// `Types:` lists some types, or names a class and perhaps some widths of lane.
static bool read_types(const Target *target, const Line *line, Record *record, GError **error) {
    g_auto(GStrv) words = g_strsplit(line->text, " ", -1);
    for (uint32_t i = 0; words[0] && i < target->class_count; i++) {
        const RegisterClass *registers = &target->classes[i];
        for (uint32_t k = 0; g_str_equal(registers->name, words[0]) && k < registers->types.count;
             k++) {
            g_autofree char *lane = g_strdup_printf("i%u", registers->types.types[k].bits);
            if (!words[1] || g_strv_contains((const char *const *)words, lane))
                type_list_add(&record->types, registers->types.types[k]);
        }
    }
    if (record->types.count == 0 && !type_list_read(line, &record->types, error))
        return false;
    for (uint32_t i = 0; i < record->types.count; i++)
        if (!target_class_of(target, record->types.types[i]))
            return line_fail(line, error, "one of these types has no class of registers");
    return true;
}

static bool read_throughput(const Target *target, const Line *line, Record *record,
                            GError **error) {
    const Unit *units = target_class_of(target, record->types.types[0])->units;
    Unit unit = {units[0].name, record->cost};
    if (line && !read_unit(line, line->text, target->document->strings, &unit, error))
        return false;
    while (record->unit < MAX_UNITS && g_strcmp0(units[record->unit].name, unit.name) != 0)
        record->unit++;
    record->turns = (uint8_t)unit.count;
    return record->unit < MAX_UNITS ||
           line_fail(line, error, "these registers have no unit named '%s'", unit.name);
}

static void read_features(Stanza stanza, Record *record) {
    for (uint32_t i = 0; i < WIDTH_COUNT; i++) {
        g_autofree char *key = g_strdup_printf("Needs i%u", 8U << i);
        record->features[i] = optional_text(stanza, key, optional_text(stanza, "Needs", ""));
    }
}

// In `vgt{b,h,w}` there is a choice for each width of lane. Each `.*` is an overloaded type.
static bool read_intrinsic(const Target *target, Stanza stanza, Record *record, GError **error) {
    const Line *line = stanza_find(stanza, "Intrinsic");
    if (!line)
        return true;
    g_autoptr(GString) text = g_string_new(line->text);
    record->overloads = (uint8_t)g_string_replace(text, ".*", "", 0);
    record->has_words = target_class_of(target, record->types.types[0])->typecast != NULL;
    record->repeats_scalar = g_str_equal(optional_text(stanza, "Scalar", ""), "word");
    g_auto(GStrv) parts = g_strsplit_set(text->str, "{,}", -1);
    const guint last = g_strv_length(parts) - 1;
    guint choice = 0;
    for (uint32_t width = 0; width < WIDTH_COUNT; width++) {
        bool exists = false;
        for (uint32_t i = 0; i < record->types.count; i++)
            exists |= width_index(record->types.types[i]) == width;
        choice += exists;
        if (!exists || (last > 0 && choice >= last))
            continue;
        g_autofree char *name = last > 0 ? g_strconcat(parts[0], parts[choice], parts[last], NULL)
                                         : g_strdup(text->str);
        record->intrinsics[width] = g_string_chunk_insert(target->document->strings, name);
    }
    return last == 0 || choice + 1 == last ||
           line_fail(line, error, "expected a choice for each of %u widths", choice);
}

// Two operands commute if they meet only in one operation that does.
static uint8_t find_commuting(const Record *record) {
    const Graph *graph = record->graph;
    g_autoptr(GArray) order = graph_order(graph, &record->meaning, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        const TermId second = term->operands[1];
        if (OPS[term->op].swapped == term->op && second < record->signature.arity &&
            second == term->operands[0] + 1 && !record->signature.immediates &&
            !record_rereads(record, second) && !record_rereads(record, second - 1))
            return (uint8_t)second;
    }
    return 0;
}

static bool read_meaning(TermParser *parser, Stanza stanza, Record *record, GError **error) {
    const Line *operands = stanza_require(stanza, "Operands", stanza.lines, error);
    if (!operands || !term_parser_declare(parser, operands, &record->signature, error))
        return false;
    term_parser_close_inputs(parser);
    const Line *condition = stanza_find(stanza, "Pre");
    record->precondition = condition ? term_parser_condition(parser, condition, error) : NO_TERM;
    if (condition && record->precondition == NO_TERM)
        return false;
    record->meaning =
        term_parser_block(parser, stanza_body_after(stanza, operands), operands, error);
    if (record->meaning == NO_TERM)
        return false;
    record->signature.result = graph_type(record->graph, record->meaning);
    record->signature.commutes_at = find_commuting(record);
    record->is_lanewise =
        !graph_has_trait(record->graph, record->meaning, TRAIT_CROSSES_LANES | TRAIT_ON_MEMORY);
    for (TermId id = 0; id < record->graph->count; id++)
        record->is_lanewise &= graph_type(record->graph, id).lanes == LANES_OF_T;
    return !graph_has_op(record->graph, record->meaning, OP_CALL) ||
           line_fail(operands, error, "a meaning is made of core operations only");
}

static const char *definition_of(const Target *target, Stanza stanza) {
    const Line *operands = stanza_find(stanza, "Operands");
    const Line *condition = stanza_find(stanza, "Pre");
    const Stanza body = stanza_body_after(stanza, operands);
    g_autoptr(GString) text = g_string_new(NULL);
    if (condition)
        g_string_append_printf(text, "Pre: %s\n", condition->text);
    g_string_append_printf(text, "Operands: %s", operands->text);
    for (size_t i = 0; i < body.count; i++)
        g_string_append_printf(text, "\n  %s", body.lines[i].text);
    return g_string_chunk_insert(target->document->strings, text->str);
}

// A line that follows any other key would be passed over.
static bool check_bodies(Stanza stanza, GError **error) {
    for (const Line *line = stanza.lines + 1; line < stanza.lines + stanza.count; line++)
        if (!line->key && line[-1].key && !line_has_key(line - 1, "Operands") &&
            !(line_has_key(line - 1, "Spelling") && !*line[-1].text))
            return line_fail(
                line, error,
                "expected 'Key: value'; terms follow 'Operands:' or a bare 'Spelling:'");
    return true;
}

static bool read_spelling(TermParser *parser, Stanza stanza, Record *record, GError **error) {
    const Line *line = stanza_find(stanza, "Spelling");
    record->spelling = line ? NO_TERM : record->meaning;
    if (!line)
        return true;
    if (g_str_equal(line->text, "intrinsic"))
        return stanza_require(stanza, "Intrinsic", line, error) != NULL;
    if (*line->text)
        return line_fail(line, error, "'Spelling:' takes 'intrinsic', or lines below it");
    term_parser_close_inputs(parser);
    record->spelling = term_parser_block(parser, stanza_body_after(stanza, line), line, error);
    return record->spelling != NO_TERM &&
           (type_equal(graph_type(record->graph, record->spelling), record->signature.result) ||
            line_fail(line, error, "the spelling and the meaning differ in type"));
}

static const char *record_problem(const Target *target, const Record *record) {
    // The search goes by cost, and would never end on a cycle of free instructions.
    const Signature *signature = &record->signature;
    if (record->cost == 0 &&
        (signature->arity != 1 || signature->operands[0].bits != 1 || signature->result.bits == 1))
        return "only an extension of a condition may cost nothing";
    if ((record->access != NULL) != cell_is_state(record->graph, record->meaning))
        return "a record has 'Store:' just if its meaning is a store";
    for (uint32_t i = 0; i < record->types.count; i++) {
        const Type t = record->types.types[i];
        if (graph_type_error(record->graph, t))
            return graph_type_error(record->graph, t);
        if (record->spelling == NO_TERM && signature->result.bits == 1 && t.bits > 8)
            return "the predicate that an intrinsic gives is a condition only on bytes";
        for (TermId id = 0; id < record->graph->count; id++)
            if (record->graph->terms[id].op == OP_CALL &&
                !record_exists_at(target_callee(target, &record->graph->terms[id]), t))
                return "the spelling calls an instruction that lacks one of these types";
    }
    return NULL;
}

static bool read_instruction(const Target *target, Stanza stanza, Record *record, GError **error) {
    static const char *const KEYS[] = {
        "Instruction", "Syntax",    "Types",     "Needs", "Needs i8", "Needs i16",
        "Needs i32",   "Needs i64", "Intrinsic", "Store", "Scalar",   "Cost",
        "Operands",    "Spelling",  "Sets",      "Unit",  "Pre",      NULL};
    record->syntax = optional_text(stanza, "Syntax", "");
    record->access = optional_text(stanza, "Store", NULL);
    record->sticky_flag = optional_text(stanza, "Sets", NULL);
    record->cost = 1;
    read_features(stanza, record);
    g_autoptr(TermParser) parser = term_parser_new(record->graph, target->callees);
    const Line *types = stanza_require(stanza, "Types", stanza.lines, error);
    if (!types || !stanza_check(stanza, KEYS, true, error) || !check_bodies(stanza, error) ||
        !read_types(target, types, record, error) ||
        !optional_cost(stanza, "Cost", &record->cost, error) ||
        !read_throughput(target, stanza_find(stanza, "Unit"), record, error) ||
        !read_intrinsic(target, stanza, record, error) ||
        !read_meaning(parser, stanza, record, error) ||
        !read_spelling(parser, stanza, record, error))
        return false;
    record->definition = definition_of(target, stanza);
    const char *problem = record_problem(target, record);
    return !problem || line_fail(stanza.lines, error, "%s", problem);
}

// Whether a rule that writes the name would call the record.
static bool is_callable(const char *name) {
    return strlen(name) <= MAX_NAME_LENGTH && op_named(name) == OP_NONE &&
           g_regex_match_simple("^(?!i\\d|(true|false|icmp|fcmp|scalar)$)[a-z][a-zA-Z0-9._]*$",
                                name, 0, 0);
}

static bool read_record(Target *target, Signature *signatures, Stanza stanza, GError **error) {
    const char *name = stanza.lines->text;
    if (!is_callable(name))
        return line_fail(stanza.lines, error,
                         "expected a name such as 'neon.eor3', of at most %d characters, that is "
                         "no operation's",
                         MAX_NAME_LENGTH);
    if (target_record_named(target, name))
        return line_fail(stanza.lines, error, "'%s' is described twice", name);
    Record *record = &target->records[target->callees.count];
    record->signature.name = name;
    record->graph = graph_new();
    const bool read = read_instruction(target, stanza, record, error);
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

// ---- A user's records

// The header of the target's own file may be kept.
static const Target *read_base(const Target *const *bases, const Document *document,
                               GError **error) {
    const Line *name = stanza_require(document->header, "Target", &document->start, error);
    if (!name || !stanza_check(document->header, HEADER_KEYS, false, error))
        return NULL;
    while (*bases && !g_str_equal((*bases)->name, name->text))
        bases++;
    const Target *base = *bases;
    if (!base) {
        line_fail(name, error, "'%s' is no machine that Foldry describes", name->text);
        return NULL;
    }
    const char *const own[] = {base->name, base->triple, base->cpu, base->features,
                               base->has_packets ? "packets" : ""};
    for (size_t i = 0; HEADER_KEYS[i]; i++) {
        const Line *line = stanza_find(document->header, HEADER_KEYS[i]);
        if (line && !g_str_equal(line->text, own[i])) {
            line_fail(line, error, "a file of instructions cannot change '%s:'", line->key);
            return NULL;
        }
    }
    return base;
}

static bool read_addition(Target *target, Signature *signatures, Stanza stanza, GError **error) {
    if (line_has_key(stanza.lines, "Registers"))
        return line_fail(stanza.lines, error, "a file of instructions cannot add registers");
    if (!read_record(target, signatures, stanza, error))
        return false;
    const Record *record = &target->records[target->callees.count - 1];
    bool touches_memory = false;
    for (TermId id = 0; id < record->graph->count; id++)
        touches_memory |= op_has(record->graph->terms[id].op, TRAIT_ON_MEMORY) ||
                          record->graph->terms[id].flags & FLAG_MEMORY;
    return !touches_memory ||
           line_fail(stanza.lines, error, "a file of instructions cannot add loads or stores");
}

Target *target_parse_additions(const Target *const *bases, const char *path, const GString *text,
                               GError **error) {
    g_autoptr(Document) document = document_parse(path, text->str, text->len, &FORMAT, error);
    const Target *base = document ? read_base(bases, document, error) : NULL;
    if (!base)
        return NULL;
    const size_t count = document->stanza_count;
    if (count == 0 || count > MAX_ADDED_RECORDS) {
        line_fail(&document->start, error, "expected 1 to %d records, each after 'Instruction:'",
                  MAX_ADDED_RECORDS);
        return NULL;
    }
    const uint32_t inherited = base->callees.count;
    g_autoptr(Target) target = g_memdup2(base, sizeof *base);
    Signature *signatures = g_new0(Signature, inherited + count);
    target->callees.signatures =
        memcpy(signatures, base->callees.signatures, inherited * sizeof(Signature));
    target->records =
        memcpy(g_new0(Record, inherited + count), base->records, inherited * sizeof(Record));
    target->document = g_steal_pointer(&document);
    target->base = base;
    for (size_t i = 0; i < count; i++)
        if (!read_addition(target, signatures, target->document->stanzas[i], error))
            return NULL;
    return g_steal_pointer(&target);
}

void target_free(Target *target) {
    for (uint32_t i = target_inherited_count(target); i < target->callees.count; i++)
        graph_free(target->records[i].graph);
    g_clear_pointer(&target->document, document_free);
    g_free((gpointer)target->callees.signatures);
    g_free(target->records);
    g_free(target->base ? NULL : target->classes);
    g_free(target);
}
