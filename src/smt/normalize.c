#include "smt/normalize.h"

#include "ir/copy.h"
#include "ir/value.h"
#include "smt/poison.h"
#include "smt/trial.h"

enum { MAX_ROUNDS = 8, WORD_BITS = 64 };

// ---- Values and poison

typedef struct {
    TermId value; // means nothing where it is poison
    TermId is_poison;
} Split;

Part normal_part(const Term *variable) {
    return (Part){(TermId)variable->imm, (uint8_t)(variable->imm >> 32), variable->imm >> 40};
}

static TermId variable_for(Simplifier *simplifier, const Term *original, Part part,
                           uint32_t width) {
    return graph_add(
        simplifier->graph,
        (Term){.op = original->op,
               .type = type_int(width),
               .flags = original->op == OP_INPUT ? FLAG_NOUNDEF : original->flags,
               .imm = part.original | (Bits)part.low << 32 | (Bits)part.is_poison << 40});
}

// A pointer is two variables, an address and a provenance.
static Split split_variable(Simplifier *simplifier, const Term *term, TermId id) {
    const uint32_t width = term->type.bits;
    const bool is_input = term->op == OP_INPUT;
    const uint32_t low = is_input && term->flags & FLAG_POINTER ? width / 2 : MIN(width, WORD_BITS);
    Split split = {variable_for(simplifier, term, (Part){id, 0, false}, low),
                   is_input && !(term->flags & (FLAG_NOUNDEF | FLAG_SYMBOL))
                       ? variable_for(simplifier, term, (Part){id, 0, true}, 1)
                       : simple_const(simplifier, 1, 0)};
    if (low == width)
        return split;
    const TermId high = variable_for(simplifier, term, (Part){id, low, false}, width - low);
    const TermId raised = arithmetic_scale(
        simplifier, simplify_resize(simplifier, OP_ZEXT, high, width), (Bits)1 << low);
    split.value = simplify_binary(simplifier, OP_ADD,
                                  simplify_resize(simplifier, OP_ZEXT, split.value, width), raised);
    return split;
}

// The value of an arm that is poison would only hide the other.
static Split split_select(Simplifier *simplifier, TermId condition, Split a, Split b) {
    const Graph *graph = simplifier->graph;
    const TermId value = graph_is_const(graph, a.is_poison, 1) ? b.value
                         : graph_is_const(graph, b.is_poison, 1)
                             ? a.value
                             : logic_select(simplifier, condition, a.value, b.value);
    return (Split){value, logic_select(simplifier, condition, a.is_poison, b.is_poison)};
}

static Split split_operation(Simplifier *simplifier, Term term, const Split *splits) {
    TermId is_poison = simple_const(simplifier, 1, 0);
    for (uint8_t i = term.op == OP_BOX; i < term.arity; i++) {
        is_poison = logic_or(simplifier, is_poison, splits[term.operands[i]].is_poison);
        term.operands[i] = splits[term.operands[i]].value;
    }
    if (term.op == OP_BOX)
        term.operands[0] = simple_const(simplifier, term.type.bits, 0);
    Term plain = term;
    plain.flags = 0;
    const TermId value = simplify_term(simplifier, plain);
    return (Split){value, term.op == OP_BOX ? is_poison
                                            : logic_or(simplifier, is_poison,
                                                       poison_condition(simplifier, &term, value))};
}

static Split split_term(Simplifier *simplifier, const Graph *from, TermId id, const Split *splits) {
    const Term *term = &from->terms[id];
    const TermId *operands = term->operands;
    const TermId never = simple_const(simplifier, 1, 0);
    switch (term->op) {
    case OP_INPUT:
    case OP_CHOICE:
        return split_variable(simplifier, term, id);
    case OP_CONST:
        return (Split){simple_const(simplifier, term->type.bits, term->imm), never};
    case OP_POISON:
        return (Split){simple_const(simplifier, term->type.bits, 0),
                       simple_const(simplifier, 1, 1)};
    case OP_THAW:
        return split_select(simplifier, splits[operands[0]].is_poison, splits[operands[1]],
                            (Split){splits[operands[0]].value, never});
    case OP_SELECT: {
        const Split condition = splits[operands[0]];
        const Split arm =
            split_select(simplifier, condition.value, splits[operands[1]], splits[operands[2]]);
        return (Split){arm.value, logic_or(simplifier, condition.is_poison, arm.is_poison)};
    }
    default:
        return split_operation(simplifier, *term, splits);
    }
}

// The terms that the form is made of, in order.
static GArray *terms_needed(const Graph *graph, TermId condition, NormalForm form) {
    GArray *order = graph_order(graph, &condition, 1);
    g_autofree bool *is_needed = g_new0(bool, graph->count);
    is_needed[condition] = true;
    guint first = order->len;
    for (guint i = order->len; i-- > 0;) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        if (!is_needed[id])
            continue;
        for (uint8_t k = 0; k < term->arity; k++)
            is_needed[term->operands[k]] |=
                term->op != OP_BOX || (k == 0) == (form == NORMAL_EXACT);
        g_array_index(order, TermId, --first) = id;
    }
    return g_array_remove_range(order, 0, first);
}

