#include "ir/excerpt.h"

enum { MAX_TERMS = 3000, BOTH_SIDES = 1 << SIDE_SOURCE | 1 << SIDE_TARGET };

// What is plain to see of a term.
enum { IS_STEADY = 1, IS_NEVER_POISON = 2, IS_SETTLED = 3, HAS_NO_INPUT = 4, HAS_LOOSE_LANES = 8 };

// A term that the excerpt has.
typedef struct {
    TermId id;
    uint8_t sides;   // a bit for each that reaches it
    uint8_t own;     // the levels that are left for it as a part of those
    uint8_t asked;   // and as a part of a premise
    bool is_assumed; // whether a premise reaches it
    bool is_open;    // whether its operands are there too
    TermId copy;
} Part;

Excerpts excerpts_new(const Paths *paths, bool inputs_may_be_undef) {
    return (Excerpts){paths, NO_TERM, inputs_may_be_undef, g_hash_table_new(NULL, NULL),
                      g_byte_array_new()};
}

void excerpts_clear(Excerpts *excerpts) {
    g_hash_table_unref(excerpts->loads);
    g_byte_array_unref(excerpts->traits);
}

static bool makes_no_poison(const Term *term) {
    return !term->flags && !op_has(term->op, TRAIT_DIVIDES | TRAIT_SHIFTS) &&
           ((term->op >= OP_ADD && term->op < OP_FREEZE) || term->op == OP_SETTLE ||
            term->op == OP_ANCHOR || term->op == OP_FACT || term->op == OP_BITCAST ||
            term->op == OP_EXTRACT || term->op == OP_SPREAD || term->op == OP_THAW);
}

static uint8_t traits_from(const Excerpts *excerpts, const Term *term) {
    const uint8_t *known = excerpts->traits->data;
    if (term->op == OP_INPUT)
        return term->flags & FLAG_NOUNDEF      ? IS_SETTLED
               : excerpts->inputs_may_be_undef ? 0
                                               : IS_STEADY;
    if (term->op == OP_FREEZE)
        return IS_SETTLED;
    uint8_t traits = term->op == OP_UNDEF ? 0 : IS_SETTLED | HAS_NO_INPUT;
    for (uint8_t i = 0; i < term->arity; i++)
        traits &= known[term->operands[i]];
    if (term->op != OP_CONST && !makes_no_poison(term))
        traits &= (uint8_t)~IS_NEVER_POISON;
    if (term->op == OP_THAW)
        traits |= known[term->operands[1]] & IS_NEVER_POISON;
    return term->op == OP_SETTLE || term->op == OP_ANCHOR ? traits | IS_STEADY : traits;
}

// Whether what one lane is at a use has no bearing on another. Memory holds each byte by itself.
static bool has_loose_lanes(const Excerpts *excerpts, TermId id) {
    const Graph *graph = excerpts->paths->graph;
    const Term *term = &graph->terms[id];
    bool is_loose = true;
    for (uint8_t i = 0; i < term->arity && term->type.lanes > 1; i++) {
        const uint8_t traits = excerpts->traits->data[term->operands[i]];
        const bool spreads =
            term->op != OP_INSERT && term->op != OP_PICK && term->op != OP_CONCAT &&
            term->op != OP_INTERLEAVE &&
            type_lane_count(graph_type(graph, term->operands[i])) < term->type.lanes;
        is_loose &= traits & IS_STEADY || (traits & HAS_LOOSE_LANES && !spreads);
    }
    return is_loose || term->op == OP_OVERLAY ||
           g_hash_table_contains(excerpts->loads, GUINT_TO_POINTER(id));
}

static uint8_t traits_of(Excerpts *excerpts, TermId id) {
    while (excerpts->traits->len <= id) {
        const TermId next = excerpts->traits->len;
        uint8_t traits =
            traits_from(excerpts, &excerpts->paths->graph->terms[next]) & (uint8_t)~HAS_LOOSE_LANES;
        if (traits & IS_STEADY || has_loose_lanes(excerpts, next))
            traits |= HAS_LOOSE_LANES;
        g_byte_array_append(excerpts->traits, &traits, 1);
    }
    return excerpts->traits->data[id];
}

bool excerpts_may_cut(Excerpts *excerpts, TermId id) {
    return traits_of(excerpts, id) & HAS_LOOSE_LANES;
}

