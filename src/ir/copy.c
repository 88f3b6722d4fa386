#include "ir/copy.h"

#include "ir/cell.h"
#include "ir/eval.h"

#include <string.h>

Copier *copier_new(const Graph *from, Graph *to) {
    Copier *copier = g_new(Copier, 1);
    *copier = (Copier){.from = from, .to = to, .t = TYPE_T};
    copier->copies = g_new(TermId, from->count + 1);
    memset(copier->copies, 0xFF, from->count * sizeof(TermId));
    return copier;
}

void copier_free(Copier *copier) {
    g_free(copier->copies);
    g_free(copier);
}

void copier_bind(Copier *copier, TermId original, TermId copy) {
    copier->copies[original] = copy;
}

void copier_bind_inputs(Copier *copier, const TermId *arguments, size_t count) {
    for (TermId id = 0; id < copier->from->count; id++) {
        const Term *term = &copier->from->terms[id];
        if (term->op == OP_INPUT && term->imm < count)
            copier_bind(copier, id, arguments[(size_t)term->imm]);
    }
}

static TermId fold(Graph *graph, const Term *term) {
    if (!op_has(term->op, TRAIT_FOLDS) || term->flags)
        return cell_fold_span(graph, term);
    Lane operands[MAX_OPERANDS] = {0};
    for (uint8_t i = 0; i < term->arity; i++) {
        const Term *operand = &graph->terms[term->operands[i]];
        if (operand->op != OP_CONST || operand->type.bits > MAX_BITS)
            return NO_TERM;
        operands[i].bits = operand->imm;
    }
    const uint32_t width = graph_type(graph, term->operands[0]).bits;
    const Lane value = eval_term(term, width, operands);
    return value.poison ? NO_TERM : graph_const(graph, term->type, value.bits);
}

static TermId copy_one(Copier *copier, TermId id) {
    Term term = graph_term(copier->from, id);
    term.type = type_instantiate(term.type, copier->t);
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = copier->copies[term.operands[i]];
    TermId copy = copier->hook ? copier->hook(copier, id, term) : NO_TERM;
    if (copy == NO_TERM && copier->folds)
        copy = fold(copier->to, &term);
    if (copy == NO_TERM)
        copy = term.op == OP_FREEZE ? graph_freeze(copier->to, term.operands[0])
                                    : graph_add(copier->to, term);
    if (copier->keeps_names && graph_name(copier->from, id))
        graph_set_name(copier->to, copy, graph_name(copier->from, id));
    return copy;
}

TermId copier_copy(Copier *copier, TermId id) {
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_array_append_val(stack, id);
    while (copier->copies[id] == NO_TERM) {
        const TermId top = id_at(stack, stack->len - 1);
        const Term term = graph_term(copier->from, top);
        uint8_t next = 0;
        while (next < term.arity && copier->copies[term.operands[next]] != NO_TERM)
            next++;
        if (next < term.arity) {
            g_array_append_vals(stack, &term.operands[next], 1);
        } else {
            copier->copies[top] = copy_one(copier, top);
            g_array_set_size(stack, stack->len - 1);
        }
    }
    return copier->copies[id];
}

Facts copier_copy_facts(Copier *copier, const Facts *facts) {
    Facts copies = *facts;
    for (Fact *fact = copies.facts; fact < copies.facts + copies.count; fact++) {
        TermId *const terms[] = {&fact->value, &fact->least, &fact->most, &fact->clear};
        for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
            *terms[i] = *terms[i] == NO_TERM ? NO_TERM : copier_copy(copier, *terms[i]);
    }
    return copies;
}

TermId graph_inline(Graph *to, const Graph *from, TermId root, Type t, const TermId *arguments,
                    size_t count) {
    g_autoptr(Copier) copier = copier_new(from, to);
    copier->t = t;
    copier->folds = true;
    copier_bind_inputs(copier, arguments, count);
    return copier_copy(copier, root);
}

GBytes *graph_key(const Graph *graph, const TermId *roots, size_t count) {
    g_autoptr(GArray) order = graph_order(graph, roots, count);
    g_autofree uint32_t *places = g_new(uint32_t, graph->count);
    GByteArray *key = g_byte_array_new();
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        places[id_at(order, i)] = i;
        const uint16_t head[] = {(uint16_t)term->op, term->flags,      (uint16_t)term->type.kind,
                                 term->type.bits,    term->type.lanes, term->arity};
        g_byte_array_append(key, (const guint8 *)head, sizeof head);
        if (!op_is_lanewise(term->op) && term->op != OP_INPUT && term->op != OP_CHOICE)
            g_byte_array_append(key, (const guint8 *)&term->imm, sizeof term->imm);
        for (uint8_t k = 0; k < term->arity; k++)
            g_byte_array_append(key, (const guint8 *)&places[term->operands[k]], sizeof *places);
    }
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(key, (const guint8 *)&places[roots[i]], sizeof *places);
    return g_byte_array_free_to_bytes(key);
}