static Normal without_poison(const Graph *from, TermId condition, NormalForm form) {
    g_autoptr(GArray) order = terms_needed(from, condition, form);
    g_autoptr(GArray) choices = choices_among(from, order);
    const bool are_few = choices_are_few(from, choices);
    g_autofree Split *splits = g_new(Split, from->count);
    g_auto(Simplifier) simplifier = simplifier_new(graph_new(), form == NORMAL_EXPANDED);
    const TermId never = simple_const(&simplifier, 1, 0);
    TermId holds = never;
    for (uint32_t way = 0; way < (are_few ? 1U << choices->len : 1); way++) {
        for (guint i = 0, made = 0; i < order->len; i++) {
            const TermId id = id_at(order, i);
            const Term *term = &from->terms[id];
            if (are_few && term_is_our_choice(term))
                splits[id] = (Split){simple_const(&simplifier, 1, way >> made++), never};
            else if (term->op == OP_BOX && form == NORMAL_EXACT)
                splits[id] = splits[term->operands[0]];
            else
                splits[id] = split_term(&simplifier, from, id, splits);
        }
        const TermId is_sound = logic_not(&simplifier, splits[condition].is_poison);
        holds =
            logic_or(&simplifier, holds, logic_and(&simplifier, is_sound, splits[condition].value));
    }
    return (Normal){simplifier.graph, holds};
}

// ---- Assumptions

static gint compare_literals(gconstpointer a, gconstpointer b) {
    const Literal *first = a;
    const Literal *second = b;
    return first->height != second->height
               ? (first->height > second->height) * 2 - 1
               : (first->term > second->term) - (first->term < second->term);
}

GArray *normal_literals(Normal normal) {
    const Graph *graph = normal.graph;
    g_autofree uint32_t *heights = g_new0(uint32_t, normal.holds + 1UL);
    g_autofree uint8_t *values = g_new0(uint8_t, normal.holds + 1UL); // a bit for each
    for (TermId id = 0; id <= normal.holds; id++)
        for (uint8_t k = 0; k < graph->terms[id].arity; k++)
            heights[id] = MAX(heights[id], heights[graph->terms[id].operands[k]] + 1);
    GArray *literals = g_array_new(FALSE, FALSE, sizeof(Literal));
    values[normal.holds] = 1U << false;
    for (TermId id = normal.holds + 1; id-- > 0;) {
        const Term *term = &graph->terms[id];
        for (uint8_t value = 0; value < 2; value++) {
            if (!(values[id] >> value & 1))
                continue;
            if (negated_term(graph, id) != NO_TERM) {
                values[term->operands[0]] |= (uint8_t)(1U << !value);
            } else if (term->op == OP_AND && value) {
                values[term->operands[0]] |= 1U << true;
                values[term->operands[1]] |= 1U << true;
            } else {
                g_array_append_vals(literals, &(Literal){id, value, heights[id]}, 1);
            }
        }
    }
    g_array_sort(literals, compare_literals);
    return literals;
}

static TermId simplify_again(Copier *copier, TermId original, Term term) {
    (void)original;
    if (term.arity == 0)
        return NO_TERM;
    // The simplifier has put a thaw of its own around the operand, if that needs one.
    return term.op == OP_THAW ? term.operands[0] : simplify_term(copier->context, term);
}

// Each literal is simplified under those before it, so together they still say the same. What one
// says is known by the time that the terms above it are built.
static Normal assume_literals(Normal normal, bool expands_products) {
    g_autoptr(GArray) literals = normal_literals(normal);
    Graph *graph = graph_new();
    g_auto(Simplifier) simplifier = simplifier_new(graph, expands_products);
    g_autoptr(Copier) copier = copier_new(normal.graph, graph);
    copier->hook = simplify_again;
    copier->context = &simplifier;
    const TermId always = simple_const(&simplifier, 1, 1);
    TermId fails = always;
    for (guint i = 0; i < literals->len; i++) {
        const Literal literal = g_array_index(literals, Literal, i);
        const TermId term = simple_known(&simplifier, copier_copy(copier, literal.term));
        const TermId needed = literal.value ? term : logic_not(&simplifier, term);
        if (graph_is_const(graph, needed, 0))
            return (Normal){graph, always};
        logic_assume(&simplifier, needed);
        if (needed != always)
            fails = fails == always ? needed : graph_binary(graph, OP_AND, fails, needed);
    }
    return (Normal){graph, bit_not((Value){graph, fails}).id};
}

static guint size_of(Normal normal) {
    g_autoptr(GArray) order = graph_order(normal.graph, &normal.holds, 1);
    return order->len;
}

Normal normal_form(const Graph *graph, TermId condition, NormalForm form) {
    Normal normal = without_poison(graph, condition, form);
    guint size = size_of(normal);
    for (uint32_t round = 0; round < MAX_ROUNDS && size > 1; round++) {
        const Normal next = assume_literals(normal, form == NORMAL_EXPANDED);
        const guint old_size = size;
        normal_clear(&normal);
        normal = next;
        size = size_of(normal);
        if (size >= old_size && round > 0)
            break;
    }
    return normal;
}

void normal_clear(Normal *normal) {
    g_clear_pointer(&normal->graph, graph_free);
}
