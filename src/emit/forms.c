#include "emit/forms.h"

#include "ir/commute.h"
#include "ir/zip.h"
#include "rewrite/values.h"

// The matcher's numbers are those of the term IR.
#define SAME(a, b) G_STATIC_ASSERT((int)(a) == (int)(b))
SAME(FOLDRY_OP_CONSTANT, OP_CONST);
SAME(NODE_OP_PER_WIDTH, OP_WIDTH);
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

typedef struct {
    const FormWriter *writer;
    const Rule *form;
    GArray *order;
    uint32_t *term_of; // by id: its slot or term, or NO_NODE as yet
    uint32_t slot_count;
    uint64_t widths; // of T: bit i for i + 1
} Encoder;

// ---- Nodes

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

static uint32_t opcode_of(const Encoder *encoder, const Term *term) {
    if (term->op != OP_CALL)
        return term->op;
    GPtrArray *instructions = encoder->writer->instructions;
    Record *record = (Record *)target_callee(encoder->form->target, term);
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

// The fields that patterns and terms have in common.
static uint32_t node_word(const Rule *form, TermId id) {
    const Term *term = &form->graph->terms[id];
    return (uint32_t)role_of(form, id) << NODE_ROLE_SHIFT |
           bits_field(term->type) << NODE_BITS_SHIFT |
           type_lanes_per_t(term->type) / 2 << NODE_DOUBLINGS_SHIFT |
           (term->op == OP_INPUT ? 0U : term->flags) << NODE_FLAGS_SHIFT;
}

// ---- Terms

// Symbols come first, so that a precondition is the same term whatever the variables are.
static void give_inputs_slots(Encoder *encoder, bool are_symbols) {
    for (guint i = 0; i < encoder->order->len; i++) {
        const Term *term = &encoder->form->graph->terms[id_at(encoder->order, i)];
        if (term->op == OP_INPUT && term->is_compile_time == are_symbols)
            encoder->term_of[id_at(encoder->order, i)] = ++encoder->slot_count;
    }
}

// Works out a constant as the matcher would. Fails on poison, and on one that has a symbol.
static bool value_at_width(const Rule *form, TermId root, uint32_t t_bits, uint64_t *value) {
    g_autoptr(GArray) order = graph_order(form->graph, &root, 1);
    g_autofree uint64_t *values = g_new0(uint64_t, form->graph->count);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &form->graph->terms[id_at(order, i)];
        const uint32_t bits = type_instantiate(term->type, type_int(t_bits)).bits;
        *value = term->op == OP_WIDTH     ? bits
                 : term->op == OP_SIGNBIT ? sign_bit(bits)
                                          : (uint64_t)term->imm;
        if (term->op == OP_INPUT ||
            (term->arity > 0 &&
             !constant_fold(
                 term->op,
                 type_instantiate(graph_type(form->graph, term->operands[0]), type_int(t_bits))
                     .bits,
                 values[term->operands[0]], term->arity > 1 ? values[term->operands[1]] : 0,
                 value)))
            return false;
        values[id_at(order, i)] = *value &= low_ones(bits);
    }
    return true;
}

// Null unless the term is a constant that follows from the width of T alone.
static GArray *literals_per_width(const Encoder *encoder, TermId id) {
    const Term *term = &encoder->form->graph->terms[id];
    if (!term->is_compile_time || term->op == OP_CONST)
        return NULL;
    g_autoptr(GArray) run = cell_array();
    for (uint64_t widths = encoder->widths; widths; widths &= widths - 1) {
        uint64_t value = 0;
        if (!value_at_width(encoder->form, id, trailing_zeros(widths) + 1, &value))
            return NULL;
        add_cell(run, (uint32_t)value);
        add_cell(run, (uint32_t)(value >> 32));
    }
    return g_steal_pointer(&run);
}

static uint32_t encode_term(Encoder *encoder, TermId id);

static uint32_t intern_operands(Encoder *encoder, const Term *term) {
    Columns *columns = encoder->writer->columns;
    if (term->op == OP_CONST)
        return columns_intern(columns, LITERALS,
                              (uint32_t[]){(uint32_t)term->imm, (uint32_t)(term->imm >> 32)}, 2);
    uint32_t operands[MAX_OPERANDS];
    for (uint8_t i = 0; i < term->arity; i++)
        operands[i] = encode_term(encoder, term->operands[i]) << OPERAND_TERM_SHIFT |
                      (i + 1 == term->arity ? OPERAND_IS_LAST : 0U);
    return term->arity ? columns_intern(columns, OPERANDS, operands, term->arity) : 0;
}

static bool has_term(const Encoder *encoder, uint32_t term) {
    for (guint i = 0; i < encoder->order->len; i++)
        if (encoder->term_of[id_at(encoder->order, i)] == term)
            return true;
    return false;
}

