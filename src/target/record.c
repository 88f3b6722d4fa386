#include "target/record.h"

#include "ir/cell.h"
#include "ir/copy.h"
#include "ir/typecheck.h"
#include "target/syntax.h"

#include <string.h>

enum { MAX_COST = 16, MAX_MEANING_TERMS = 4096, EXACT_SYNTAX_VERSION = 3 };

const char *optional_text(Stanza stanza, const char *key, const char *fallback) {
    const Line *line = stanza_find(stanza, key);
    return line ? line->text : fallback;
}

bool optional_cost(Stanza stanza, const char *key, uint32_t *cost, GError **error) {
    const Line *line = stanza_find(stanza, key);
    return !line || line_number_value(line, MAX_COST, cost, error);
}

bool unit_read(const Line *line, const char *text, GStringChunk *strings, Unit *unit,
               GError **error) {
    g_auto(GStrv) words = g_strsplit(text + strspn(text, " "), " ", 2);
    guint64 count = 1;
    if (!words[0] ||
        (words[1] && !g_ascii_string_to_unsigned(words[1], 10, 1, MAX_COST, &count, NULL)))
        return line_fail(line, error, "expected a unit and a number from 1 to %d", MAX_COST);
    *unit = (Unit){g_string_chunk_insert(strings, words[0]), (uint32_t)count};
    return true;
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
    if (line && !unit_read(line, line->text, target->document->strings, &unit, error))
        return false;
    while (record->unit < MAX_UNITS && g_strcmp0(units[record->unit].name, unit.name) != 0)
        record->unit++;
    record->turns = (uint8_t)unit.count;
    return record->unit < MAX_UNITS ||
           line_fail(line, error, "these registers have no unit named '%s'", unit.name);
}

// `Needs i16:` takes the place of `Needs:` at that width.
static void read_by_width(Stanza stanza, const char *key, const char *texts[WIDTH_COUNT]) {
    for (uint32_t i = 0; i < WIDTH_COUNT; i++) {
        g_autofree char *narrowed = g_strdup_printf("%s i%u", key, 8U << i);
        texts[i] = optional_text(stanza, narrowed, optional_text(stanza, key, ""));
    }
}

static bool read_scalar_kind(const Line *line, Record *record, GError **error) {
    const char *text = line ? line->text : "";
    record->field_bits = g_str_equal(text, "bytes") ? 8 : g_str_equal(text, "halfwords") ? 16 : 0;
    record->repeats_scalar = record->field_bits || g_str_equal(text, "word");
    record->splats_scalar = g_str_equal(text, "splat");
    return !line || record->repeats_scalar || record->splats_scalar ||
           line_fail(line, error, "'Scalar:' takes 'word', 'bytes', 'halfwords' or 'splat'");
}

// In a class with words, a W is dealt unless the record says otherwise.
static bool read_order(const Target *target, const Line *line, Record *record, GError **error) {
    record->deals = !line && target_class_of(target, record->types.types[0])->typecast;
    bool has_wide = false;
    for (uint32_t i = 0; i <= record->signature.arity; i++)
        has_wide |= record_deals_at(record, i);
    record->deals = has_wide;
    return !line || g_str_equal(line->text, "natural") ||
           line_fail(line, error, "'Order:' takes 'natural'");
}

// The name of an operand stands for its type, as the one that is overloaded.
static void read_overloads(GString *name, Record *record) {
    record->overloads = (uint8_t)g_string_replace(name, ".*", "", 0);
    for (uint8_t i = 0; i < record->signature.arity && record->overloads == 0; i++) {
        g_autofree char *suffix = g_strconcat(".", record->operand_names[i], NULL);
        if (!g_str_has_suffix(name->str, suffix))
            continue;
        g_string_truncate(name, name->len - strlen(suffix));
        record->overloads = 1;
        record->first_overload = i + 1;
    }
}

