// Replaces the calls of records by their meanings or their spellings.
#include "target/intrinsic.h"

#include "ir/copy.h"

typedef struct {
    const Target *target;
    Expansion expansion;
} Expander;

static TermId expand_call(Copier *copier, TermId original, Term call);

static TermId inline_record(Expander *expander, const Record *record, Type t, Graph *graph,
                            const TermId *operands) {
    const bool spells = expander->expansion == EXPAND_SPELLING;
    if (spells && record->spelling == NO_TERM)
        return intrinsic_spelling(expander->target, record, t, graph, operands);
    g_autoptr(Copier) copier = copier_new(record->graph, graph);
    copier->t = t;
    copier->folds = true;
    copier->hook = expand_call;
    copier->context = expander;
    copier_bind_inputs(copier, operands, record->signature.arity);
    return copier_copy(copier, spells ? record->spelling : record->meaning);
}

// ---- A record that is two instructions, a bottom and a top

static TermId moved(Graph *graph, Op op, TermId first, TermId second) {
    Term term = {.op = op,
                 .type = graph_type(graph, first),
                 .arity = OPS[op].arity,
                 .operands = {first, second}};
    (term.arity == 1 ? type_halve_lanes : type_double_lanes)(&term.type);
    return graph_add(graph, term);
}

// One part, which takes the `half` of each W. With `bottom`, it fills in the odd lanes of that.
static TermId spell_part(Copier *copier, const Term *call, uint32_t index, Op half, TermId bottom) {
    Expander *expander = copier->context;
    Graph *graph = copier->to;
    const Record *whole = target_callee(expander->target, call);
    const Type wide = type_of_pairs(copier->t);
    TermId operands[MAX_OPERANDS + 1] = {bottom};
    for (uint8_t i = 0; i < call->arity; i++) {
        TermId operand = call->operands[i];
        if (record_takes_scalar(whole, i))
            operand =
                graph->terms[operand].op == OP_CONST
                    ? graph_const(graph, wide, graph->terms[operand].imm)
                    : graph_resize(graph, OP_ZEXT, moved(graph, OP_LOW, operand, 0), wide.bits);
        else if (record_deals_at(whole, i))
            operand = moved(graph, half, operand, 0);
        operands[i + 1] = operand;
    }
    return inline_record(expander, &expander->target->records[whole->parts[index]], wide, graph,
                         operands + (bottom == NO_TERM));
}

// With its lanes in their places, a W is narrowed by two bottoms, whose even lanes are then joined.
static TermId spell_parts(Copier *copier, const Term *call, bool is_dealt) {
    Graph *graph = copier->to;
    const Record *whole = target_callee(((const Expander *)copier->context)->target, call);
    const bool narrows = !record_deals_at(whole, call->arity);
    const bool takes_halves = is_dealt || narrows;
    const TermId first = spell_part(copier, call, 0, takes_halves ? OP_LOW : OP_EVEN, NO_TERM);
    const TermId second =
        spell_part(copier, call, is_dealt || !narrows, takes_halves ? OP_HIGH : OP_ODD,
                   is_dealt && narrows ? first : NO_TERM);
    if (!narrows)
        return moved(graph, is_dealt ? OP_CONCAT : OP_INTERLEAVE, first, second);
    return is_dealt ? second : moved(graph, OP_EVEN, moved(graph, OP_CONCAT, first, second), 0);
}

// ---- Any call

static TermId expand_call(Copier *copier, TermId original, Term call) {
    const Expander *expander = copier->context;
    if (call.op != OP_CALL)
        return NO_TERM;
    const Record *record = target_callee(expander->target, &call);
    const Type intrinsic_at = term_call(&call).intrinsic_at;
    const bool spells = expander->expansion == EXPAND_SPELLING;
    const bool reads_once = expander->expansion == EXPAND_SOURCE ||
                            (expander->expansion == EXPAND_REPLACEMENT &&
                             record->spelling != record->meaning && record_fits_any_length(record));
    for (uint8_t i = 0; i < call.arity && reads_once; i++)
        if (record_rereads(record, i))
            call.operands[i] =
                graph_add(copier->to, (Term){.op = OP_SETTLE,
                                             .imm = imm_with_instance(i, original),
                                             .type = graph_type(copier->to, call.operands[i]),
                                             .arity = 1,
                                             .operands = {call.operands[i]}});
    if (spells && record->access)
        return NO_TERM;
    if (intrinsic_at.bits)
        return spells ? NO_TERM
                      : intrinsic_meaning(record, intrinsic_at, copier->to, call.operands);
    return spells && record_has_parts(record)
               ? spell_parts(copier, &call, false)
               : inline_record(copier->context, record, copier->t, copier->to, call.operands);
}

// The shuffles that are added here cancel those of the spelling.
static TermId expand_dealt_call(Copier *copier, TermId original, Term call) {
    if (call.op != OP_CALL || term_call(&call).intrinsic_at.bits)
        return NO_TERM;
    const Record *record = target_callee(((const Expander *)copier->context)->target, &call);
    if (record_has_parts(record))
        return spell_parts(copier, &call, true);
    for (uint8_t i = 0; i < call.arity; i++)
        if (record_deals_at(record, i))
            call.operands[i] = lanes_in_order(copier->to, call.operands[i]);
    const TermId result = expand_call(copier, original, call);
    return record_deals_at(record, call.arity) ? lanes_dealt(copier->to, result) : result;
}

void target_expand(const Target *target, Expansion expansion, const Graph *from, Graph *to, Type t,
                   TermId *roots, size_t count) {
    const bool is_dealt = expansion == EXPAND_DEALT_SPELLING;
    Expander expander = {target, is_dealt ? EXPAND_SPELLING : expansion};
    g_autoptr(Copier) copier = copier_new(from, to);
    copier->t = t;
    copier->folds = true;
    copier->keeps_names = true;
    copier->hook = is_dealt ? expand_dealt_call : expand_call;
    copier->context = &expander;
    for (size_t i = 0; i < count; i++)
        roots[i] = copier_copy(copier, roots[i]);
}