// The matcher builds a term once, so two freezes of one value need two.
static uint32_t intern_term(Encoder *encoder, TermId id) {
    Columns *columns = encoder->writer->columns;
    const Term *term = &encoder->form->graph->terms[id];
    g_autoptr(GArray) literals = literals_per_width(encoder, id);
    const uint32_t word =
        node_word(encoder->form, id) | (literals ? NODE_OP_PER_WIDTH : opcode_of(encoder, term))
                                           << NODE_OPCODE_SHIFT;
    const uint32_t node = columns_intern(columns, NODES, &word, 1);
    const uint32_t row[] = {
        node, literals ? columns_intern(columns, LITERALS, cells_of(literals), literals->len)
                       : intern_operands(encoder, term)};
    const uint32_t shared = FIRST_TERM + columns_intern(columns, TERM_NODE, row, 1);
    return !term->is_compile_time && has_term(encoder, shared)
               ? FIRST_TERM + columns_append(columns, TERM_NODE, row, 1)
               : shared;
}

// An instruction of the source gets a slot when something first refers to it.
static uint32_t encode_term(Encoder *encoder, TermId id) {
    if (id == NO_TERM)
        return NO_NODE;
    if (encoder->term_of[id] == NO_NODE) {
        const NodeRole role = role_of(encoder->form, id);
        encoder->term_of[id] = role == ROLE_COMPUTED || role == ROLE_BUILT
                                   ? intern_term(encoder, id)
                                   : ++encoder->slot_count;
    }
    return encoder->term_of[id];
}

// ---- Conditions

static uint32_t intern_types(const Encoder *encoder) {
    const TypeList *list = &encoder->form->types;
    g_autoptr(GArray) run = cell_array();
    add_cell(run, list->count);
    for (uint32_t i = 0; i < list->count; i++) {
        const Type type = list->types[i];
        const uint32_t lanes = type.lanes == ANY_LANES
                                   ? TYPE_ANY_LANES
                                   : type.lanes | (type_is_scalable(type) ? TYPE_SCALED : 0U);
        const uint32_t width =
            (uint32_t)__builtin_popcountll(encoder->widths & low_ones(type.bits - 1U));
        add_cell(run, type.bits | width << TYPE_WIDTH_SHIFT | lanes << TYPE_LANES_SHIFT);
    }
    return columns_intern(encoder->writer->columns, TYPES, cells_of(run), run->len);
}

static uint32_t intern_facts(Encoder *encoder) {
    const Facts *facts = &encoder->form->facts;
    g_autoptr(GArray) run = cell_array();
    for (const Fact *fact = facts->facts; fact < facts->facts + facts->count; fact++) {
        const TermId terms[FACT_CELLS] = {[FACT_VALUE] = fact->value,
                                          [FACT_LEAST] = fact->least,
                                          [FACT_MOST] = fact->most,
                                          [FACT_CLEAR] = fact->clear};
        for (size_t i = 0; i < FACT_CELLS; i++)
            add_cell(run, encode_term(encoder, terms[i]));
    }
    add_cell(run, NO_NODE);
    return columns_intern(encoder->writer->columns, FACTS, cells_of(run), run->len);
}

static uint32_t intern_conditions(Encoder *encoder) {
    Columns *columns = encoder->writer->columns;
    const Rule *form = encoder->form;
    const uint32_t precondition = encode_term(encoder, form->precondition);
    const uint32_t row[] = {intern_types(encoder), precondition, intern_facts(encoder),
                            rule_slack(form)};
    return columns_intern(columns, CONDITIONS_TYPES, row, 1);
}

// ---- Sources

static uint32_t intern_pattern(Encoder *encoder, TermId id) {
    const Rule *form = encoder->form;
    const Term *term = &form->graph->terms[id];
    const bool is_computed = role_of(form, id) == ROLE_COMPUTED;
    const uint32_t is_distinct = term->op == OP_INPUT && form->distinct >> (uint32_t)term->imm & 1;
    const uint32_t slot = is_computed ? NO_NODE : encoder->term_of[id];
    const uint32_t row[] = {is_computed ? encode_term(encoder, id) : NO_NODE,
                            node_word(form, id) | rule_weight_of(form, id) << NODE_WEIGHT_SHIFT |
                                is_distinct << NODE_DISTINCT_SHIFT | slot << NODE_SLOT_SHIFT};
    return columns_intern(encoder->writer->columns, PATTERN_CONSTANT, row, 1);
}

// The source's terms come first, and among them is one that tells T and stands in the code.
static TermId teller_of_t(const Encoder *encoder) {
    for (guint i = 0;; i++) {
        const Term *term = &encoder->form->graph->terms[id_at(encoder->order, i)];
        if (type_is_relative(term->type) && (term->op == OP_INPUT || !term->is_compile_time))
            return id_at(encoder->order, i);
    }
}

