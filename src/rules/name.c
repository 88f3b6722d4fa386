#include "rules/name.h"

#include <string.h>

enum { MAX_SPELLED_BYTES = 200 }; // shared terms would be spelled out for ever

// Each says what the one before does, and more.
typedef enum { DETAIL_BRIEF, DETAIL_TYPE, DETAIL_OPERANDS, DETAIL_COUNT } Detail;

static void describe_leaf(const Graph *graph, TermId id, GString *out) {
    const Term *term = &graph->terms[id];
    const char *name = graph_name(graph, id);
    if (term->op == OP_CONST && term->type.bits == 1) {
        g_string_append(out, term->imm ? "true" : "false");
    } else if (term->op == OP_CONST && bits_signed(term->imm, term->type.bits) < 0) {
        g_string_append_c(out, 'm');
        bits_print(out, -term->imm, MAX_BITS);
    } else if (term->op == OP_CONST) {
        bits_print(out, term->imm, MAX_BITS);
    } else {
        g_string_append(out, term->op == OP_UNDEF           ? "undef"
                             : term->op == OP_INPUT && name ? name + (*name == '%')
                                                            : "K");
    }
}

// Without the name of the class that a record's begins with.
static const char *operation_name(const Rule *rule, const Term *term) {
    if (term->op != OP_CALL)
        return OPS[term->op].text;
    const char *name = target_callee(rule->target, term)->signature.name;
    return strchr(name, '.') ? strchr(name, '.') + 1 : name;
}

// A constant expression is K, unless it is to be `spelled` and has symbols.
static void describe_term(const Rule *rule, TermId id, bool is_spelled, GString *out) {
    const Graph *graph = rule->graph;
    const Term *term = &graph->terms[id];
    if (is_spelled && out->len > MAX_SPELLED_BYTES)
        return;
    if (OPS[term->op].shape == SHAPE_LEAF ||
        (term->is_compile_time && !(is_spelled && graph_has_op(graph, id, OP_INPUT)))) {
        describe_leaf(graph, id, g_string_append_c(out, '.'));
        return;
    }
    const bool is_choice = term->op == OP_SELECT && term->type.bits == 1;
    const bool is_or = is_choice && graph_is_const(graph, term->operands[1], 1);
    const bool is_and = is_choice && !is_or && graph_is_const(graph, term->operands[2], 0);
    g_string_append_printf(out, "%s%s", out->len ? "-" : "",
                           is_or    ? "orelse"
                           : is_and ? "andthen"
                                    : operation_name(rule, term));
    for (uint32_t i = 0; i < POISON_FLAG_COUNT; i++)
        if (term_stated_flags(graph, term) >> i & 1)
            g_string_append_printf(out, ".%s", flag_name(term->op, i));
    for (uint8_t i = 0; i < term->arity; i++) {
        const Term *operand = &graph->terms[term->operands[i]];
        const bool is_plain_arm =
            term->op == OP_SELECT && i > 0 && operand->op == OP_INPUT && !is_spelled;
        const bool is_memory = operand->op == OP_INPUT && operand->flags & FLAG_MEMORY;
        if (!is_plain_arm && !is_memory && !(is_or && i == 1) && !(is_and && i == 2))
            describe_term(rule, term->operands[i], is_spelled, out);
    }
}

char *rule_describe(const Rule *rule) {
    GString *name = g_string_new(NULL);
    describe_term(rule, rule->source, false, name);
    return g_string_free(name, FALSE);
}

// The operations that it builds, in order, or else what it leaves. Casts on the way say little.
static void list_operations(const Rule *rule, GString *out) {
    const Graph *graph = rule->graph;
    g_autoptr(GArray) order = graph_order(graph, &rule->replacement, 1);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        const bool is_leaf = term->arity == 0 || term->is_compile_time;
        const bool is_minor = is_leaf || term->op == OP_FREEZE ||
                              OPS[term->op].shape == SHAPE_CAST ||
                              graph_reaches(graph, rule->source, id);
        if (is_minor && id != rule->replacement)
            continue;
        g_string_append_c(out, '-');
        if (is_leaf)
            describe_leaf(graph, id, out);
        else
            g_string_append(out, operation_name(rule, term));
    }
}

static void describe_clauses(const Rule *rule, TermId id, GString *out) {
    const Term *term = &rule->graph->terms[id];
    if (term->op != OP_AND || out->len > MAX_SPELLED_BYTES) {
        describe_term(rule, id, true, out);
        return;
    }
    describe_clauses(rule, term->operands[0], out);
    describe_clauses(rule, term->operands[1], out);
}

