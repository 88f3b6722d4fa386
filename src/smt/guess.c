#include "smt/guess.h"

#include "ir/copy.h"
#include "ir/define.h"

#include <string.h>

enum { MAX_GUESS_DEPTH = 256, NEAR_DEPTH = 3 };

static const Bits ALL_BITS = ~(Bits)0;

typedef struct {
    Graph *graph;
    Bits *open_bits; // by id, if it has choices of ours: the bits that no wish has come by for
    TermId *guesses;
    Copier *settler; // puts the guesses in, and so fixes those that are missing
    uint32_t depth;
} Guesser;

static TermId copy_folded(Copier *copier, TermId original, Term term) {
    (void)original;
    return graph_add_folded(copier->to, term);
}

TermId graph_with_choices(Graph *graph, TermId root, const TermId *picks, const GArray *choices) {
    g_autoptr(Copier) copier = copier_new(graph, graph);
    copier->hook = copy_folded;
    for (guint i = 0; i < choices->len; i++)
        copier_bind(copier, id_at(choices, i), picks[id_at(choices, i)]);
    return copier_copy(copier, root);
}

static TermId put_guess(Copier *copier, TermId original, Term term) {
    TermId *guess = &((Guesser *)copier->context)->guesses[original];
    if (!term_is_our_choice(&term))
        return graph_add_folded(copier->to, term);
    if (*guess == NO_TERM)
        *guess = graph_const(copier->to, term.type, 0);
    return *guess;
}

static Value settle(Guesser *guesser, TermId id) {
    return (Value){guesser->graph, copier_copy(guesser->settler, id)};
}

static void set_guess(Guesser *guesser, TermId choice, Value wanted, Bits mask) {
    const Value old = {wanted.graph, guesser->guesses[choice]};
    wanted = or_if_poison(wanted, like(wanted, 0));
    if (old.id == NO_TERM)
        guesser->guesses[choice] = wanted.id;
    else if (~mask & bits_mask(width_of(wanted)))
        guesser->guesses[choice] = bit_or(bit_and(old, like(old, (SignedBits)~mask)),
                                          bit_and(wanted, like(old, (SignedBits)mask)))
                                       .id;
}

// An operand that makes a compare with `other`, on its right, come out as `wanted`.
static Value undo_compare(Op op, Value wanted, Value other) {
    if (op == OP_EQ || op == OP_NE)
        return pick(op == OP_EQ ? wanted : bit_not(wanted), other, bit_not(other));
    const Value least =
        op >= OP_SGT ? (Value){other.graph, graph_sign_bit(other.graph, type_int(width_of(other)))}
                     : like(other, 0);
    const bool is_below = op == OP_ULT || op == OP_ULE || op == OP_SLT || op == OP_SLE;
    return pick(is_below ? wanted : bit_not(wanted), least, bit_not(least));
}

// Of an odd constant; of anything else, 1.
static Value odd_inverse(Value a) {
    const Term term = graph_term(a.graph, a.id);
    return like(a, term.op == OP_CONST && term.imm & 1 ? (SignedBits)bits_inverse(term.imm) : 1);
}

static Value undo_binary(Op op, bool is_left, Value wanted, Value other) {
    if (OPS[op].shape == SHAPE_COMPARE)
        return undo_compare(is_left ? op : OPS[op].swapped, wanted, other);
    // clang-format off
    switch (op) {
    case OP_ADD:  return minus(wanted, other);
    case OP_SUB:  return is_left ? plus(wanted, other) : minus(other, wanted);
    case OP_MUL:  return value_apply(OP_MUL, 0, wanted, odd_inverse(other));
    case OP_XOR:  return bit_xor(wanted, other);
    case OP_SHL:  return is_left ? value_apply(OP_LSHR, 0, wanted, other) : like(wanted, -1);
    case OP_LSHR:
    case OP_ASHR: return is_left ? value_apply(OP_SHL, 0, wanted, other) : like(wanted, -1);
    default:      return op_has(op, TRAIT_DIVIDES) && !is_left ? like(wanted, 0) : wanted;
    }
    // clang-format on
}

static bool is_nearly_a_choice(const Graph *graph, TermId id, uint32_t depth) {
    const Term *term = &graph->terms[id];
    bool is_near = term_is_our_choice(term) && !(term->flags & CHOICE_NAN);
    for (uint8_t i = 0; i < term->arity && depth > 0; i++)
        is_near |= is_nearly_a_choice(graph, term->operands[i], depth - 1);
    return is_near;
}

static void wish(Guesser *guesser, TermId id, Value wanted, Bits mask);

// An arm that is poison, or has the value, is the one to take.
static Value takes_first_arm(Guesser *guesser, const TermId *arms, Value wanted) {
    const Value first = settle(guesser, arms[0]);
    const Value yes = sized(wanted, 1, 1);
    return pick(is_poison(settle(guesser, arms[1])), bit_not(yes),
                or_if_poison(equal(first, wanted), yes));
}