// In `vgt{b,h,w}` there is a choice for each width of lane. Each `.*` is an overloaded type.
static bool read_intrinsic(const Target *target, Stanza stanza, Record *record, GError **error) {
    const Line *line = stanza_find(stanza, "Intrinsic");
    if (!line)
        return true;
    g_autoptr(GString) text = g_string_new(line->text);
    read_overloads(text, record);
    record->has_words = target_class_of(target, record->types.types[0])->typecast != NULL;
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

static void inherit_needs(const Target *target, Record *record, const Record *callee) {
    record->sticky_flag = record->sticky_flag ? record->sticky_flag : callee->sticky_flag;
    for (uint32_t i = 0; i < WIDTH_COUNT; i++) {
        const char *own = record->features[i];
        g_autofree char *both = g_strconcat(own, " ", callee->features[i], NULL);
        if (!g_str_equal(own, callee->features[i]))
            record->features[i] =
                g_string_chunk_insert(target->document->strings, g_strstrip(both));
    }
}

static bool inherit_precondition(const Target *target, Record *record, Term call) {
    const Record *callee = target_callee(target, &call);
    for (uint8_t i = 0; i < call.arity; i++)
        if (record_takes_scalar(callee, i) &&
            !graph_is_compile_time(record->graph, call.operands[i]))
            return false;
    if (callee->precondition == NO_TERM)
        return true;
    const TermId asked = graph_inline(record->graph, callee->graph, callee->precondition, TYPE_T,
                                      call.operands, call.arity);
    record->precondition = record->precondition == NO_TERM || record->precondition == asked
                               ? asked
                               : graph_binary(record->graph, OP_AND, record->precondition, asked);
    return true;
}

// A scalable instruction may mean what one on fixed vectors does. It takes nothing else from that.
static bool borrows(const Record *record, const Record *callee) {
    return record_is_scalable(record) && !record_is_scalable(callee);
}

static bool borrows_any(const Target *target, const Record *record, TermId root) {
    g_autoptr(GArray) order = graph_order(record->graph, &root, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &record->graph->terms[id_at(order, i)];
        if (term->op == OP_CALL && borrows(record, target_callee(target, term)))
            return true;
    }
    return false;
}

// What an instruction that it calls needs, sets and asks of its immediates holds for it too.
static bool read_calls(const Target *target, Record *record, TermId root, const Line *line,
                       GError **error) {
    g_autoptr(GArray) order = graph_order(record->graph, &root, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term term = graph_term(record->graph, id_at(order, i));
        if (term.op != OP_CALL)
            continue;
        const Record *callee = target_callee(target, &term);
        for (uint32_t k = 0; k < record->types.count && !borrows(record, callee); k++)
            if (!record_exists_at(callee, record->types.types[k]))
                return line_fail(line, error, "%s lacks one of these types",
                                 callee->signature.name);
        if (!borrows(record, callee))
            inherit_needs(target, record, callee);
        if (!inherit_precondition(target, record, term))
            return line_fail(line, error, "a scalar operand of %s is no constant",
                             callee->signature.name);
    }
    return true;
}

// As it is written, the meaning is the spelling too.
static bool read_meaning(const Target *target, TermParser *parser, Stanza stanza, Record *record,
                         GError **error) {
    Graph *graph = record->graph;
    const Line *operands = stanza_require(stanza, "Operands", stanza.lines, error);
    if (!operands || !term_parser_declare(parser, operands, &record->signature, error))
        return false;
    for (uint8_t i = 0; i < record->signature.arity; i++)
        record->operand_names[i] = graph_name(graph, i);
    term_parser_close_inputs(parser);
    const Line *condition = stanza_find(stanza, "Pre");
    record->precondition = condition ? term_parser_condition(parser, condition, error) : NO_TERM;
    if (condition && record->precondition == NO_TERM)
        return false;
    record->meaning = record->spelling =
        term_parser_block(parser, stanza_body_after(stanza, operands), operands, error);
    if (record->meaning == NO_TERM || !read_calls(target, record, record->meaning, operands, error))
        return false;
    if (graph_has_op(graph, record->meaning, OP_CALL))
        target_expand(target, EXPAND_MEANING, graph, graph, TYPE_T, &record->meaning, 1);
    if (borrows_any(target, record, record->spelling))
        record->spelling = record->meaning;
    if (graph->count > MAX_MEANING_TERMS)
        return line_fail(operands, error, "written out, the meaning has more than %d terms",
                         MAX_MEANING_TERMS);
    record->signature.result = graph_type(graph, record->meaning);
    record->signature.commutes_at = find_commuting(record);
    record->is_lanewise =
        !graph_has_trait(graph, record->meaning, TRAIT_CROSSES_LANES | TRAIT_ON_MEMORY);
    for (TermId id = 0; id < graph->count; id++)
        record->is_lanewise &= graph_type(graph, id).lanes == LANES_OF_T;
    return true;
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

static bool passes_scalars(const Target *target, const Record *record) {
    g_autoptr(GArray) order = graph_order(record->graph, &record->spelling, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *user = &record->graph->terms[id_at(order, i)];
        for (uint8_t k = 0; k < user->arity; k++)
            if (user->operands[k] < record->signature.arity &&
                record_takes_scalar(record, user->operands[k]) &&
                (user->op != OP_CALL || !record_takes_splat(target_callee(target, user))))
                return false;
    }
    return true;
}

static bool read_spelling(const Target *target, TermParser *parser, Stanza stanza, Record *record,
                          GError **error) {
    const Line *line = stanza_find(stanza, "Spelling");
    if (!line)
        return true;
    record->spelling = NO_TERM;
    if (g_str_equal(line->text, "intrinsic"))
        return stanza_require(stanza, "Intrinsic", line, error) != NULL;
    if (*line->text)
        return line_fail(line, error, "'Spelling:' takes 'intrinsic', or lines below it");
    term_parser_close_inputs(parser);
    record->spelling = term_parser_block(parser, stanza_body_after(stanza, line), line, error);
    return record->spelling != NO_TERM &&
           read_calls(target, record, record->spelling, line, error) &&
           (!borrows_any(target, record, record->spelling) ||
            line_fail(line, error, "a spelling calls only records of its own kind of vector")) &&
           (type_equal(graph_type(record->graph, record->spelling), record->signature.result) ||
            line_fail(line, error, "the spelling and the meaning differ in type"));
}

// Whether it takes the whole's operands, one width up. The top of a narrow result takes its bottom
// first.
static bool is_part_of(const Record *part, const Record *whole, bool is_top) {
    const Signature *own = &part->signature;
    const Signature *given = &whole->signature;
    const uint8_t skipped = is_top && given->result.bits != BITS_OF_W;
    bool is =
        own->arity == given->arity + skipped && own->immediates >> skipped == given->immediates;
    for (uint8_t i = 0; is && i <= given->arity; i++) {
        const Type type = i < given->arity ? given->operands[i] : given->result;
        const bool is_narrow = type.bits == BITS_OF_T && !record_takes_scalar(whole, i);
        is = type.lanes == LANES_OF_T && (type.bits == BITS_OF_T || type.bits == BITS_OF_W) &&
             type_equal(i < given->arity ? own->operands[i + skipped] : own->result,
                        is_narrow ? type_vector(LANES_OF_2T, BITS_OF_H) : TYPE_T);
    }
    for (const Type *t = whole->types.types; is && t < whole->types.types + whole->types.count; t++)
        is = record_exists_at(part, type_of_pairs(*t));
    return is;
}

static bool read_parts(const Target *target, const Line *line, Record *record, GError **error) {
    g_auto(GStrv) names = g_strsplit(line ? line->text : "", " ", -1);
    if (line && g_strv_length(names) != G_N_ELEMENTS(record->parts))
        return line_fail(line, error, "expected two records, for the even lanes and the odd ones");
    for (uint32_t i = 0; names[i]; i++) {
        const Record *part = target_record_named(target, names[i]);
        if (!part || !is_part_of(part, record, i > 0))
            return line_fail(line, error, "'%s' is no earlier record on half of these lanes",
                             names[i]);
        inherit_needs(target, record, part);
        record->parts[i] = (uint16_t)(part - target->records);
        record->deals = true;
        record->spelling = NO_TERM;
    }
    return true;
}

static bool check_syntaxes(Stanza stanza, const Record *record, GError **error) {
    for (const Line *line = stanza.lines; line < stanza.lines + stanza.count; line++)
        if (line->key && g_str_has_prefix(line->key, "Syntax") &&
            !syntax_check(record, line, error))
            return false;
    return true;
}

// Before version 3 a syntax only described the code, as `Selects` does.
static bool read_syntaxes(const Target *target, Stanza stanza, Record *record, GError **error) {
    const bool is_exact =
        target->document->version >= EXACT_SYNTAX_VERSION || check_syntaxes(stanza, record, NULL);
    const Stanza exact = {stanza.lines, is_exact ? stanza.count : 0};
    record->selects = optional_text(stanza, is_exact ? "Selects" : "Syntax", "");
    record->syntax = optional_text(exact, "Syntax", "");
    read_by_width(exact, "Syntax", record->syntaxes);
    record->halves = syntax_halves(target, record, record->syntax);
    return check_syntaxes(exact, record, error);
}

static const char *record_problem(const Record *record) {
    // The search goes by cost, and would never end on a cycle of free instructions.
    const Signature *signature = &record->signature;
    if (record->cost == 0 &&
        (signature->arity != 1 || signature->operands[0].bits != 1 || signature->result.bits == 1))
        return "only an extension of a condition may cost nothing";
    if ((record->access != NULL) != cell_is_state(record->graph, record->meaning))
        return "a record has 'Store:' just if its meaning is a store";
    if (record->field_bits && !record->has_words)
        return "only an intrinsic on words takes the bytes or halfwords of a scalar";
    for (uint32_t i = 0; i < record->types.count; i++) {
        const Type t = record->types.types[i];
        if (graph_type_error(record->graph, t))
            return graph_type_error(record->graph, t);
        for (uint8_t k = 0; k < signature->arity && record->repeats_scalar; k++)
            if (record_takes_scalar(record, k) &&
                type_instantiate(signature->operands[k], t).bits < record->field_bits)
                return "a scalar operand is narrower than the lanes of its word";
        if (record->spelling == NO_TERM && signature->result.bits == 1 && t.bits > 8 &&
            !type_is_scalable(t))
            return "the predicate that an intrinsic gives is a condition only on bytes";
    }
    return NULL;
}

bool record_read(const Target *target, Stanza stanza, Record *record, GError **error) {
    static const char *const KEYS[] = {
        "Instruction", "Syntax", "Syntax i8", "Syntax i16", "Syntax i32", "Syntax i64", "Selects",
        "Types",       "Needs",  "Needs i8",  "Needs i16",  "Needs i32",  "Needs i64",  "Intrinsic",
        "Store",       "Scalar", "Cost",      "Operands",   "Spelling",   "Sets",       "Unit",
        "Pre",         "Order",  "Parts",     NULL};
    record->access = optional_text(stanza, "Store", NULL);
    record->sticky_flag = optional_text(stanza, "Sets", NULL);
    record->cost = 1;
    read_by_width(stanza, "Needs", record->features);
    g_autoptr(TermParser) parser = term_parser_new(record->graph, target->callees);
    const Line *types = stanza_require(stanza, "Types", stanza.lines, error);
    if (!types || !stanza_check(stanza, KEYS, true, error) || !check_bodies(stanza, error) ||
        !read_types(target, types, record, error) ||
        !optional_cost(stanza, "Cost", &record->cost, error) ||
        !read_throughput(target, stanza_find(stanza, "Unit"), record, error) ||
        !read_scalar_kind(stanza_find(stanza, "Scalar"), record, error) ||
        !read_meaning(target, parser, stanza, record, error) ||
        !read_intrinsic(target, stanza, record, error) ||
        !read_order(target, stanza_find(stanza, "Order"), record, error) ||
        !read_spelling(target, parser, stanza, record, error) ||
        !read_parts(target, stanza_find(stanza, "Parts"), record, error))
        return false;
    record->passes_scalars = record->spelling != NO_TERM && passes_scalars(target, record);
    record->definition = definition_of(target, stanza);
    const char *problem = record_problem(record);
    return problem ? line_fail(stanza.lines, error, "%s", problem)
                   : read_syntaxes(target, stanza, record, error);
}
