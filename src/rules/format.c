#include "rules/format.h"

#include "ir/compares.h"

#include <stdio.h>
#include <string.h>

static const DocumentFormat FORMAT = {"foldry-rules", 4,
                                      (const char *const[]){"Name", "Schema", NULL}};

// ---- Reading

static bool read_variables(const Rule *rule, const Line *line, uint32_t *variables,
                           GError **error) {
    g_auto(GStrv) names = g_strsplit(line ? line->text : "", ",", -1);
    for (GStrv name = names; *name; name++) {
        TermId id = 0;
        g_strstrip(*name);
        while (id < rule->graph->count && g_strcmp0(graph_name(rule->graph, id), *name) != 0)
            id++;
        if (id == rule->graph->count || rule->graph->terms[id].op != OP_INPUT || **name != '%')
            return line_fail(line, error, "'%s' is not a variable of the source", *name);
        *variables |= 1U << (uint32_t)rule->graph->terms[id].imm;
    }
    return true;
}

static bool read_terms(Rule *rule, Stanza stanza, GError **error) {
    const Line *end = stanza.lines + stanza.count;
    const Line *body = stanza.lines;
    while (body < end && body->key)
        body++;
    const Line *arrow = NULL;
    for (const Line *line = body; line < end; line++) {
        if (line->key)
            return line_fail(line, error, "'%s:' must come before the source", line->key);
        if (!arrow && g_str_equal(line->text, "=>"))
            arrow = line;
    }
    if (!arrow)
        return line_fail(stanza.lines, error, "the rule has no '=>' line");

    g_autoptr(TermParser) parser = term_parser_new(rule->graph, rule->target->callees);
    rule->source = term_parser_block(parser, (Stanza){body, (size_t)(arrow - body)}, arrow, error);
    if (rule->source == NO_TERM)
        return false;
    term_parser_close_inputs(parser);
    const Line *condition = stanza_find(stanza, "Pre");
    if (condition && *condition->text) {
        rule->precondition = term_parser_condition(parser, condition, error);
        if (rule->precondition == NO_TERM)
            return false;
    }
    const Line *facts = stanza_find(stanza, "Known");
    if (facts && *facts->text && !term_parser_facts(parser, facts, &rule->facts, error))
        return false;
    rule->replacement =
        term_parser_block(parser, (Stanza){arrow + 1, (size_t)(end - arrow - 1)}, arrow, error);
    return rule->replacement != NO_TERM;
}

static TermId freeze_variable(Copier *copier, TermId original, Term term) {
    const uint32_t *frozen = copier->context;
    return term.op == OP_INPUT && *frozen >> (uint32_t)term.imm & 1
               ? graph_freeze(copier->to, original)
               : NO_TERM;
}

// Before the rule is checked, as the freezes count among its terms.
static bool read_frozen(Rule *rule, Stanza stanza, GError **error) {
    uint32_t frozen = 0;
    if (!rule_fits_matcher(rule))
        return true;
    if (!read_variables(rule, stanza_find(stanza, "Frozen"), &frozen, error))
        return false;
    if (frozen == 0)
        return true;
    g_autoptr(Copier) copier = copier_new(rule->graph, rule->graph);
    copier->hook = freeze_variable;
    copier->context = &frozen;
    rule->replacement = copier_copy(copier, rule->replacement);
    return true;
}

// An instance of a schema has no name yet.
static Rule *read_rule(const Target *target, Stanza stanza, GError **error) {
    static const char *const KEYS[] = {"Name",   "Schema",      "Types",    "Pre",     "Known",
                                       "Frozen", "Nonconstant", "Distinct", "Applied", NULL};
    g_autoptr(Rule) rule = rule_new(target);
    rule->name = line_has_key(stanza.lines, "Name") ? g_strdup(stanza.lines->text) : NULL;
    rule->origin = g_strdup_printf("%s:%u", stanza.lines->path, stanza.lines->number);
    if (!stanza_check(stanza, KEYS, true, error))
        return NULL;
    const Line *applied = stanza_find(stanza, "Applied");
    rule->is_by_cost = applied != NULL;
    rule->is_native = applied && g_str_equal(applied->text, "by the back end");
    if (applied && !rule->is_native && !g_str_equal(applied->text, "by cost")) {
        line_fail(applied, error, "expected 'by cost' or 'by the back end'");
        return NULL;
    }
    const Line *types = stanza_require(stanza, "Types", stanza.lines, error);
    if (!types || !type_list_read(types, &rule->types, error) || !read_terms(rule, stanza, error) ||
        !read_frozen(rule, stanza, error))
        return NULL;
    const char *problem =
        rule->name && !*rule->name ? "the rule's name is empty" : rule_problem(rule);
    if (problem)
        line_fail(stanza.lines, error, "%s", problem);
    return !problem &&
                   read_variables(rule, stanza_find(stanza, "Nonconstant"), &rule->nonconstant,
                                  error) &&
                   read_variables(rule, stanza_find(stanza, "Distinct"), &rule->distinct, error)
               ? g_steal_pointer(&rule)
               : NULL;
}

