#include "rules/template.h"

#include "rules/format.h"

#include <string.h>

typedef struct {
    const Rule *rule;
    GArray *cells;
    GString *pending; // the text since the last cell
    GString *shape;
    GStrv line;       // the next of the rule's text
    bool *is_written; // by term
} Splitter;

const char *cell_key(CellKind kind) {
    static const char *const KEYS[CELL_END + 1] = {
        [CELL_TYPES] = "Types",   [CELL_PRE] = "Pre",
        [CELL_KNOWN] = "Known",   [CELL_NONCONSTANT] = "Nonconstant",
        [CELL_FROZEN] = "Frozen", [CELL_DISTINCT] = "Distinct"};
    return KEYS[kind];
}

static void add_cell(Splitter *splitter, CellKind kind, const char *text) {
    const TemplateCell cell = {g_intern_string(splitter->pending->str), g_intern_string(text),
                               kind};
    g_array_append_val(splitter->cells, cell);
    g_string_append_printf(splitter->shape, "%s<%d>", cell.before, kind);
    g_string_truncate(splitter->pending, 0);
}

// ---- Freezes

// Whether the replacement reads this variable only through the one `freeze`.
static bool is_only_reader(const Rule *rule, const GArray *order, const Term *freeze) {
    const Term *operand = &rule->graph->terms[freeze->operands[0]];
    return operand->op == OP_INPUT && !operand->is_compile_time &&
           graph_count_uses(rule->graph, order, freeze->operands[0]) == 1;
}

// The rule without such freezes. Their variables are listed in `frozen`.
static Rule *thaw(const Rule *rule, GString *frozen) {
    Rule *thawed = rule_copy(rule, NULL, NULL);
    Graph *graph = thawed->graph;
    g_autoptr(GArray) order = graph_order(graph, &thawed->replacement, 1);
    g_autoptr(Copier) copier = copier_new(graph, graph);
    for (TermId variable = 0; variable < graph->count; variable++) {
        for (guint i = 0; i < order->len; i++) {
            const Term *term = &graph->terms[id_at(order, i)];
            if (term->op != OP_FREEZE || term->operands[0] != variable ||
                !graph_name(graph, variable) || !is_only_reader(thawed, order, term))
                continue;
            copier_bind(copier, id_at(order, i), variable);
            g_string_append_printf(frozen, "%s%s", frozen->len ? ", " : "",
                                   graph_name(graph, variable));
        }
    }
    if (frozen->len > 0)
        thawed->replacement = copier_copy(copier, thawed->replacement);
    return thawed;
}

// ---- Lines

static bool is_inline(const Term *term) {
    return OPS[term->op].shape == SHAPE_LEAF || term->is_compile_time;
}

