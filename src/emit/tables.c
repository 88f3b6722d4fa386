#include "emit/tables.h"

#include "emit/costs.h"
#include "foldry/foldry.h"
#include "ir/commute.h"
#include "ir/copy.h"
#include "ir/zip.h"
#include "rewrite/layout.h"

#include <string.h>

// The matcher's numbers are those of the term IR.
#define SAME(a, b) G_STATIC_ASSERT((int)(a) == (int)(b))
SAME(FOLDRY_OP_CONSTANT, OP_CONST);
SAME(NODE_OP_WIDTH, OP_WIDTH);
SAME(NODE_OP_SIGNBIT, OP_SIGNBIT);
SAME(FOLDRY_OP_ADD, OP_ADD);
SAME(FOLDRY_OP_EQ, OP_EQ);
SAME(FOLDRY_OP_SELECT, OP_SELECT);
SAME(FOLDRY_OP_FREEZE, OP_FREEZE);
SAME(FOLDRY_OP_FCMP, OP_FFALSE);
SAME(FOLDRY_OP_LOAD, OP_LOAD);
SAME(FOLDRY_OP_UNZIP, OP_UNZIP);
SAME(FOLDRY_OP_CONCAT, OP_CONCAT);
SAME(FOLDRY_FLAG_READABLE, FLAG_READABLE);
SAME(FOLDRY_FLAG_NINF, FLAG_NINF);
SAME(FOLDRY_MAX_OPERANDS, MAX_OPERANDS);
SAME(MAX_NODES, MAX_RULE_TERMS);

enum { ANY_VALUE = FOLDRY_OP_OPAQUE };

// A branch of the decision tree while it grows.
typedef struct Branch {
    uint32_t test; // opcode | arity << 16, or ANY_VALUE
    struct Branch *first_child;
    struct Branch *next_sibling;
    GArray *entries; // at a leaf: its form and places references
} Branch;

typedef struct {
    Tables *tables;
    GHashTable *pooled; // runs of words to where they already stand
    Branch root;
    bool has_sets;
    bool has_laws;
} Builder;

// A form's terms, numbered as its nodes.
typedef struct {
    const Rule *form;
    GArray *order;
    uint8_t *node_of; // by term id
    uint8_t sieve_kind;
} Numbering;

static void add_word(GArray *words, uint32_t word) {
    g_array_append_val(words, word);
}

static GArray *word_array(void) {
    return g_array_new(FALSE, TRUE, sizeof(uint32_t));
}

static void add_bytes(GArray *words, const uint8_t *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i % 4 == 0)
            add_word(words, 0);
        g_array_index(words, uint32_t, words->len - 1) |= (uint32_t)bytes[i] << i % 4 * 8;
    }
}

static void begin_section(Builder *builder, const char *title, const Rule *rule) {
    const Section section = {builder->tables->words->len, title, rule};
    g_array_append_val(builder->tables->sections, section);
}

// Takes `run`, and gives a reference to it or to an equal run.
static uint32_t intern(Builder *builder, GArray *run) {
    g_autoptr(GArray) owned = run;
    g_autoptr(GBytes) key = g_bytes_new(owned->data, owned->len * sizeof(uint32_t));
    uint32_t start = GPOINTER_TO_UINT(g_hash_table_lookup(builder->pooled, key));
    if (start == 0) {
        start = builder->tables->words->len;
        g_array_append_vals(builder->tables->words, owned->data, owned->len);
        g_hash_table_insert(builder->pooled, g_steal_pointer(&key), GUINT_TO_POINTER(start));
    }
    return start;
}

static uint32_t intern_types(Builder *builder, const TypeList *list) {
    GArray *run = word_array();
    add_word(run, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        const Type type = list->types[i];
        const uint32_t lanes = type.lanes == ANY_LANES
                                   ? TYPE_ANY_LANES
                                   : type.lanes | (type_is_scalable(type) ? TYPE_SCALED : 0U);
        add_word(run, type.bits | lanes << 16);
    }
    return intern(builder, run);
}

