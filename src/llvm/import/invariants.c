// Houdini's way: take all guesses for true, and withdraw any that then does not hold on entry or
// after a trip, until the rest support each other.
#include "llvm/import/invariants.h"

#include "llvm/import/memory.h"

enum { MAX_LIMIT_DEPTH = 4 };

// `(phi & mask) compare bound`, unless that is poison. Of a pointer, it is about the provenance.
typedef struct {
    const Cut *cut;
    const Carried *carried;
    Op compare;
    Bits mask;
    TermId bound;
    uint32_t fact;
} Invariant;

static TermId invariant_of(Importer *importer, const Invariant *invariant, TermId value) {
    Graph *graph = importer->graph;
    if (graph_type(graph, value).kind == TYPE_POINTER)
        value = provenance_of(importer, value);
    const Type type = graph_type(graph, value);
    if (invariant->mask != bits_mask(type.bits))
        value = graph_binary(graph, OP_AND, value, graph_const(graph, type, invariant->mask));
    return graph_binary(graph, OP_THAW,
                        graph_binary(graph, invariant->compare, value, invariant->bound),
                        graph_const(graph, type_with_bits(type, 1), 1));
}

static void guess(GArray *guesses, Invariant base, Op compare, TermId bound) {
    base.compare = compare;
    base.bound = bound;
    g_array_append_val(guesses, base);
}

// The bits that are set on entry, or that a trip adds.
static void guess_bits(Importer *importer, Invariant base, GArray *guesses) {
    Sampler *sampler = importer->interface->pairing->sampler;
    const Carried *carried = base.carried;
    const Type type = graph_type(importer->graph, carried->value);
    const TermId zero = graph_const(importer->graph, type, 0);
    uint64_t low = 0;
    uint64_t high = 0;
    for (uint32_t i = 0; i < SAMPLE_COUNT; i++) {
        const uint64_t first = sample_of(sampler, carried->first)->at[i];
        const uint64_t next = sample_of(sampler, carried->next)->at[i];
        low |= first | (next - sample_of(sampler, carried->value)->at[i]);
        high |= first | next;
    }
    guess(guesses, base, OP_SGE, zero);
    if (carried->first != zero)
        guess(guesses, base, OP_NE, zero);
    for (uint32_t bits = CHAR_BIT; bits < type.bits; bits *= 2)
        if (high >> bits == 0)
            guess(guesses, base, OP_ULE, graph_const(importer->graph, type, bits_mask(bits)));
    base.mask &= (low & -low) - 1;
    if (low != 0 && base.mask != 0)
        guess(guesses, base, OP_EQ, zero);
}

static bool is_fixed(const Graph *graph, const Cut *cut, TermId id, uint32_t depth) {
    const Term *term = &graph->terms[id];
    bool is_so = term->op == OP_CONST || (depth > 0 && term->op >= OP_ADD && term->op < OP_FREEZE);
    for (uint8_t i = 0; is_so && i < term->arity; i++)
        is_so = is_fixed(graph, cut, term->operands[i], depth - 1);
    return is_so || id < cut->first_term;
}

// A counter goes one way from its start, and no further than what it is compared with.
static void guess_range(Importer *importer, Invariant base, GArray *guesses) {
    static const Op ORDERS[][2] = {{OP_SGE, OP_SMIN}, {OP_SLE, OP_SMAX}, {OP_ULE, OP_UMAX}};
    Graph *graph = importer->graph;
    const Carried *carried = base.carried;
    const GArray *branches = importer->interface->pairing->uses[USE_BRANCH];
    for (guint i = 0; i < branches->len; i++) {
        const Term test = graph_term(graph, g_array_index(branches, Candidate, i).term);
        const TermId limit = test.operands[1];
        if (test.op < OP_EQ || test.op > OP_SLE ||
            !is_fixed(graph, base.cut, limit, MAX_LIMIT_DEPTH) ||
            (test.operands[0] != carried->value && test.operands[0] != carried->next))
            continue;
        guess(guesses, base, OP_ULT, limit);
        guess(guesses, base, OP_SLT, limit);
        for (size_t k = 0; k < G_N_ELEMENTS(ORDERS); k++) {
            guess(guesses, base, ORDERS[k][0], carried->first);
            guess(guesses, base, ORDERS[k][0],
                  graph_binary(graph, ORDERS[k][1], carried->first, limit));
        }
        return;
    }
}

static GArray *all_guesses(Importer *importer, Effort effort) {
    const GPtrArray *cuts = importer->interface->pairing->cuts[SIDE_SOURCE];
    GArray *guesses = g_array_new(FALSE, FALSE, sizeof(Invariant));
    for (guint i = 0; i < cuts->len; i++) {
        const Cut *cut = cuts->pdata[i];
        for (guint k = 0; cut->end && k < cut->carried->len; k++) {
            const Carried *carried = &g_array_index(cut->carried, Carried, k);
            const Type type = graph_type(importer->graph, carried->value);
            const Invariant base = {cut, carried, .mask = bits_mask(type.bits)};
            if (type.kind == TYPE_POINTER && type.lanes == 0 && effort == EFFORT_GOAL)
                guess(guesses, (Invariant){cut, carried, .mask = bits_mask(type.bits / 2U)}, OP_EQ,
                      provenance_of(importer, carried->first));
            if (type.kind != TYPE_INT || type.bits == 1 || type.bits > 64)
                continue;
            (effort == EFFORT_GUESS ? guess_bits : guess_range)(importer, base, guesses);
        }
    }
    return guesses;
}

// Only the loops that have been entered by then may be relied on.
static bool is_kept(Importer *importer, const Invariant *invariant, bool on_entry) {
    Lemmas *lemmas = &importer->interface->pairing->lemmas;
    const Cut *cut = invariant->cut;
    const uint32_t horizon = lemmas->horizon;
    lemmas->horizon = on_entry ? cut->number : cut->end;
    const TermId value = on_entry ? invariant->carried->first : invariant->carried->next;
    const bool holds = lemma_holds(lemmas,
                                   (Guarded){on_entry ? cut->entered : cut->goes_round,
                                             invariant_of(importer, invariant, value)},
                                   EFFORT_GUESS);
    lemmas->horizon = horizon;
    return holds;
}

static bool add_round(Importer *importer, Effort effort) {
    Pairing *pairing = importer->interface->pairing;
    g_autoptr(GArray) guesses = all_guesses(importer, effort);
    for (guint i = 0; i < guesses->len; i++) {
        Invariant *each = &g_array_index(guesses, Invariant, i);
        each->fact = lemmas_add_fact(
            &pairing->lemmas,
            (Guarded){each->cut->entered, invariant_of(importer, each, each->carried->value)},
            each->cut->number);
    }
    for (guint before = 0; before != guesses->len;) {
        before = guesses->len;
        for (guint i = 0; i < guesses->len;) {
            const Invariant *each = &g_array_index(guesses, Invariant, i);
            if (is_kept(importer, each, true) && is_kept(importer, each, false)) {
                i++;
                continue;
            }
            lemmas_withdraw(&pairing->lemmas, each->fact);
            g_array_remove_index(guesses, i);
        }
    }
    return guesses->len > 0;
}

bool add_invariants(Importer *importer, Effort effort) {
    Pairing *pairing = importer->interface->pairing;
    bool has_any = false;
    while (pairing->invariant_rounds <= effort)
        has_any |= add_round(importer, pairing->invariant_rounds++);
    return has_any;
}
