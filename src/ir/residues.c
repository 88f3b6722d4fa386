#include "ir/residues.h"

#include "ir/bytes.h"
#include "ir/copy.h"
#include "ir/scalarize.h"

enum { MAX_DEPTH = 2 * MAX_LANES }; // a shuffle has a term for each lane

Residues residues_new(Graph *graph, uint32_t modulus) {
    return (Residues){graph, modulus, NO_TERM, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void residues_clear(Residues *residues) {
    g_hash_table_unref(residues->tables);
}

// ---- Tables

// Copies the term with an input for the address. NO_TERM if it has any other variable.
static TermId isolate(Residues *residues, Copier *copier, TermId id, uint32_t depth) {
    const Term term = graph_term(residues->graph, id);
    if (copier->copies[id] != NO_TERM)
        return copier->copies[id];
    if (term.op == OP_TRUNC && term.type.lanes == 0 &&
        graph_type(residues->graph, term.operands[0]).kind == TYPE_POINTER) {
        if (residues->pointer != NO_TERM && residues->pointer != term.operands[0])
            return NO_TERM;
        residues->pointer = term.operands[0];
        return copier->copies[id] = graph_input(copier->to, term.type, 0, FLAG_NOUNDEF);
    }
    if (depth > MAX_DEPTH || term.op == OP_INPUT || term.op == OP_UNDEF || term.op == OP_CALL ||
        term_chooses(&term))
        return NO_TERM;
    for (uint8_t i = 0; i < term.arity; i++)
        if (isolate(residues, copier, term.operands[i], depth + 1) == NO_TERM)
            return NO_TERM;
    return copier_copy(copier, id);
}

// Whether each use of the address, through any casts, is an `and` that keeps only its residue.
static bool sees_only_residue(const Graph *scalars, const GArray *order, const GArray *lanes,
                              uint32_t modulus) {
    g_autofree bool *is_address = g_new0(bool, scalars->count);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &scalars->terms[id_at(order, i)];
        bool has_address = false;
        for (uint8_t k = 0; k < term->arity; k++)
            has_address |= is_address[term->operands[k]];
        const Term *mask = term->op == OP_AND ? &scalars->terms[term->operands[1]] : NULL;
        if (term->op == OP_INPUT ||
            (has_address && !term->flags && (term->op == OP_TRUNC || term->op == OP_ZEXT)))
            is_address[id_at(order, i)] = true;
        else if (term->op == OP_CHOICE || type_is_wide(term->type) ||
                 (has_address && !(mask && mask->op == OP_CONST && mask->imm < modulus)))
            return false;
    }
    for (guint i = 0; i < lanes->len; i++)
        if (is_address[id_at(lanes, i)])
            return false;
    return true;
}

static TermId read_address(void *context, TermId input, uint32_t lane) {
    (void)input;
    (void)lane;
    return *(const TermId *)context;
}

// The lanes for each residue in turn, or NULL.
static Lane *tabulate(Residues *residues, TermId id) {
    g_autoptr(Graph) small = graph_new();
    g_autoptr(Copier) copier = copier_new(residues->graph, small);
    const TermId root = isolate(residues, copier, id, 0);
    if (root == NO_TERM || residues->pointer == NO_TERM)
        return NULL;
    g_autoptr(Graph) scalars = graph_new();
    TermId address = graph_input(
        scalars, type_int(graph_type(residues->graph, residues->pointer).bits / 2U), 0, 0);
    g_autoptr(Scalarizer) scalarizer = scalarizer_new(
        small, scalars, (ScalarizeOptions){.read_input = read_address, .context = &address});
    g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(TermId));
    scalarize_use(scalarizer, root, lanes);
    g_autoptr(GArray) order = graph_order(scalars, (const TermId *)(void *)lanes->data, lanes->len);
    if (scalarizer_overflowed(scalarizer) ||
        !sees_only_residue(scalars, order, lanes, residues->modulus))
        return NULL;
    Lane *table = g_new(Lane, (gsize)residues->modulus * lanes->len);
    g_autofree Lane *values = g_new0(Lane, scalars->count);
    for (uint32_t residue = 0; residue < residues->modulus; residue++) {
        values[address] = (Lane){.bits = residue};
        eval_terms(scalars, order, values);
        for (guint i = 0; i < lanes->len; i++)
            table[residue * lanes->len + i] = values[id_at(lanes, i)];
    }
    return table;
}

