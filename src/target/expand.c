// Replaces the calls of records by their meanings or their spellings.
#include "target/intrinsic.h"

#include "ir/copy.h"

typedef struct {
    const Target *target;
    Expansion expansion;
} Expander;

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
    if (spells && record->spelling == NO_TERM)
        return intrinsic_spelling(expander->target, record, copier->t, copier->to, call.operands);
    g_autoptr(Copier) inner = copier_new(record->graph, copier->to);
    inner->t = copier->t;
    inner->folds = true;
    inner->hook = expand_call;
    inner->context = copier->context;
    copier_bind_inputs(inner, call.operands, call.arity);
    return copier_copy(inner, spells ? record->spelling : record->meaning);
}

// The shuffles that are added here cancel those of the spelling.
static TermId expand_dealt_call(Copier *copier, TermId original, Term call) {
    if (call.op != OP_CALL || term_call(&call).intrinsic_at.bits)
        return NO_TERM;
    const Record *record = target_callee(((const Expander *)copier->context)->target, &call);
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
