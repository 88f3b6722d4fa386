// Reads a `.target` file.
#include "target/record.h"

#include <string.h>

enum { MAX_NAME_LENGTH = 64, MAX_ADDED_RECORDS = 1000 };

static const DocumentFormat FORMAT = {"foldry-target", 5,
                                      (const char *const[]){"Instruction", "Registers", NULL}};

static const char *const HEADER_KEYS[] = {"Target", "Triple", "Cpu", "Features",
                                          "Issue",  "Models", NULL};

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
    target->models = optional_text(header, "Models", "");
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

static bool read_units(const Target *target, const Line *line, RegisterClass *registers,
                       GError **error) {
    g_auto(GStrv) units = g_strsplit(line ? line->text : "any", ",", -1);
    if (g_strv_length(units) > MAX_UNITS || !units[0])
        return line_fail(line, error, "a class has 1 to %d kinds of unit", MAX_UNITS);
    for (uint32_t i = 0; units[i]; i++)
        if (!unit_read(line, units[i], target->document->strings, &registers->units[i], error))
            return false;
    return true;
}

static bool read_notation(const Target *target, Stanza stanza, Notation *notation, GError **error) {
    notation->vector = optional_text(stanza, "Vector", NULL);
    notation->single = optional_text(stanza, "Single", NULL);
    notation->pair = optional_text(stanza, "Pair", NULL);
    notation->condition = optional_text(stanza, "Condition", NULL);
    const Line *line = stanza_find(stanza, "Letters");
    g_auto(GStrv) letters = g_strsplit(line ? line->text : "- - - -", " ", -1);
    if (g_strv_length(letters) != WIDTH_COUNT)
        return line_fail(line, error, "expected a letter or '-' for each of %d widths",
                         WIDTH_COUNT);
    for (uint32_t i = 0; i < WIDTH_COUNT; i++)
        if (!g_str_equal(letters[i], "-"))
            notation->letters[i] = g_string_chunk_insert(target->document->strings, letters[i]);
    return true;
}

static bool read_class(Target *target, Stanza stanza, GError **error) {
    static const char *const KEYS[] = {
        "Registers", "Types",   "Needs",  "Zero",   "Constant", "Suffix",    "Words",   "Units",
        "Fields",    "Letters", "Vector", "Single", "Pair",     "Condition", "Implies", NULL};
    RegisterClass *registers = &target->classes[target->class_count++];
    registers->name = stanza.lines->text;
    registers->features = optional_text(stanza, "Needs", "");
    registers->implied = optional_text(stanza, "Implies", "");
    registers->suffix = optional_text(stanza, "Suffix", "");
    registers->typecast = optional_text(stanza, "Words", NULL);
    const Line *types = stanza_require(stanza, "Types", stanza.lines, error);
    return types && stanza_check(stanza, KEYS, false, error) &&
           type_list_read(types, &registers->types, error) &&
           check_class_types(types, &registers->types, error) &&
           read_units(target, stanza_find(stanza, "Units"), registers, error) &&
           read_notation(target, stanza, &registers->notation, error) &&
           optional_cost(stanza, "Fields", &registers->most_fields, error) &&
           optional_cost(stanza, "Zero", &registers->zero_cost, error) &&
           optional_cost(stanza, "Constant", &registers->constant_cost, error);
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
    const bool read = record_read(target, stanza, record, error);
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
    const char *const own[] = {
        base->name,  base->triple, base->cpu, base->features, base->has_packets ? "packets" : "",
        base->models};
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