const Lane *residues_lanes(Residues *residues, TermId id, uint32_t residue) {
    gpointer table = NULL;
    if (!g_hash_table_lookup_extended(residues->tables, GUINT_TO_POINTER(id), NULL, &table)) {
        table = tabulate(residues, id);
        g_hash_table_insert(residues->tables, GUINT_TO_POINTER(id), table);
    }
    return table ? (const Lane *)table +
                       (size_t)residue * type_lane_count(graph_type(residues->graph, id))
                 : NULL;
}

// ---- Tracing

// Moves to the operand that the byte comes from, or to NO_TERM if it is poison.
static bool step_down(Residues *residues, uint32_t residue, FrozenByte *at) {
    const Term term = graph_term(residues->graph, at->vector);
    if (term.op == OP_POISON) {
        at->vector = NO_TERM;
        return true;
    }
    if (term.op == OP_CONCAT) {
        const uint32_t half = type_byte_count(term.type) / 2;
        *at = (FrozenByte){term.operands[at->byte / half], at->byte % half};
        return true;
    }
    const bool is_select = term.op == OP_SELECT;
    if ((!is_select && term.op != OP_LOOKUP) || term.type.bits != CHAR_BIT ||
        graph_type(residues->graph, term.operands[!is_select]).lanes != term.type.lanes)
        return false;
    const Lane *keys = residues_lanes(residues, term.operands[!is_select], residue);
    if (!keys)
        return false;
    const Lane key = keys[at->byte];
    if (key.poison ||
        (!is_select && key.bits >= type_lane_count(graph_type(residues->graph, term.operands[0]))))
        at->vector = NO_TERM;
    else if (is_select)
        at->vector = term.operands[key.bits ? 1 : 2];
    else
        *at = (FrozenByte){term.operands[0], (uint32_t)key.bits};
    return true;
}

// Above a freeze, a byte that is poison would spoil its neighbours at a bitcast.
static bool is_never_poison(Residues *residues, TermId id, uint32_t residue) {
    const Term term = graph_term(residues->graph, id);
    if (term.op == OP_BITCAST || term.op == OP_SETTLE || term.op == OP_CONCAT)
        return is_never_poison(residues, term.operands[0], residue) &&
               (term.arity == 1 || is_never_poison(residues, term.operands[1], residue));
    if (term.op != OP_LOOKUP)
        return term.op == OP_FREEZE;
    const Lane *keys = residues_lanes(residues, term.operands[1], residue);
    const uint32_t count = type_lane_count(graph_type(residues->graph, term.operands[0]));
    for (uint32_t i = 0; keys && i < type_lane_count(term.type); i++)
        if (keys[i].poison || keys[i].bits >= count)
            return false;
    return keys && is_never_poison(residues, term.operands[0], residue);
}

static bool trace_byte(Residues *residues, uint32_t residue, FrozenByte *at) {
    for (Term term; (term = graph_term(residues->graph, at->vector)).op != OP_FREEZE;) {
        if (term.type.kind == TYPE_POINTER || term.type.bits % CHAR_BIT)
            return false;
        if (term.op == OP_BITCAST || term.op == OP_SETTLE)
            at->vector = term.operands[0];
        else if (!step_down(residues, residue, at))
            return false;
    }
    at->vector = residues->graph->terms[at->vector].operands[0];
    const Type type = graph_type(residues->graph, at->vector);
    if (type.kind != TYPE_INT || type.bits % CHAR_BIT || type.lanes == 0)
        return false;
    while (at->vector != NO_TERM && step_down(residues, residue, at)) {
    }
    return true;
}

bool residues_trace(Residues *residues, TermId id, uint32_t residue, FrozenByte *bytes) {
    if (!is_never_poison(residues, id, residue))
        return false;
    for (uint32_t i = 0; i < type_byte_count(graph_type(residues->graph, id)); i++) {
        bytes[i] = (FrozenByte){id, i};
        if (!trace_byte(residues, residue, &bytes[i]))
            return false;
    }
    return true;
}
