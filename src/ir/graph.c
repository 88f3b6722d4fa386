#include "ir/graph.h"

#include <string.h>

enum { FIRST_CAPACITY = 16 };

Graph *graph_new(void) {
    return g_new0(Graph, 1);
}

void graph_free(Graph *graph) {
    if (!graph)
        return;
    g_clear_pointer(&graph->names, g_hash_table_unref);
    g_free(graph->terms);
    g_free(graph->slots);
    g_free(graph);
}

static uint32_t term_hash(const Term *term) {
    const uint64_t odd = 0x9E3779B97F4A7C15U;
    uint64_t hash = (uint64_t)term->op << 48 | (uint64_t)term->flags << 32 |
                    (uint64_t)term->type.bits << 16 | term->type.lanes;
    hash = (hash * odd + (uint64_t)term->imm) * odd + (uint64_t)(term->imm >> 64);
    for (uint8_t i = 0; i < term->arity; i++)
        hash = hash * odd + term->operands[i];
    return (uint32_t)((hash ^ hash >> 32) * odd >> 32);
}

static bool term_equal(const Term *a, const Term *b) {
    return a->op == b->op && a->imm == b->imm && a->flags == b->flags && a->arity == b->arity &&
           type_equal(a->type, b->type) &&
           memcmp(a->operands, b->operands, a->arity * sizeof(TermId)) == 0;
}

// With the hash at hand, neither a collision nor growth has to fetch a term.
struct TermSlot {
    uint32_t hash;
    TermId id;
};

// With no `term`, the first free one.
static TermSlot *find_slot(const Graph *graph, uint32_t hash, const Term *term) {
    const uint32_t mask = 2 * graph->capacity - 1;
    for (uint32_t at = hash & mask;; at = (at + 1) & mask) {
        TermSlot *slot = &graph->slots[at];
        if (slot->id == NO_TERM ||
            (term && slot->hash == hash && term_equal(&graph->terms[slot->id], term)))
            return slot;
    }
}

static void grow(Graph *graph) {
    const size_t old_count = 2 * (size_t)graph->capacity;
    g_autofree TermSlot *old = graph->slots;
    graph->capacity = MAX(FIRST_CAPACITY, 2 * graph->capacity);
    const size_t slot_count = 2 * (size_t)graph->capacity;
    graph->terms = g_renew(Term, graph->terms, graph->capacity);
    graph->slots = g_new(TermSlot, slot_count);
    memset(graph->slots, 0xFF, slot_count * sizeof(TermSlot));
    for (size_t i = 0; i < old_count; i++)
        if (old[i].id != NO_TERM)
            *find_slot(graph, old[i].hash, NULL) = old[i];
}

// A constant of type T is kept sign-extended, and is cut to size once T is known.
static Term normalize(Term term) {
    term.type = type_at_vscale(term.type, 1);
    if ((term.op == OP_WIDTH || term.op == OP_SIGNBIT) && !type_is_relative(term.type)) {
        term.imm = term.op == OP_WIDTH ? term.type.bits : bits_sign(term.type.bits);
        term.op = OP_CONST;
    }
    if (term.op == OP_CONST)
        term.imm &= bits_mask(term.type.bits);
    return term;
}

static bool is_compile_time(const Graph *graph, const Term *term) {
    if (term->op == OP_INPUT)
        return term->flags & FLAG_SYMBOL;
    if (term->op == OP_CONST || term->op == OP_WIDTH || term->op == OP_SIGNBIT)
        return true;
    for (uint8_t i = 0; i < term->arity; i++)
        if (!graph_is_compile_time(graph, term->operands[i]))
            return false;
    return (op_has(term->op, TRAIT_FOLDS) || (OPS[term->op].shape == SHAPE_CAST && term->imm)) &&
           !term->flags;
}

TermId graph_add(Graph *graph, Term term) {
    term = normalize(term);
    term.is_compile_time = is_compile_time(graph, &term);
    if (graph->count == graph->capacity)
        grow(graph);
    const uint32_t hash = term_hash(&term);
    TermSlot *slot = find_slot(graph, hash, &term);
    if (slot->id == NO_TERM) {
        *slot = (TermSlot){hash, graph->count++};
        graph->terms[slot->id] = term;
    }
    return slot->id;
}

TermId graph_leaf(Graph *graph, Op op, Type type, Bits imm) {
    return graph_add(graph, (Term){.op = op, .type = type, .imm = imm});
}

TermId graph_input(Graph *graph, Type type, uint32_t position, uint16_t flags) {
    return graph_add(graph, (Term){.op = OP_INPUT, .type = type, .imm = position, .flags = flags});
}

TermId graph_const(Graph *graph, Type type, Bits value) {
    return graph_leaf(graph, OP_CONST, type, value);
}

TermId graph_sign_bit(Graph *graph, Type type) {
    return type_is_wide(type) ? graph_binary(graph, OP_SHL, graph_const(graph, type, 1),
                                             graph_const(graph, type, type.bits - 1U))
                              : graph_leaf(graph, OP_SIGNBIT, type, 0);
}

