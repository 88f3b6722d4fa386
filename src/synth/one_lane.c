#include "synth/one_lane.h"

#include "ir/copy.h"
#include "target/intrinsic.h"

typedef struct {
    const Target *target;
    Type t;
    bool fits;
} View;

static uint32_t size_of(Type type) {
    return type_lane_count(type) * type.bits;
}

static uint32_t lane_bits(Type type, Type t) {
    return type.bits == 1 ? 1 : size_of(type) / type_lane_count(t);
}

// A constant's lane at another width.
static TermId regroup(View *view, Graph *to, const Term *constant, uint32_t bits) {
    Bits value = constant->imm;
    for (uint32_t filled = constant->type.bits; filled < MAX_BITS; filled *= 2)
        value |= value << filled;
    view->fits &=
        bits >= constant->type.bits || (value & bits_mask(MAX_BITS - bits)) == value >> bits;
    return graph_const(to, type_int(bits), value);
}

static TermId copy_call(Copier *copier, const Term *original, Term call) {
    View *view = copier->context;
    const Record *record = target_callee(view->target, original);
    const Type at = term_call(original).intrinsic_at;
    const Type t = record->has_words ? view->t : at;
    g_autofree char *name = intrinsic_name(view->target, record, at);
    g_autofree char *name_here = intrinsic_name(view->target, record, t);
    view->fits &= record->is_lanewise && t.lanes == view->t.lanes && !g_strcmp0(name, name_here);
    for (uint8_t i = 0; view->fits && i < call.arity; i++) {
        const Term *operand = &copier->from->terms[original->operands[i]];
        if (!record_takes_scalar(record, i))
            continue;
        view->fits = operand->op == OP_CONST;
        call.operands[i] = record->repeats_scalar
                               ? regroup(view, copier->to, operand, t.bits)
                               : graph_const(copier->to, type_lane(t), operand->imm);
    }
    return view->fits ? graph_inline(copier->to, record->graph, record->meaning, type_lane(t),
                                     call.operands, call.arity)
                      : graph_const(copier->to, TYPE_BOOL, 0);
}

static TermId copy_to_one_lane(Copier *copier, TermId original, Term term) {
    View *view = copier->context;
    const uint32_t bits = lane_bits(term.type, view->t);
    const bool is_cast = term.op == OP_BITCAST || (term.op == OP_SPREAD && term.type.bits == 1);
    if (term.op == OP_CONST && (term.type.lanes == 0 || bits == 0 || bits > MAX_BITS))
        return NO_TERM;
    if (term.op == OP_CONST)
        return regroup(view, copier->to, &term, bits);
    if (term.op == OP_CALL)
        return copy_call(copier, &copier->from->terms[original], term);
    if (term.op == OP_ALL || (is_cast && graph_type(copier->to, term.operands[0]).bits == bits))
        return term.operands[0];
    const bool is_bitwise = term.op == OP_INPUT || term.op == OP_AND || term.op == OP_OR ||
                            term.op == OP_XOR || term.op == OP_UNDEF;
    view->fits &= !op_has(term.op, TRAIT_CROSSES_LANES) && bits > 0 && bits <= MAX_BITS &&
                  (term.type.lanes == view->t.lanes ||
                   (is_bitwise && term.type.lanes && (term.type.bits > 1 || term.op != OP_INPUT)) ||
                   (term.type.bits == 1 && term.type.lanes == 0 && term.op == OP_AND));
    if (!view->fits)
        return graph_const(copier->to, TYPE_BOOL, 0);
    term.type = type_int(bits);
    return term.op == OP_FREEZE ? NO_TERM : graph_add(copier->to, term);
}

TermId one_lane_copy(const Target *target, const Graph *from, TermId root, Type t, Graph *to) {
    View view = {target, t, true};
    g_autoptr(Copier) copier = copier_new(from, to);
    copier->hook = copy_to_one_lane;
    copier->context = &view;
    root = copier_copy(copier, root);
    return view.fits ? root : NO_TERM;
}

static bool has_view(const Target *target, const Graph *graph, TermId root, Type t) {
    g_autoptr(Graph) scratch = graph_new();
    return one_lane_copy(target, graph, root, t, scratch) != NO_TERM;
}

// The lanes that the first operation on numbers reads or, failing that, those of a later one.
bool one_lane_type(const Target *target, const Graph *graph, TermId root, Type *t) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        const Type read =
            term->arity ? graph_type(graph, term->operands[term->arity - 1]) : term->type;
        if ((term->arity == 0 || term->op == OP_BITCAST) && id_at(order, i) != root)
            continue;
        *t = term->op == OP_CALL ? term_call(term).intrinsic_at : read.bits > 1 ? read : term->type;
        t->kind = TYPE_INT;
        if ((t->bits > 1 || id_at(order, i) == root) && has_view(target, graph, root, *t))
            return true;
    }
    return false;
}

static TermId recast(Graph *graph, TermId value, Type type) {
    const Type old = graph_type(graph, value);
    if (old.bits == type.bits && old.lanes == type.lanes)
        return value;
    return graph_cast(graph, type.bits == 1 ? OP_SPREAD : OP_BITCAST, type, value);
}

static TermId copy_to_all_lanes(Copier *copier, TermId original, Term term) {
    (void)original;
    term.type.lanes = ((const Type *)copier->context)->lanes;
    for (TermId id = 0; term.op == OP_INPUT && id < copier->to->count; id++)
        if (copier->to->terms[id].op == OP_INPUT && copier->to->terms[id].imm == term.imm)
            return recast(copier->to, id, term.type);
    return term.op == OP_FREEZE ? NO_TERM : graph_add(copier->to, term);
}

TermId one_lane_widen(const Graph *lane, TermId root, Type t, Graph *whole, Type result) {
    g_autoptr(Copier) copier = copier_new(lane, whole);
    copier->hook = copy_to_all_lanes;
    copier->context = &t;
    return recast(whole, copier_copy(copier, root), result);
}