static const Target *read_target(const Document *document, GError **error) {
    if (!stanza_check(document->header, (const char *const[]){"Target", NULL}, false, error))
        return NULL;
    const Line *line = stanza_require(document->header, "Target", &document->start, error);
    g_autoptr(GError) cause = NULL;
    const Target *target = line ? target_named(line->text, &cause) : NULL;
    if (cause)
        line_fail(line, error, "%s", cause->message);
    return target;
}

// ---- Schemas

typedef struct {
    const Target *target;
    GStringChunk *strings;
    GPtrArray *rules;
    GHashTable *seen; // the sources and keys of the instances of schemas that join predicates
} Loader;

typedef enum { JOIN_NONE, JOIN_DONE, JOIN_UNNAMED, JOIN_BAD } Join;

static Op predicate_named(const char *name, bool of_floats) {
    for (uint32_t i = 0; i < PREDICATE_COUNT; i++)
        if (op_is_fcmp(predicate_op(i)) == of_floats && g_str_equal(predicate_name(i), name))
            return predicate_op(i);
    return OP_NONE;
}

// Makes `%r = icmp (sgt or eq) %a, %b` into `%r = icmp sge %a, %b`.
static Join work_out_join(const Loader *loader, Line *line) {
    const char *open = line->key ? NULL : strstr(line->text, "cmp (");
    if (!open || open == line->text || (open[-1] != 'i' && open[-1] != 'f'))
        return JOIN_NONE;
    char words[3][8];
    int length = 0;
    if (sscanf(open, "cmp ( %7[a-z] %7[a-z] %7[a-z] )%n", words[0], words[1], words[2], &length) !=
            3 ||
        length == 0)
        return JOIN_BAD;
    const Op first = predicate_named(words[0], open[-1] == 'f');
    const Op second = predicate_named(words[2], open[-1] == 'f');
    const Op join = op_named(words[1]);
    if (first == OP_NONE || second == OP_NONE ||
        (join != OP_AND && join != OP_OR && join != OP_XOR))
        return JOIN_BAD;
    const Op joined = predicates_join(join, first, second);
    if (joined == OP_NONE)
        return JOIN_UNNAMED;
    const bool is_constant = joined == OP_FFALSE || joined == OP_FTRUE;
    g_autoptr(GString) text = g_string_new_len(line->text, open - line->text - is_constant);
    g_string_append_printf(text, "%s%s%s", is_constant ? "" : "cmp ",
                           OPS[joined].text + op_is_fcmp(joined), is_constant ? "" : open + length);
    line->text = g_string_chunk_insert(loader->strings, text->str);
    return JOIN_DONE;
}

// Whether the same schema has had this instance, but for the order of operands.
static bool is_repeated(const Loader *loader, Stanza stanza, const Rule *rule) {
    GByteArray *key = g_bytes_unref_to_array(rule_sides_key(rule));
    g_byte_array_append(key, (const guint8 *)rule->origin, (guint)strlen(rule->origin));
    for (const Line *line = stanza.lines + 1; line < stanza.lines + stanza.count && line->key;
         line++)
        g_byte_array_append(key, (const guint8 *)line->text, (guint)strlen(line->text) + 1);
    return !g_hash_table_add(loader->seen, g_byte_array_free_to_bytes(key));
}

// A schema has no instance where it joins two predicates to a set that no predicate has.
static bool add_stanza(const Loader *loader, Stanza written, GError **error) {
    g_autofree Line *lines = g_memdup2(written.lines, written.count * sizeof(Line));
    const Stanza stanza = {lines, written.count};
    const bool is_schema = line_has_key(lines, "Schema");
    bool joins = false;
    for (Line *line = lines; line < lines + stanza.count; line++) {
        const Join join = work_out_join(loader, line);
        if (join == JOIN_BAD)
            return line_fail(line, error, "expected two predicates joined as in '(sgt or eq)'");
        if (join == JOIN_UNNAMED)
            return is_schema || line_fail(line, error, "no predicate is the same as these two");
        joins |= join == JOIN_DONE;
    }
    g_autoptr(Rule) rule = read_rule(loader->target, stanza, error);
    if (!rule)
        return false;
    if (!is_schema || !joins || !is_repeated(loader, stanza, rule))
        g_ptr_array_add(loader->rules, g_steal_pointer(&rule));
    return true;
}