// Such as "uhalf", for the range of an unsigned number of half the value's width.
static const char *range_name(const Rule *rule, const Fact *fact) {
    if (fact->clear != NO_TERM)
        return "clear";
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(Copier) copier = copier_new(rule->graph, graph);
    copier->t = type_int(32);
    copier->folds = true;
    const TermId least = copier_copy(copier, fact->least);
    const TermId most = copier_copy(copier, fact->most);
    static const char *const NAMES[][2] = {{"uhalf", "shalf"}, {"uquarter", "squarter"}};
    for (uint32_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        const uint32_t bits = MAX(graph_type(graph, most).bits >> (i + 1), 1);
        if (graph_is_const(graph, least, 0) && graph_is_const(graph, most, bits_mask(bits)))
            return NAMES[i][0];
        if (graph_is_const(graph, least, -bits_sign(bits)) &&
            graph_is_const(graph, most, bits_sign(bits) - 1))
            return NAMES[i][1];
    }
    return graph_is_const(graph, least, 0) ? "ubound" : "sbound";
}

static void describe_conditions(const Rule *rule, GString *out) {
    if (rule->precondition != NO_TERM || rule->facts.count > 0)
        g_string_append(out, "-if");
    if (rule->precondition != NO_TERM)
        describe_clauses(rule, rule->precondition, out);
    for (const Fact *fact = rule->facts.facts; fact < rule->facts.facts + rule->facts.count;
         fact++) {
        const Term *value = &rule->graph->terms[fact->value];
        g_string_append_c(out, '-');
        if (value->arity == 0)
            describe_leaf(rule->graph, fact->value, out);
        else
            g_string_append(out, fact->value == rule->source ? "r" : operation_name(rule, value));
        g_string_append_printf(out, ".%s", range_name(rule, fact));
    }
}

static char *name_in_detail(const Rule *rule, Detail detail) {
    g_autofree char *source = rule_describe(rule);
    GString *name = g_string_new(rule_narrows(rule) ? "narrow-" : "");
    g_string_append_printf(name, "%s-to", source);
    if (detail == DETAIL_OPERANDS && rule->graph->terms[rule->replacement].arity > 0)
        describe_term(rule, rule->replacement, true, name);
    else
        list_operations(rule, name);
    describe_conditions(rule, name);
    if (detail >= DETAIL_TYPE && rule->types.count > 0) {
        const Type t = rule->types.types[0];
        g_string_append(name, type_is_scalable(t) ? "-at-nxv" : t.lanes ? "-at-v" : "-at-");
        if (t.lanes && t.lanes != ANY_LANES)
            g_string_append_printf(name, "%u", t.lanes);
        g_string_append_printf(name, "i%u", t.bits);
    }
    return g_string_free(name, FALSE);
}

// Counts one more use of the name, and returns how many there are.
static guint count_use(GHashTable *counts, const char *name) {
    const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) + 1;
    g_hash_table_insert(counts, g_strdup(name), GUINT_TO_POINTER(count));
    return count;
}

static void rename_where_alike(const GPtrArray *rules, GStrv names, Detail detail) {
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rules->len && names[i]; i++)
        count_use(counts, names[i]);
    for (guint i = 0; i < rules->len; i++) {
        if (names[i] && GPOINTER_TO_UINT(g_hash_table_lookup(counts, names[i])) == 1)
            continue;
        g_free(names[i]);
        names[i] = name_in_detail(rules->pdata[i], detail);
    }
}

// Only rules that differ in no more than a constant expression are left to be numbered.
GStrv rules_list_names(const GPtrArray *rules) {
    GStrv names = g_new0(char *, rules->len + 1);
    for (Detail detail = 0; detail < DETAIL_COUNT; detail++)
        rename_where_alike(rules, names, detail);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < rules->len; i++) {
        const guint count = count_use(counts, names[i]);
        g_autofree char *shared = count > 1 ? names[i] : NULL;
        if (shared)
            names[i] = g_strdup_printf("%s_%u", shared, count);
    }
    return names;
}

void rules_name(const GPtrArray *rules) {
    g_auto(GStrv) names = rules_list_names(rules);
    for (guint i = 0; i < rules->len; i++) {
        Rule *rule = rules->pdata[i];
        g_free(rule->name);
        rule->name = g_strdup(names[i]);
    }
}