// The place of the condition, if all other operands are variables and constants. Else the arity.
static uint8_t consumed_condition(const Graph *graph, const Term *term) {
    uint8_t place = term->arity;
    for (uint8_t i = 0; i < term->arity && term->type.bits != 1; i++) {
        const Term *operand = &graph->terms[term->operands[i]];
        if (is_inline(operand))
            continue;
        if (operand->type.bits != 1 || place < term->arity)
            return term->arity;
        place = i;
    }
    return place;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// In any order, and with all constants alike.
static void add_flow(Splitter *splitter, const Term *term, GStrv operands) {
    const char *values[MAX_OPERANDS];
    for (uint8_t i = 0; i < term->arity; i++)
        values[i] = strchr(operands[i], '%') ? strchr(operands[i], '%') : "K";
    qsort((void *)values, term->arity, sizeof *values, by_text);
    for (uint8_t i = 0; i < term->arity; i++)
        g_string_append_printf(splitter->shape, " %s", values[i]);
}

// Where the operands begin: after the operation, its flags and its predicate.
static const char *skip_operation(const Graph *graph, const Term *term, const char *text) {
    const int words =
        1 + __builtin_popcount(term_stated_flags(graph, term) & ((1U << POISON_FLAG_COUNT) - 1)) +
        (OPS[term->op].shape == SHAPE_COMPARE);
    for (int i = 0; i < words; i++)
        text += strcspn(text, " ") + 1;
    return text;
}

static void split_instruction(Splitter *splitter, const Term *term, const char *text,
                              bool is_last) {
    const Graph *graph = splitter->rule->graph;
    const char *rest = skip_operation(graph, term, text);
    const char *cast = strstr(rest, " to ");
    g_autofree char *list = g_strndup(rest, cast ? (size_t)(cast - rest) : strlen(rest));
    g_auto(GStrv) operands = g_strsplit(list, ", ", -1);
    // An instruction's name begins with that of its class of registers.
    if (term->op == OP_CALL)
        g_string_append_len(splitter->shape, text, (gssize)strcspn(text, ". "));
    g_string_append_c(splitter->shape, term->type.bits == 1 ? '?' : '=');
    const uint8_t condition = consumed_condition(graph, term);
    if (is_last && condition < term->arity) {
        g_string_append(splitter->shape, operands[condition]);
        add_cell(splitter, CELL_USE, text);
        return;
    }
    const bool is_compare = OPS[term->op].shape == SHAPE_COMPARE;
    const size_t fixed = is_compare ? strlen("icmp ") : 0;
    g_autofree char *operation = g_strndup(text + fixed, (size_t)(rest - text) - fixed - 1);
    g_string_append_len(splitter->pending, text, (gssize)fixed);
    add_cell(splitter, is_compare ? CELL_PREDICATE : CELL_OPERATION, operation);
    for (uint8_t i = 0; i < term->arity; i++) {
        g_string_append(splitter->pending, i ? ", " : " ");
        add_cell(splitter, CELL_OPERAND, operands[i]);
    }
    g_string_append(splitter->pending, cast ? cast : "");
    add_flow(splitter, term, operands);
}

// With no `term`, the line only names a value.
static void split_line(Splitter *splitter, const Term *term, bool is_last) {
    const char *line = *splitter->line++;
    const char *text = strstr(line, " = ") + strlen(" = ");
    g_string_append_len(splitter->pending, line, text - line);
    if (term)
        split_instruction(splitter, term, text, is_last);
    else
        add_cell(splitter, CELL_OPERAND, text);
    g_string_append_c(splitter->pending, '\n');
}

// It follows term_printer_block, line by line.
static void split_block(Splitter *splitter, TermId root) {
    const Graph *graph = splitter->rule->graph;
    if (is_inline(&graph->terms[root]) || splitter->is_written[root]) {
        split_line(splitter, NULL, true);
        return;
    }
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        if (!is_inline(&graph->terms[id]) && !splitter->is_written[id])
            split_line(splitter, &graph->terms[id], id == root);
        splitter->is_written[id] = true;
    }
}

static const char *value_of_key(GStrv lines, const char *key) {
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, key) && (*lines)[strlen(key)] == ':')
            return *lines + strlen(key) + strlen(": ");
    return "";
}

Template template_of(const Rule *rule) {
    g_autoptr(GString) frozen = g_string_new(NULL);
    g_autoptr(Rule) thawed = thaw(rule, frozen);
    g_autoptr(GString) text = g_string_new(NULL);
    rule_print(thawed, text);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    g_autoptr(GString) pending = g_string_new(NULL);
    g_autofree bool *is_written = g_new0(bool, thawed->graph->count);
    Splitter splitter = {thawed,  g_array_new(FALSE, FALSE, sizeof(TemplateCell)),
                         pending, g_string_new(NULL),
                         lines,   is_written};
    for (CellKind kind = CELL_TYPES; kind < CELL_END; kind++)
        add_cell(&splitter, kind,
                 kind == CELL_FROZEN ? frozen->str : value_of_key(lines, cell_key(kind)));
    if (rule->is_by_cost)
        g_string_printf(pending, "Applied: %s\n", value_of_key(lines, "Applied"));
    while (**splitter.line != ' ')
        splitter.line++;
    split_block(&splitter, thawed->source);
    g_string_append_printf(pending, "%s\n", *splitter.line++);
    split_block(&splitter, thawed->replacement);
    add_cell(&splitter, CELL_END, "");
    return (Template){splitter.cells, g_string_free(splitter.shape, FALSE)};
}

void template_clear(Template *template) {
    g_array_unref(template->cells);
    g_free(template->shape);
}