TermId graph_unary(Graph *graph, Op op, Type type, TermId operand) {
    return graph_add(graph, (Term){.op = op, .type = type, .arity = 1, .operands = {operand}});
}

TermId graph_binary(Graph *graph, Op op, TermId left, TermId right) {
    Type type = graph_type(graph, left);
    if (OPS[op].shape == SHAPE_COMPARE)
        type = type_with_bits(type, 1);
    return graph_add(graph, (Term){.op = op, .type = type, .arity = 2, .operands = {left, right}});
}

TermId graph_constant_cast(Graph *graph, Op op, Type type, TermId constant) {
    return type_equal(type, graph_type(graph, constant))
               ? constant
               : graph_add(
                     graph,
                     (Term){.op = op, .type = type, .imm = 1, .arity = 1, .operands = {constant}});
}

TermId graph_log2(Graph *graph, TermId operand) {
    const Type type = graph_type(graph, operand);
    const TermId width = graph_leaf(graph, OP_WIDTH, type, 0);
    const TermId top = graph_binary(graph, OP_SUB, width, graph_const(graph, type, 1));
    return graph_binary(graph, OP_SUB, top, graph_unary(graph, OP_CTLZ, type, operand));
}

TermId graph_select(Graph *graph, TermId condition, TermId if_true, TermId if_false) {
    const Type type = graph_type(graph, if_true);
    return graph_add(graph, (Term){.op = OP_SELECT,
                                   .type = type,
                                   .arity = 3,
                                   .operands = {condition, if_true, if_false}});
}

TermId graph_freeze(Graph *graph, TermId operand) {
    const Type type = graph_type(graph, operand);
    return graph_add(graph, (Term){.op = OP_FREEZE,
                                   .type = type,
                                   .imm = imm_with_instance(0, graph->count),
                                   .arity = 1,
                                   .operands = {operand}});
}

TermId graph_lookup(Graph *graph, TermId table, TermId indices) {
    const Type type = type_with_bits(graph_type(graph, indices), graph_type(graph, table).bits);
    return graph_add(
        graph, (Term){.op = OP_LOOKUP, .type = type, .arity = 2, .operands = {table, indices}});
}

// No lane is named twice, so all come from one use of `table`.
static TermId permute(Graph *graph, TermId table, TermId indices) {
    Term term = graph_term(graph, graph_lookup(graph, table, indices));
    term.flags = FLAG_DISJOINT;
    return graph_add(graph, term);
}

TermId graph_transpose(Graph *graph, TermId vector, uint32_t rows) {
    const Type type = type_with_bits(graph_type(graph, vector), 32);
    const TermId lane = graph_leaf(graph, OP_LANE, type, 0);
    const TermId height = graph_const(graph, type, rows);
    const TermId row = graph_binary(graph, OP_MUL, graph_binary(graph, OP_UREM, lane, height),
                                    graph_const(graph, type, type.lanes / rows));
    return permute(graph, vector,
                   graph_binary(graph, OP_ADD, row, graph_binary(graph, OP_UDIV, lane, height)));
}

TermId graph_cast(Graph *graph, Op op, Type type, TermId operand) {
    return type_equal(graph_type(graph, operand), type_at_vscale(type, 1))
               ? operand
               : graph_unary(graph, op, type, operand);
}

TermId graph_resize(Graph *graph, Op extension, TermId value, uint32_t bits) {
    const Type type = graph_type(graph, value);
    return graph_cast(graph, bits < type.bits ? OP_TRUNC : extension, type_with_bits(type, bits),
                      value);
}

TermId graph_extract(Graph *graph, TermId vector, uint32_t lane) {
    const Type type = type_lane(graph_type(graph, vector));
    return graph_add(
        graph,
        (Term){.op = OP_EXTRACT, .type = type, .imm = lane, .arity = 1, .operands = {vector}});
}

TermId graph_insert(Graph *graph, TermId vector, TermId element, uint32_t lane) {
    const Type type = graph_type(graph, vector);
    return graph_add(
        graph,
        (Term){
            .op = OP_INSERT, .type = type, .imm = lane, .arity = 2, .operands = {vector, element}});
}

TermId graph_pick(Graph *graph, TermId chain, TermId source, Pick pick) {
    const Bits imm = pick.to | (Bits)pick.from << 16 | (Bits)pick.use << 32;
    return graph_add(graph, (Term){.op = OP_PICK,
                                   .type = graph_type(graph, chain),
                                   .imm = imm,
                                   .arity = 2,
                                   .operands = {chain, source}});
}

bool graph_is_const(const Graph *graph, TermId id, Bits value) {
    const Term *term = &graph->terms[id];
    return term->op == OP_CONST && term->imm == (value & bits_mask(term->type.bits));
}

typedef bool (*TermTest)(const Graph *graph, TermId id, uint32_t wanted);

