#include "rules/cell.h"

#include "ir/copy.h"
#include "ir/value.h"
#include "rules/rule.h"

// The inputs that the cell adds come after any of a rule's.
enum {
    INPUT_LANE = MAX_RULE_TERMS,
    INPUT_READABLE,
    INPUT_WRITABLE,
    INPUT_ALIGNED,
    COUNTING_BITS = 66
};

struct Cell {
    Graph *expanded; // with no calls, on one lane
    TermId *expansions;
    Copier *copier;
    Type t;
};

static Value own_input(const Cell *cell, uint32_t position, const char *name) {
    Graph *graph = cell->copier->to;
    const TermId input = graph_input(graph, position == INPUT_LANE ? type_lane(cell->t) : TYPE_BOOL,
                                     position, FLAG_NOUNDEF);
    graph_set_name(graph, input, name);
    return (Value){graph, input};
}

TermId cell_lane(const Cell *cell) {
    return own_input(cell, INPUT_LANE, "the lane").id;
}

// Of a span, a run or any other access, whose operands are in the cell's graph.
static Value mask_of(const Cell *cell, const Term *term) {
    Graph *graph = cell->copier->to;
    if (term->op == OP_LOAD || term->op == OP_STORE)
        return (Value){graph, term->operands[mask_position(term->op)]};
    return below(
        minus((Value){graph, cell_lane(cell)}, (Value){graph, term->operands[term->arity - 2]}),
        (Value){graph, term->operands[term->arity - 1]});
}

static TermId copy_access(Copier *copier, TermId original, Term term) {
    const Cell *cell = copier->context;
    const TermId *operands = term.operands;
    switch (term.op) {
    case OP_LANE:
        return cell_lane(cell);
    case OP_SPAN:
        return mask_of(cell, &term).id;
    case OP_AFTER:
        return copier
            ->copies[copier->from->terms[copier->from->terms[original].operands[0]].operands[0]];
    case OP_LOAD:
    case OP_LOAD_RUN:
        return graph_select(copier->to, mask_of(cell, &term).id, operands[0],
                            operands[term.op == OP_LOAD ? 2 : 1]);
    case OP_STORE:
    case OP_STORE_RUN:
        return graph_select(copier->to, mask_of(cell, &term).id, operands[1], operands[0]);
    default:
        return NO_TERM;
    }
}

Cell *cell_new(const Target *target, const Graph *from, Type t, Graph *to) {
    Cell *cell = g_new(Cell, 1);
    *cell = (Cell){.expanded = graph_new(), .expansions = g_new(TermId, from->count), .t = t};
    for (TermId id = 0; id < from->count; id++)
        cell->expansions[id] = id;
    target_expand(target, EXPAND_MEANING, from, cell->expanded, type_lane(t), cell->expansions,
                  from->count);
    cell->copier = copier_new(cell->expanded, to);
    cell->copier->hook = copy_access;
    cell->copier->context = cell;
    cell->copier->keeps_names = true;
    return cell;
}

void cell_free(Cell *cell) {
    copier_free(cell->copier);
    graph_free(cell->expanded);
    g_free(cell->expansions);
    g_free(cell);
}

TermId cell_value(Cell *cell, TermId id) {
    return copier_copy(cell->copier, cell->expansions[id]);
}

static void require_if(Program *program, Value premise, Value conclusion) {
    program_require(premise.graph, program, pick(premise, conclusion, like(premise, 1)).id);
}

// A span that the matcher finds has some lanes but not all. One that it builds may have any.
static void require_within(const Cell *cell, const Term *term, bool is_source, Program *program) {
    Graph *graph = cell->copier->to;
    const Value first = resize((Value){graph, term->operands[term->arity - 2]}, COUNTING_BITS);
    const Value count = resize((Value){graph, term->operands[term->arity - 1]}, COUNTING_BITS);
    const Value lanes = like(first, cell->t.lanes);
    const Value fits = bit_not(below(lanes, plus(first, count)));
    if (term->op == OP_SPAN && !is_source)
        require_if(program, bit_not(is_zero(count)), fits);
    else
        program_require(
            graph, program,
            bit_and(fits, bit_and(bit_not(is_zero(count)),
                                  below(count, is_source ? lanes : like(first, cell->t.lanes + 1))))
                .id);
}

static void require_access(const Cell *cell, const Term *term, bool is_source, Program *program) {
    const Value mask = mask_of(cell, term);
    const Value writable = own_input(cell, INPUT_WRITABLE, "may be written");
    const Value readable = bit_or(writable, own_input(cell, INPUT_READABLE, "may be read"));
    program_require(mask.graph, program, graph_binary(mask.graph, OP_EQ, mask.id, mask.id));
    require_if(program, mask, op_loads(term->op) ? readable : writable);
    if (term->flags & FLAG_ALIGNED)
        require_if(program, mask, own_input(cell, INPUT_ALIGNED, "is aligned"));
    if (term->flags & FLAG_READABLE && is_source)
        program_require(mask.graph, program, readable.id);
}

void cell_require(Cell *cell, TermId root, bool is_source, Program *program) {
    Graph *graph = cell->copier->to;
    cell_value(cell, root);
    g_autoptr(GArray) order = graph_order(cell->expanded, &cell->expansions[root], 1);
    for (guint i = 0; i < order->len; i++) {
        Term term = graph_term(cell->expanded, id_at(order, i));
        for (uint8_t k = 0; k < term.arity; k++)
            term.operands[k] = cell->copier->copies[term.operands[k]];
        if (term.op == OP_SPAN || term.op == OP_LOAD_RUN || term.op == OP_STORE_RUN)
            require_within(cell, &term, is_source, program);
        if (op_is_access(term.op))
            require_access(cell, &term, is_source, program);
        if (op_has(term.op, TRAIT_DIVIDES))
            program_require(
                graph, program,
                graph_division_is_defined(graph, cell->copier->copies[id_at(order, i)]));
    }
    const Value lane = {graph, cell_lane(cell)};
    if (is_source && cell->t.lanes <= bits_mask(cell->t.bits) && cell->t.lanes != ANY_LANES)
        program_require(graph, program, below(lane, like(lane, cell->t.lanes)).id);
}