// The bits of the open operand that make the bits `mask` of the result.
static Bits mask_through(const Guesser *guesser, const Term *term, Bits mask) {
    const Term *right = &guesser->graph->terms[term->operands[term->arity - 1]];
    const bool shifts_by_constant =
        op_has(term->op, TRAIT_SHIFTS) && right->op == OP_CONST && right->imm < MAX_BITS;
    if (type_is_wide(right->type))
        return ALL_BITS;
    if (shifts_by_constant)
        return term->op == OP_SHL ? mask >> right->imm : mask << right->imm;
    if (right->op == OP_CONST && (term->op == OP_AND || term->op == OP_OR))
        return mask & (term->op == OP_AND ? right->imm : ~right->imm);
    return term->op == OP_TRUNC || term->op == OP_ZEXT || term->op == OP_THAW ||
                   (term->op >= OP_AND && term->op <= OP_XOR)
               ? mask
               : ALL_BITS;
}

static void wish_through(Guesser *guesser, Term term, Value wanted, Bits mask) {
    const TermId *operands = term.operands;
    const Bits inner = mask_through(guesser, &term, mask);
    if (term.op == OP_SELECT) {
        wish(guesser, operands[1], wanted, mask);
        wish(guesser, operands[2], wanted, mask);
        if (guesser->open_bits[operands[0]] &&
            is_nearly_a_choice(guesser->graph, operands[0], NEAR_DEPTH))
            wish(guesser, operands[0], takes_first_arm(guesser, operands + 1, wanted), 1);
    } else if (term.op == OP_THAW || term.op == OP_AND || term.op == OP_OR) {
        wish(guesser, operands[0], wanted, inner);
        wish(guesser, operands[1], wanted, inner);
    } else if (term.arity == 1) {
        wish(guesser, operands[0], resize(wanted, graph_type(guesser->graph, operands[0]).bits),
             inner);
    } else if (term.op != OP_BOX) {
        const bool is_left = !guesser->open_bits[operands[1]];
        wish(guesser, operands[!is_left],
             undo_binary(term.op, is_left, wanted, settle(guesser, operands[is_left])), inner);
    }
}

static void wish(Guesser *guesser, TermId id, Value wanted, Bits mask) {
    mask &= guesser->open_bits[id];
    if (!mask || guesser->depth == MAX_GUESS_DEPTH)
        return;
    guesser->open_bits[id] &= ~mask;
    guesser->depth++;
    if (guesser->graph->terms[id].op == OP_CHOICE)
        set_guess(guesser, id, wanted, mask);
    else
        wish_through(guesser, graph_term(guesser->graph, id), wanted, mask);
    guesser->depth--;
}

// A choice that selects may pass on as it is has first call on the value.
static void wish_for_copies(Guesser *guesser, TermId root, Value wanted) {
    g_autofree bool *is_passed_on = g_new0(bool, root + 1);
    is_passed_on[root] = true;
    for (TermId id = root + 1; id-- > 0;) {
        const Term term = graph_term(guesser->graph, id);
        for (uint8_t i = term.op == OP_SELECT;
             i < term.arity && (term.op == OP_SELECT || term.op == OP_THAW); i++)
            is_passed_on[term.operands[i]] |= is_passed_on[id];
        if (is_passed_on[id] && term.op == OP_CHOICE)
            wish(guesser, id, wanted, ALL_BITS);
    }
}

// Every NaN on the way to a float aims at that float's payload.
static void wish_for_payloads(Guesser *guesser, TermId root, Value wanted) {
    const uint32_t bits = width_of(wanted);
    g_autoptr(GArray) order = graph_order(guesser->graph, &root, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &guesser->graph->terms[id_at(order, i)];
        if (term_is_our_choice(term) && term->flags & CHOICE_NAN)
            wish(guesser, id_at(order, i),
                 bits == 16 || bits == 32 || bits == 64 ? nan_choice_for(wanted)
                                                        : sized(wanted, NAN_CHOICE_BITS, 0),
                 ALL_BITS);
    }
}

TermId *guess_choices(Graph *graph, const GArray *wishes) {
    const uint32_t count = graph->count;
    g_autofree Bits *open_bits = g_new0(Bits, count);
    g_autoptr(Copier) settler = copier_new(graph, graph);
    Guesser guesser = {graph, open_bits, g_new(TermId, count), settler, 0};
    memset(guesser.guesses, 0xFF, count * sizeof(TermId));
    settler->hook = put_guess;
    settler->context = &guesser;
    for (TermId id = 0; id < count; id++) {
        bool is_open = term_is_our_choice(&graph->terms[id]);
        for (uint8_t k = 0; k < graph->terms[id].arity; k++)
            is_open |= open_bits[graph->terms[id].operands[k]] != 0;
        open_bits[id] = is_open ? bits_mask(graph_type(graph, id).bits) : 0;
    }
    for (guint i = 0; i < wishes->len; i++) {
        const Wish next = g_array_index(wishes, Wish, i);
        wish_for_payloads(&guesser, next.term, (Value){graph, next.value});
        wish_for_copies(&guesser, next.term, (Value){graph, next.value});
        wish(&guesser, next.term, (Value){graph, next.value}, ALL_BITS);
    }
    for (TermId id = 0; id < count; id++)
        if (term_is_our_choice(&graph->terms[id]))
            settle(&guesser, id);
    return guesser.guesses;
}