static uint32_t classes_of(const Rule *form, TermId id) {
    uint32_t classes = 0;
    for (const Type *t = form->types.types; t < form->types.types + form->types.count; t++) {
        const Type type = type_instantiate(graph_type(form->graph, id), *t);
        classes |= type_classes(type.bits, type.lanes, type_is_scalable(*t));
        if (t->lanes == ANY_LANES)
            classes |= type_classes(type.bits, type.lanes, true);
    }
    return classes;
}

static FormKind kind_of(const Rule *form) {
    return rule_is_on_memory(form) || graph_zips(form->graph, form->source) ? KIND_ON_MEMORY
           : rule_is_fold(form)                                             ? KIND_FOLD
           : form->is_native                                                ? KIND_NATIVE
                                                                            : KIND_BY_COST;
}

// Only a variable has to be the same value in all its places.
static uint32_t sieve_places(const Rule *form, TermId teller, const TermId *places,
                             uint32_t count) {
    const Term *term = &form->graph->terms[teller];
    uint32_t first = 0;
    uint32_t last = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (places[i] == teller) {
            first = first ? first : i;
            last = i;
        }
    }
    const uint32_t twin = term->op == OP_INPUT && !term->is_compile_time ? last : first;
    return first << SIEVE_TELLER_SHIFT | twin << SIEVE_TWIN_SHIFT;
}

// Breadth first. Returns the number of places.
static uint32_t list_places(const Encoder *encoder, const Swaps *swaps, uint32_t arrangement,
                            TermId *places, PlaceTest *tests) {
    uint32_t count = 0;
    places[count++] = encoder->form->source;
    for (uint32_t i = 0; i < count; i++) {
        const Term term = swaps_arrange(swaps, arrangement, encoder->form->graph, places[i]);
        tests[i] = term.is_compile_time ? (PlaceTest){FOLDRY_OP_CONSTANT, 0}
                                        : (PlaceTest){opcode_of(encoder, &term), term.arity};
        g_assert(count + tests[i].arity <= MAX_PLACES);
        for (uint32_t k = 0; k < tests[i].arity; k++)
            places[count++] = term.operands[k];
    }
    return count;
}

static void add_sources(Encoder *encoder, uint32_t rule, uint32_t position) {
    Columns *columns = encoder->writer->columns;
    const Rule *form = encoder->form;
    const TermId teller = teller_of_t(encoder);
    const uint32_t common = kind_of(form) | (rule_merges(form) ? SIEVE_MERGES : 0U) |
                            classes_of(form, teller) << SIEVE_CLASSES_SHIFT;
    const Swaps swaps = swaps_under(form->graph, form->source);
    for (uint32_t arrangement = 0; arrangement < 1U << swaps.count; arrangement++) {
        TermId places[MAX_PLACES];
        PlaceTest tests[MAX_PLACES];
        uint32_t patterns[MAX_PLACES];
        const uint32_t count = list_places(encoder, &swaps, arrangement, places, tests);
        for (uint32_t i = 0; i < count; i++)
            patterns[i] = intern_pattern(encoder, places[i]);
        const uint32_t sieve = common | sieve_places(form, teller, places, count);
        const uint32_t row[] = {columns_intern(columns, SIEVES, &sieve, 1), position,
                                columns_intern(columns, PLACES, patterns, count)};
        tree_add(encoder->writer->tree, tests, count, rule,
                 columns_intern(columns, SOURCE_SIEVE, row, 1));
    }
}

// ---- Forms

static void add_form(const FormWriter *writer, const Rule *form, uint32_t position, GArray *rows) {
    g_autoptr(GArray) order = rule_order(form);
    g_autofree uint32_t *term_of = g_new0(uint32_t, form->graph->count);
    Encoder encoder = {writer, form, order, term_of, 0, 0};
    for (uint32_t i = 0; i < form->types.count; i++)
        encoder.widths |= sign_bit(form->types.types[i].bits);
    // Instructions are numbered in the order in which the rules name them.
    for (guint i = 0; i < order->len; i++)
        opcode_of(&encoder, &form->graph->terms[id_at(order, i)]);
    give_inputs_slots(&encoder, true);
    give_inputs_slots(&encoder, false);
    add_cell(rows, intern_conditions(&encoder));
    add_cell(rows, encode_term(&encoder, form->replacement));
    add_sources(&encoder, columns_row_count(writer->columns, RULE_FORMS), position);
}

void forms_write(const FormWriter *writer, const Rule *rule) {
    // Row 0 stands for no operands.
    columns_intern(writer->columns, OPERANDS, &(uint32_t){NO_NODE}, 1);
    g_autoptr(GPtrArray) forms = rule_forms(rule);
    g_assert(forms->len <= MAX_FORMS);
    g_autoptr(GArray) rows = cell_array();
    for (guint i = 0; i < forms->len; i++)
        add_form(writer, forms->pdata[i], i, rows);
    const uint32_t first =
        columns_intern(writer->columns, FORM_CONDITIONS, cells_of(rows), forms->len);
    columns_append(writer->columns, RULE_FORMS, &first, 1);
}