static uint32_t intern_literal(Builder *builder, Bits value) {
    GArray *run = word_array();
    add_word(run, (uint32_t)value);
    add_word(run, (uint32_t)(value >> 32));
    return intern(builder, run);
}

static uint32_t intern_names(Builder *builder, const GPtrArray *names) {
    GArray *list = word_array();
    add_word(list, names->len);
    for (guint i = 0; i < names->len; i++) {
        GArray *run = word_array();
        add_word(run, (uint32_t)strlen(names->pdata[i]));
        add_bytes(run, names->pdata[i], strlen(names->pdata[i]));
        add_word(list, intern(builder, run));
    }
    return intern(builder, list);
}

// ---- Forms

static NodeRole role_of(const Rule *form, TermId id) {
    const Term *term = &form->graph->terms[id];
    if (term->is_compile_time)
        return term->op == OP_INPUT ? ROLE_SYMBOL : ROLE_COMPUTED;
    if (term->op == OP_INPUT && rule_splats(form) >> (uint32_t)term->imm & 1)
        return ROLE_SPLAT;
    if (term->op == OP_INPUT)
        return form->nonconstant >> (uint32_t)term->imm & 1 ? ROLE_NONCONSTANT : ROLE_VARIABLE;
    if (!graph_reaches(form->graph, form->source, id))
        return ROLE_BUILT;
    return rule_reuses(form, id) ? ROLE_REUSED : ROLE_CONSUMED;
}

static uint32_t opcode_of(Builder *builder, const Rule *form, const Term *term) {
    if (term->op != OP_CALL)
        return term->op;
    GPtrArray *instructions = builder->tables->instructions;
    Record *record = (Record *)target_callee(form->target, term);
    guint index = instructions->len;
    if (!g_ptr_array_find(instructions, record, &index))
        g_ptr_array_add(instructions, record);
    return FOLDRY_OP_MACHINE + index;
}

static uint32_t bits_field(Type type) {
    return type.bits == BITS_OF_T   ? NODE_BITS_OF_T
           : type.bits == BITS_OF_W ? NODE_BITS_OF_W
           : type.bits == BITS_OF_H ? NODE_BITS_OF_H
                                    : type.bits;
}

static void add_node(Builder *builder, const Numbering *numbering, TermId id, GArray *run) {
    const Rule *form = numbering->form;
    const Term *term = &form->graph->terms[id];
    add_word(run, opcode_of(builder, form, term) << NODE_OPCODE_SHIFT |
                      (uint32_t)role_of(form, id) << NODE_ROLE_SHIFT |
                      bits_field(term->type) << NODE_BITS_SHIFT |
                      (term->op == OP_INPUT ? 0U : term->flags) << NODE_FLAGS_SHIFT |
                      rule_weight_of(form, id) << NODE_WEIGHT_SHIFT);
    uint8_t operands[MAX_OPERANDS];
    for (uint8_t i = 0; i < MAX_OPERANDS; i++)
        operands[i] = i < term->arity ? numbering->node_of[term->operands[i]] : NO_NODE;
    if (term->op == OP_CONST)
        add_word(run, intern_literal(builder, term->imm));
    else
        add_bytes(run, operands, MAX_OPERANDS);
}

// The source's terms come first, and among them is one that tells T and stands in the code.
static uint8_t node_of_type_t(const Numbering *numbering) {
    uint8_t node = 0;
    for (;; node++) {
        const Term *term = &numbering->form->graph->terms[id_at(numbering->order, node)];
        if (type_is_relative(term->type) && (term->op == OP_INPUT || !term->is_compile_time))
            return node;
    }
}

static uint32_t distinct_nodes(const Numbering *numbering) {
    uint32_t nodes = 0;
    for (guint node = 0; node < numbering->order->len; node++) {
        const Term *term = &numbering->form->graph->terms[id_at(numbering->order, node)];
        if (term->op == OP_INPUT)
            nodes |= (numbering->form->distinct >> (uint32_t)term->imm & 1) << node;
    }
    return nodes;
}