// ---- Which terms

// Nothing is learnt from stopping at one of these.
static bool is_free(Excerpts *excerpts, TermId id, bool is_shared) {
    const Term *term = &excerpts->paths->graph->terms[id];
    switch (term->op) {
    case OP_ZEXT:
    case OP_SEXT:
    case OP_SETTLE:
    case OP_ANCHOR:
        return true;
    case OP_OVERLAY:
    case OP_PICK:
    case OP_INSERT:
    case OP_EXTRACT:
    case OP_BITCAST:
    case OP_SPREAD:
    case OP_THAW:
        return !is_shared;
    case OP_SELECT:
        return !is_shared && (term_is_path(excerpts->paths, id) ||
                              term_is_path(excerpts->paths, term->operands[0]));
    default:
        return false;
    }
}

static bool stays_closed(const Excerpts *excerpts, const Conjecture *conjecture, const Part *part,
                         Depth depth) {
    const Term *term = &excerpts->paths->graph->terms[part->id];
    if (term->op == OP_INPUT || (term->op == OP_FACT && !depth.has_all))
        return true;
    const bool is_compared =
        conjecture->values[SIDE_SOURCE] != NO_TERM && part->sides && part->sides != BOTH_SIDES;
    if (depth.stops_at_settled && !is_compared &&
        g_hash_table_contains(conjecture->settled, GUINT_TO_POINTER(part->id)))
        return true;
    if (g_hash_table_contains(excerpts->loads, GUINT_TO_POINTER(part->id)) && !depth.has_all)
        return !depth.has_loads || part->sides == BOTH_SIDES || !part->sides;
    return part->id < excerpts->first_of_target &&
           (term_chooses(term) || (term->op == OP_SETTLE && term->imm)) &&
           !(conjecture->source_chooses && part->id == conjecture->values[SIDE_SOURCE]);
}

// `parts` is in descending order. Those up to `done` have been looked at.
static void reach(GArray *parts, guint done, Part part) {
    guint low = done;
    for (guint high = parts->len; low < high;) {
        const guint middle = (low + high) / 2;
        if (g_array_index(parts, Part, middle).id > part.id)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == parts->len || g_array_index(parts, Part, low).id != part.id)
        g_array_insert_vals(parts, low, &(Part){.id = part.id}, 1);
    Part *known = &g_array_index(parts, Part, low);
    known->sides |= part.sides;
    known->is_assumed |= part.is_assumed;
    known->own = MAX(known->own, part.own);
    known->asked = MAX(known->asked, part.asked);
}

// All users of a term come before it, so it is known by then whether both sides reach it.
static void look_at(Excerpts *excerpts, const Conjecture *conjecture, Depth depth, GArray *parts,
                    guint index) {
    Part part = g_array_index(parts, Part, index);
    const bool is_shared = part.sides == BOTH_SIDES;
    const bool is_counted = excerpts_may_cut(excerpts, part.id) &&
                            !is_free(excerpts, part.id, is_shared || !part.sides) &&
                            !(traits_of(excerpts, part.id) & HAS_NO_INPUT) &&
                            part.id < excerpts->first_of_target;
    part.own = is_shared ? MIN(part.own, depth.shared) : part.own;
    const Term term = graph_term(excerpts->paths->graph, part.id);
    if (stays_closed(excerpts, conjecture, &part, depth) ||
        (is_counted && term.arity > 0 && part.own == 0 && part.asked == 0))
        return;
    g_array_index(parts, Part, index).is_open = true;
    if (is_counted && part.own > 0)
        part.own--;
    if (is_counted && part.asked > 0)
        part.asked--;
    for (uint8_t i = 0; i < term.arity; i++)
        reach(parts, index + 1,
              (Part){.id = term.operands[i],
                     .sides = part.sides,
                     part.own,
                     part.asked,
                     part.is_assumed});
}

