#include "rules/format.h"

static const DocumentFormat FORMAT = {"foldry-rules", 2, (const char *const[]){"Name", NULL}};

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
    if (condition) {
        rule->precondition = term_parser_condition(parser, condition, error);
        if (rule->precondition == NO_TERM)
            return false;
    }
    const Line *facts = stanza_find(stanza, "Known");
    if (facts && !term_parser_facts(parser, facts, &rule->facts, error))
        return false;
    rule->replacement =
        term_parser_block(parser, (Stanza){arrow + 1, (size_t)(end - arrow - 1)}, arrow, error);
    return rule->replacement != NO_TERM;
}

static Rule *read_rule(const Target *target, Stanza stanza, GError **error) {
    static const char *const KEYS[] = {"Name",        "Types",    "Pre",     "Known",
                                       "Nonconstant", "Distinct", "Applied", NULL};
    g_autoptr(Rule) rule = rule_new(target);
    rule->name = g_strdup(stanza.lines->text);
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
    if (!types || !type_list_read(types, &rule->types, error) || !read_terms(rule, stanza, error))
        return NULL;
    const char *problem = *rule->name ? rule_problem(rule) : "the rule's name is empty";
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

bool rules_parse(const char *path, const char *text, size_t size, GPtrArray *rules,
                 GError **error) {
    g_autoptr(Document) document = document_parse(path, text, size, &FORMAT, error);
    const Target *target = document ? read_target(document, error) : NULL;
    if (!target)
        return false;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < document->stanza_count; i++) {
        Rule *rule = read_rule(target, document->stanzas[i], error);
        if (!rule)
            return false;
        g_ptr_array_add(rules, rule);
        if (!g_hash_table_add(names, rule->name))
            return line_fail(document->stanzas[i].lines, error, "a rule above is also named '%s'",
                             rule->name);
    }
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

GString *rules_print(const Target *target, const GPtrArray *rules, const char *comment) {
    GString *out = g_string_new(NULL);
    g_string_printf(out, "Format: %s %u\nTarget: %s\n; %s\n", FORMAT.kind, FORMAT.version,
                    target->name, comment);
    for (guint i = 0; i < rules->len; i++) {
        g_string_append_c(out, '\n');
        rule_print(rules->pdata[i], out);
    }
    return out;
}