static uint32_t intern_facts(Builder *builder, const Numbering *numbering) {
    const Facts *facts = &numbering->form->facts;
    GArray *run = word_array();
    add_word(run, facts->count);
    for (const Fact *fact = facts->facts; fact < facts->facts + facts->count; fact++) {
        const TermId terms[] = {[FACT_VALUE] = fact->value,
                                [FACT_LEAST] = fact->least,
                                [FACT_MOST] = fact->most,
                                [FACT_CLEAR] = fact->clear};
        uint8_t nodes[G_N_ELEMENTS(terms)];
        for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
            nodes[i] = terms[i] == NO_TERM ? NO_NODE : numbering->node_of[terms[i]];
        add_bytes(run, nodes, sizeof nodes);
    }
    return intern(builder, run);
}

static uint32_t intern_lanes(Builder *builder, const Numbering *numbering) {
    uint8_t doublings[MAX_NODES];
    bool has_any = false;
    for (guint node = 0; node < numbering->order->len; node++) {
        const Type type = graph_type(numbering->form->graph, id_at(numbering->order, node));
        doublings[node] = (uint8_t)(type_lanes_per_t(type) / 2);
        has_any |= doublings[node] > 0;
    }
    if (!has_any)
        return 0;
    GArray *run = word_array();
    add_bytes(run, doublings, numbering->order->len);
    return intern(builder, run);
}

static FormKind kind_of(const Rule *form) {
    return rule_is_on_memory(form) || graph_zips(form->graph, form->source) ? KIND_ON_MEMORY
           : rule_is_fold(form)                                             ? KIND_FOLD
           : form->is_native                                                ? KIND_NATIVE
                                                                            : KIND_BY_COST;
}

static uint32_t add_form(Builder *builder, const Numbering *numbering, uint32_t rule_index) {
    const Rule *form = numbering->form;
    g_autoptr(GArray) run = word_array();
    add_word(run, rule_index);
    add_word(run, intern_types(builder, &form->types));
    add_bytes(run,
              (uint8_t[]){(uint8_t)numbering->order->len, (uint8_t)rule_slack(form),
                          (uint8_t)kind_of(form), rule_merges(form)},
              4);
    const uint8_t precondition =
        form->precondition == NO_TERM ? NO_NODE : numbering->node_of[form->precondition];
    add_bytes(
        run,
        (uint8_t[]){node_of_type_t(numbering), precondition, numbering->node_of[form->replacement]},
        3);
    add_word(run, distinct_nodes(numbering));
    add_word(run, intern_facts(builder, numbering));
    add_word(run, intern_lanes(builder, numbering));
    for (guint i = 0; i < numbering->order->len; i++)
        add_node(builder, numbering, id_at(numbering->order, i), run);
    const uint32_t start = builder->tables->words->len;
    g_array_append_vals(builder->tables->words, run->data, run->len);
    return start;
}

// ---- The tree

static Branch *child_for(Branch *branch, uint32_t test) {
    Branch **link = &branch->first_child;
    while (*link && (uint16_t)(*link)->test < (uint16_t)test)
        link = &(*link)->next_sibling;
    if (!*link || (*link)->test != test)
        *link = g_memdup2(&(Branch){.test = test, .next_sibling = *link}, sizeof(Branch));
    return *link;
}

static uint8_t classes_of(const Numbering *numbering, uint8_t node, TypeKind kind) {
    const Rule *form = numbering->form;
    uint32_t classes = 0;
    for (const Type *t = form->types.types; t < form->types.types + form->types.count; t++) {
        const Type type =
            type_instantiate(graph_type(form->graph, id_at(numbering->order, node)), *t);
        if (t->kind == kind || t->lanes == ANY_LANES)
            classes |= type_class_bit(type.bits, type.lanes);
    }
    return (uint8_t)classes;
}