static GArray *choose_parts(Excerpts *excerpts, const Conjecture *conjecture, Depth depth) {
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(Part));
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (conjecture->values[side] != NO_TERM)
            reach(parts, 0,
                  (Part){conjecture->values[side], (uint8_t)(1U << side), .own = depth.own});
    for (guint i = 0; conjecture->premises && i < conjecture->premises->len; i++) {
        const Premise premise = g_array_index(conjecture->premises, Premise, i);
        reach(parts, 0, (Part){premise.term, .asked = premise.depth, .is_assumed = true});
    }
    for (guint i = 0; i < parts->len && parts->len <= MAX_TERMS; i++)
        look_at(excerpts, conjecture, depth, parts, i);
    return parts->len <= MAX_TERMS ? g_steal_pointer(&parts) : NULL;
}

GArray *excerpt_terms(Excerpts *excerpts, const Conjecture *conjecture, Depth depth) {
    g_autoptr(GArray) parts = choose_parts(excerpts, conjecture, depth);
    GArray *terms = parts ? g_array_new(FALSE, FALSE, sizeof(TermId)) : NULL;
    for (guint i = 0; parts && i < parts->len; i++)
        g_array_append_vals(terms, &g_array_index(parts, Part, i).id, 1);
    return terms;
}

// ---- The copy

static int by_descending_id(const void *id, const void *part) {
    const TermId own = ((const Part *)part)->id;
    return (own > *(const TermId *)id) - (own < *(const TermId *)id);
}

static const Part *part_of(const GArray *parts, TermId id) {
    return bsearch(&id, parts->data, parts->len, sizeof(Part), by_descending_id);
}

static TermId copy_as_input(Excerpts *excerpts, const Conjecture *conjecture, TermId id,
                            Graph *to) {
    const Term term = graph_term(excerpts->paths->graph, id);
    const uint8_t traits = g_hash_table_contains(conjecture->settled, GUINT_TO_POINTER(id))
                               ? IS_SETTLED
                               : traits_of(excerpts, id);
    const bool is_settled = (traits & IS_SETTLED) == IS_SETTLED;
    const TermId input = graph_input(to, term.type, to->count, is_settled ? FLAG_NOUNDEF : 0);
    return traits & IS_STEADY && !is_settled ? graph_unary(to, OP_ANCHOR, term.type, input) : input;
}

// The source settles a value as an anchor would, which leaves it no choice to make. Nor
// does it get to make those of the target that a premise speaks of.
static TermId copy_open(const Excerpts *excerpts, const GArray *parts, TermId id, Graph *to) {
    Term term = graph_term(excerpts->paths->graph, id);
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = part_of(parts, term.operands[i])->copy;
    if (term.op == OP_SETTLE && (id < excerpts->first_of_target || part_of(parts, id)->is_assumed))
        term.op = OP_ANCHOR;
    return graph_add(to, term);
}

Pair *excerpt_pair(Excerpts *excerpts, const Conjecture *conjecture, Depth depth) {
    g_autoptr(GArray) parts = choose_parts(excerpts, conjecture, depth);
    if (!parts)
        return NULL;
    Pair *pair = pair_new();
    Graph *to = pair->graph;
    Program source = program_total(to, NO_TERM);
    Program target = source;
    for (guint i = parts->len; i-- > 0;) {
        Part *part = &g_array_index(parts, Part, i);
        part->copy = part->is_open ? copy_open(excerpts, parts, part->id, to)
                                   : copy_as_input(excerpts, conjecture, part->id, to);
        const Type type = graph_type(to, part->copy);
        if (part->is_open && g_hash_table_contains(conjecture->settled, GUINT_TO_POINTER(part->id)))
            program_require(
                to, &source,
                graph_binary(to, OP_EQ, graph_unary(to, OP_ANCHOR, type, part->copy), part->copy));
    }
    for (guint i = 0; i < conjecture->premises->len; i++)
        program_require(to, &source,
                        part_of(parts, g_array_index(conjecture->premises, Premise, i).term)->copy);
    const TermId last = part_of(parts, conjecture->values[SIDE_TARGET])->copy;
    Observation observation = {NULL, {target.defined, target.defined}};
    if (conjecture->values[SIDE_SOURCE] == NO_TERM)
        program_require(to, &target, last);
    else
        observation =
            (Observation){NULL, {part_of(parts, conjecture->values[SIDE_SOURCE])->copy, last}};
    g_array_append_val(pair->observations, observation);
    pair->defined[SIDE_SOURCE] = source.defined;
    pair->defined[SIDE_TARGET] = target.defined;
    return pair;
}