static bool name_instances(const GPtrArray *rules, GError **error) {
    g_auto(GStrv) names = NULL;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rules->len; i++) {
        Rule *rule = rules->pdata[i];
        if (!rule->name) {
            names = names ? names : rules_list_names(rules);
            rule->name = g_strdup(names[i]);
        }
        if (!g_hash_table_add(taken, rule->name))
            return fail(error, "%s: a rule above is also named '%s'", rule->origin, rule->name);
    }
    return true;
}

// ---- Files

bool rules_parse(const char *path, const char *text, size_t size, GPtrArray *rules,
                 GError **error) {
    g_autoptr(Document) document = document_parse(path, text, size, &FORMAT, error);
    const Target *target = document ? read_target(document, error) : NULL;
    if (!target)
        return false;
    g_autoptr(GPtrArray) own = rule_list_new();
    g_autoptr(GHashTable) seen = key_table_new(NULL);
    const Loader loader = {target, document->strings, own, seen};
    for (size_t i = 0, earlier = 0; i < document->stanza_count; i++) {
        const Stanza *stanza = &document->stanzas[i];
        if (!add_stanza(&loader, *stanza, error))
            return false;
        if (i + 1 < document->stanza_count && stanza[1].lines->number == stanza->lines->number)
            continue;
        if (own->len == earlier)
            return line_fail(stanza->lines, error, "the schema has no instance");
        earlier = own->len;
    }
    if (!name_instances(own, error))
        return false;
    g_ptr_array_extend_and_steal(rules, g_steal_pointer(&own));
    return true;
}

static bool load_file(const char *path, GPtrArray *rules, GError **error) {
    g_autoptr(GString) text = file_read(path, error);
    return text && rules_parse(file_label(path), text->str, text->len, rules, error);
}

bool rules_load(const char *path, GPtrArray *rules, GError **error) {
    g_autoptr(GPtrArray) files = files_at(path, ".rules", error);
    for (guint i = 0; files && i < files->len; i++)
        if (!load_file(files->pdata[i], rules, error))
            return false;
    return files != NULL;
}

// ---- Writing

static void print_variables(const Rule *rule, const char *key, uint32_t variables, GString *out) {
    const char *separator = key;
    for (TermId id = 0; id < rule->graph->count; id++) {
        const Term *term = &rule->graph->terms[id];
        if (term->op == OP_INPUT && variables >> (uint32_t)term->imm & 1) {
            g_string_append_printf(out, "%s%s", separator, graph_name(rule->graph, id));
            separator = ", ";
        }
    }
    g_string_append(out, variables ? "\n" : "");
}

void rule_print(const Rule *rule, GString *out) {
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(TermPrinter) printer = term_printer_new(rule->graph, rule->target->callees, body);
    term_printer_block(printer, rule->source);
    g_string_append(body, "=>\n");
    term_printer_block(printer, rule->replacement);

    g_string_append_printf(out, "Name: %s\nTypes: ", rule->name);
    type_list_print(out, &rule->types);
    if (rule->is_by_cost)
        g_string_append(out, rule->is_native ? "\nApplied: by the back end" : "\nApplied: by cost");
    if (rule->precondition != NO_TERM) {
        g_string_append(out, "\nPre: ");
        term_printer_condition(printer, rule->precondition, out);
    }
    if (rule->facts.count > 0)
        term_printer_facts(printer, &rule->facts, g_string_append(out, "\nKnown: "));
    g_string_append_c(out, '\n');
    print_variables(rule, "Nonconstant: ", rule->nonconstant, out);
    print_variables(rule, "Distinct: ", rule->distinct, out);
    g_string_append(out, body->str);
}

GString *rules_print_header(const Target *target, const char *comment) {
    GString *out = g_string_new(NULL);
    g_string_printf(out, "Format: %s %u\nTarget: %s\n; %s\n", FORMAT.kind, FORMAT.version,
                    target->name, comment);
    return out;
}

GString *rules_print(const Target *target, const GPtrArray *rules, const char *comment) {
    GString *out = rules_print_header(target, comment);
    for (guint i = 0; i < rules->len; i++) {
        g_string_append_c(out, '\n');
        rule_print(rules->pdata[i], out);
    }
    return out;
}