static void add_path(Builder *builder, const Numbering *numbering, const Swaps *swaps,
                     uint32_t arrangement, uint32_t form_start) {
    TermId queue[MAX_PLACES] = {numbering->form->source};
    uint8_t nodes[MAX_PLACES];
    size_t count = 1;
    Branch *branch = &builder->root;
    for (size_t place = 0; place < count; place++) {
        const Term term = swaps_arrange(swaps, arrangement, numbering->form->graph, queue[place]);
        const uint8_t arity = term.is_compile_time ? 0 : term.arity;
        nodes[place] = numbering->node_of[queue[place]];
        branch =
            child_for(branch, term.is_compile_time ? FOLDRY_OP_CONSTANT
                                                   : opcode_of(builder, numbering->form, &term) |
                                                         (uint32_t)arity << 16);
        g_assert(count + arity <= MAX_PLACES);
        for (uint8_t i = 0; i < arity; i++)
            queue[count++] = term.operands[i];
    }
    GArray *places = word_array();
    add_bytes(places, nodes, count);
    branch->entries = branch->entries ? branch->entries : word_array();
    add_word(branch->entries, form_start);
    add_word(branch->entries, intern(builder, places));
    const uint8_t teller = node_of_type_t(numbering);
    const uint8_t *place = memchr(nodes, teller, count);
    add_bytes(branch->entries,
              (uint8_t[]){numbering->sieve_kind, (uint8_t)(place - nodes),
                          classes_of(numbering, teller, TYPE_INT),
                          classes_of(numbering, teller, TYPE_SCALABLE)},
              4);
}

// Frees the branch's descendants as it goes.
static uint32_t lay_out(Builder *builder, Branch *branch) {
    GArray *run = branch->entries;
    if (run) {
        const uint32_t count = run->len / ENTRY_WORDS;
        return intern(builder, g_array_prepend_val(run, count));
    }
    run = g_array_set_size(word_array(), 2);
    for (Branch *child = branch->first_child, *next = NULL; child; child = next) {
        const uint32_t start = lay_out(builder, child);
        if (child->test == ANY_VALUE) {
            g_array_index(run, uint32_t, 1) = start;
        } else {
            g_array_index(run, uint32_t, 0)++;
            add_word(run, child->test);
            add_word(run, start);
        }
        next = child->next_sibling;
        g_free(child);
    }
    return intern(builder, run);
}

static void add_rule(Builder *builder, const Rule *rule) {
    begin_section(builder, NULL, rule);
    builder->has_sets |= graph_has_op(rule->graph, rule->source, OP_MEMBER);
    builder->has_laws |= rule->is_by_cost || rule_narrows(rule);
    g_autoptr(GPtrArray) forms = rule_forms(rule);
    for (guint i = 0; i < forms->len; i++) {
        const Rule *form = forms->pdata[i];
        g_autoptr(GArray) order = rule_order(form);
        g_autofree uint8_t *node_of = g_new(uint8_t, form->graph->count);
        for (guint node = 0; node < order->len; node++)
            node_of[id_at(order, node)] = (uint8_t)node;
        const Numbering numbering = {
            form, order, node_of,
            (uint8_t)(kind_of(form) | (rule_merges(form) ? SIEVE_MERGES : 0U))};
        const uint32_t start = add_form(builder, &numbering, builder->tables->rule_count);
        const Swaps swaps = swaps_under(form->graph, form->source);
        for (uint32_t arrangement = 0; arrangement < 1U << swaps.count; arrangement++)
            add_path(builder, &numbering, &swaps, arrangement, start);
    }
    builder->tables->rule_count++;
}

static GPtrArray *choose_rules(const Target *target, const GPtrArray *rules, GError **error) {
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    guint own_count = 0;
    for (guint i = 0; i < rules->len; i++) {
        Rule *rule = rules->pdata[i];
        if (rule->target != target && !target_is_generic(rule->target))
            continue;
        if (!rule_is_fold(rule) && !rule_is_selectable(rule)) {
            fail(error,
                 "%s: the replacement is no lighter than the source, so rewriting might not end",
                 rule->origin);
            return NULL;
        }
        g_autoptr(GPtrArray) forms = rule_forms(rule);
        if (!rule_fits_matcher(forms->pdata[0])) {
            fail(error,
                 "%s: with the conditions on its immediates, the rule has more than %d terms",
                 rule->origin, MAX_RULE_TERMS);
            return NULL;
        }
        g_ptr_array_insert(chosen, rule->target == target ? (gint)own_count++ : -1, rule);
    }
    rules_sort(chosen);
    return g_steal_pointer(&chosen);
}