// Operands come before their users, so one pass downwards does. Rules ask this very often, and
// their graphs fit a word.
static inline bool any_under(const Graph *graph, TermId root, TermTest test, uint32_t wanted) {
    if (root >= 64) {
        g_autoptr(GArray) order = graph_order(graph, &root, 1);
        for (guint i = 0; i < order->len; i++)
            if (test(graph, id_at(order, i), wanted))
                return true;
        return false;
    }
    for (uint64_t open = (uint64_t)1 << root; open;) {
        const TermId id = (TermId)(63 - __builtin_clzll(open));
        if (test(graph, id, wanted))
            return true;
        open ^= (uint64_t)1 << id;
        for (uint8_t i = 0; i < graph->terms[id].arity; i++)
            open |= (uint64_t)1 << graph->terms[id].operands[i];
    }
    return false;
}

static bool is_term(const Graph *graph, TermId id, uint32_t wanted) {
    (void)graph;
    return id == wanted;
}

static bool is_op(const Graph *graph, TermId id, uint32_t op) {
    return graph->terms[id].op == op;
}

static bool has_trait(const Graph *graph, TermId id, uint32_t trait) {
    return op_has(graph->terms[id].op, (Trait)trait);
}

bool graph_reaches(const Graph *graph, TermId ancestor, TermId id) {
    return any_under(graph, ancestor, is_term, id);
}

bool graph_has_op(const Graph *graph, TermId root, Op op) {
    return any_under(graph, root, is_op, op);
}

bool graph_has_trait(const Graph *graph, TermId root, Trait trait) {
    return any_under(graph, root, has_trait, trait);
}

uint32_t graph_count_uses(const Graph *graph, const GArray *users, TermId id) {
    uint32_t uses = 0;
    for (guint i = 0; i < users->len; i++)
        for (uint8_t k = 0; k < graph->terms[id_at(users, i)].arity; k++)
            uses += graph->terms[id_at(users, i)].operands[k] == id;
    return uses;
}

void graph_set_name(Graph *graph, TermId id, const char *name) {
    if (!graph->names)
        graph->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!graph_name(graph, id))
        g_hash_table_insert(graph->names, GUINT_TO_POINTER(id), g_strdup(name));
}

const char *graph_name(const Graph *graph, TermId id) {
    return graph->names ? g_hash_table_lookup(graph->names, GUINT_TO_POINTER(id)) : NULL;
}

GArray *graph_order(const Graph *graph, const TermId *roots, size_t count) {
    GArray *order = g_array_sized_new(FALSE, FALSE, sizeof(TermId), MIN(graph->count, 256));
    g_autofree uint8_t *visits = g_new0(uint8_t, graph->count); // operands seen, plus one
    g_autofree TermId *stack = g_new(TermId, graph->count);
    for (size_t i = 0; i < count; i++) {
        size_t depth = 0;
        if (!visits[roots[i]])
            stack[depth++] = roots[i];
        while (depth > 0) {
            const TermId id = stack[depth - 1];
            const Term *term = &graph->terms[id];
            const uint8_t next = visits[id]++;
            if (next == term->arity) {
                g_array_append_val(order, id);
                depth--;
            } else if (!visits[term->operands[next]]) {
                stack[depth++] = term->operands[next];
            }
        }
    }
    return order;
}

uint32_t graph_instruction_count(const Graph *graph, TermId root) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    uint32_t count = 0;
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        count += OPS[graph->terms[id].op].shape != SHAPE_LEAF && !graph_is_compile_time(graph, id);
    }
    return count;
}

Program program_total(Graph *graph, TermId result) {
    return (Program){result, graph_const(graph, TYPE_BOOL, 1)};
}

void program_require(Graph *graph, Program *program, TermId condition) {
    if (graph_type(graph, condition).lanes)
        condition = graph_unary(graph, OP_ALL, TYPE_BOOL, condition);
    program->defined = graph_is_const(graph, program->defined, 1)
                           ? condition
                           : graph_binary(graph, OP_AND, program->defined, condition);
}

TermId graph_division_is_defined(Graph *graph, TermId division) {
    const Term term = graph_term(graph, division);
    const TermId dividend = term.operands[0];
    const TermId divisor = term.operands[1];
    const TermId nonzero = graph_binary(graph, OP_NE, divisor, graph_const(graph, term.type, 0));
    if (term.op == OP_UDIV || term.op == OP_UREM)
        return nonzero;
    // The select keeps a poison dividend harmless unless the divisor is -1.
    const TermId minus_one = graph_const(graph, term.type, ~(Bits)0);
    const TermId least = graph_sign_bit(graph, term.type);
    const TermId negates = graph_binary(graph, OP_EQ, divisor, minus_one);
    return graph_select(graph, negates, graph_binary(graph, OP_NE, dividend, least), nonzero);
}

Program program_of(Graph *graph, TermId result) {
    Program program = program_total(graph, result);
    g_autoptr(GArray) order = graph_order(graph, &result, 1);
    for (guint i = 0; i < order->len; i++)
        if (op_has(graph->terms[id_at(order, i)].op, TRAIT_DIVIDES))
            program_require(graph, &program, graph_division_is_defined(graph, id_at(order, i)));
    return program;
}