static void add_names(Builder *builder, const GPtrArray *rules, uint32_t *header) {
    begin_section(builder, "The names of the rules and instructions", NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < rules->len; i++)
        g_ptr_array_add(names, ((Rule *)rules->pdata[i])->name);
    static const char *const LAWS[LAW_COUNT] = {[LAW_CASTS] = "law-of-casts",
                                                [LAW_LANES] = "law-of-lanes",
                                                [LAW_SUMS] = "law-of-sums",
                                                [LAW_ORDERS] = "law-of-orders",
                                                [LAW_REGISTERS] = "law-of-registers",
                                                [LAW_ACCUMULATORS] = "law-of-accumulators",
                                                [LAW_STRIDES] = "law-of-strides",
                                                [LAW_INTRINSICS] = "law-of-intrinsics",
                                                [LAW_PREDICATES] = "law-of-predicates"};
    header[HEADER_LAWS] = builder->has_laws ? names->len : 0;
    for (Law law = 0; builder->has_laws && law < LAW_COUNT; law++)
        g_ptr_array_add(names, (gpointer)LAWS[law]);
    header[HEADER_NAMES + FOLDRY_NAMES_RULES] = intern_names(builder, names);
    g_ptr_array_set_size(names, 0);
    const GPtrArray *instructions = builder->tables->instructions;
    for (guint i = 0; i < instructions->len; i++)
        g_ptr_array_add(names, (gpointer)((Record *)instructions->pdata[i])->signature.name);
    header[HEADER_NAMES + FOLDRY_NAMES_INSTRUCTIONS] = intern_names(builder, names);
}

Tables *tables_build(const Target *target, const GPtrArray *rules, GError **error) {
    g_autoptr(GPtrArray) chosen = choose_rules(target, rules, error);
    if (!chosen)
        return NULL;
    Tables *tables = g_new(Tables, 1);
    *tables = (Tables){target, word_array(), g_array_new(FALSE, FALSE, sizeof(Section)),
                       g_ptr_array_new(), 0};
    g_autoptr(GHashTable) pooled = key_table_new(NULL);
    Builder builder = {.tables = tables, .pooled = pooled};
    uint32_t header[HEADER_WORDS] = {TABLES_MAGIC, TABLES_VERSION};
    begin_section(&builder, "The header", NULL);
    g_array_set_size(tables->words, HEADER_WORDS);
    for (guint i = 0; i < chosen->len; i++)
        add_rule(&builder, chosen->pdata[i]);
    begin_section(&builder, "The decision tree", NULL);
    header[HEADER_TREE] = lay_out(&builder, &builder.root);
    header[HEADER_HAS_SETS] = builder.has_sets;
    begin_section(&builder, "The costs", NULL);
    header[HEADER_COSTS] = intern(&builder, costs_list(target, TYPE_INT, tables->instructions));
    header[HEADER_SCALABLE_COSTS] =
        intern(&builder, costs_list(target, TYPE_SCALABLE, tables->instructions));
    add_names(&builder, chosen, header);
    memcpy(tables->words->data, header, sizeof header);
    return tables;
}

uint32_t tables_index_of(const Tables *tables, const Rule *rule) {
    uint32_t index = 0;
    for (guint i = 0; i < tables->sections->len; i++) {
        const Rule *own = g_array_index(tables->sections, Section, i).rule;
        if (own == rule)
            break;
        index += own != NULL;
    }
    return index;
}

void tables_free(Tables *tables) {
    g_array_unref(tables->words);
    g_array_unref(tables->sections);
    g_ptr_array_unref(tables->instructions);
    g_free(tables);
}
