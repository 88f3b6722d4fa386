// Each step takes a condition that is not met, and passes the value that it should have down to a
// variable, inverting the operations on the way. The change stays unless it breaks more than it
// mends, and now and then even so.
#include "smt/repair.h"

#include "ir/eval.h"

enum { SEED = 2016, MAX_EVALUATIONS = 400000, SETBACK_ODDS = 8 };

typedef struct {
    const Graph *graph;
    Lane *values;
    Random random;
} Repair;

// That a term should have this value.
typedef struct {
    TermId term;
    Bits bits;
} Demand;

static uint32_t draw(Repair *repair, uint32_t limit) {
    return random_below(&repair->random, limit);
}

// Mostly close to an end.
static Bits up_to(Repair *repair, Bits most, uint32_t width) {
    const Bits step = draw(repair, 2) ? draw(repair, 3) : bits_random(&repair->random, width);
    const Bits within = most == ~(Bits)0 ? step : step % (most + 1);
    return draw(repair, 4) ? within : most - within;
}

// A value below `other` or above it, by `gap` at least.
static Bits beside(Repair *repair, Bits other, bool is_below, uint8_t gap, bool is_signed,
                   uint32_t width) {
    const Bits bias = is_signed ? bits_sign(width) : 0;
    const Bits room = is_below ? other ^ bias : bits_mask(width) - (other ^ bias);
    const Bits distance = gap + up_to(repair, room - MIN(room, gap), width);
    return is_below ? other - distance : other + distance;
}

static Bits invert_product(Bits wanted, Bits factor) {
    if (factor == 0)
        return wanted;
    const uint32_t places = bits_trailing_zeros(factor);
    return (wanted >> places) * bits_inverse(factor >> places);
}

// A value for one operand under which the term would be `wanted`, or may well be.
static Bits invert(Repair *repair, const Term *term, uint8_t position, Bits wanted) {
    const uint32_t width = graph_type(repair->graph, term->operands[position]).bits;
    const Bits own = repair->values[term->operands[position]].bits;
    const Bits other = repair->values[term->operands[term->arity - 1 - position]].bits;
    const uint32_t places = (uint32_t)(other % MAX_BITS);
    const bool is_left = position == 0;
    if (!is_left && op_has(term->op, TRAIT_SHIFTS))
        return draw(repair, width);
    // clang-format off
    switch (term->op) {
    case OP_ADD:   return wanted - other;
    case OP_SUB:   return is_left ? wanted + other : other - wanted;
    case OP_MUL:   return invert_product(wanted, other);
    case OP_XOR:   return wanted ^ other;
    case OP_AND:   return wanted | (own & ~other);
    case OP_OR:    return wanted & (own | ~other);
    case OP_SHL:   return wanted >> places;
    case OP_LSHR:
    case OP_ASHR:  return wanted << places | (own & bits_mask(places));
    case OP_UDIV:
    case OP_SDIV:  return is_left ? wanted * other : 1 + draw(repair, 4);
    case OP_TRUNC: return wanted | (draw(repair, 4) ? own & ~bits_mask(term->type.bits) : 0);
    case OP_EQ:    return wanted ? other : beside(repair, other, draw(repair, 2), 1, true, MIN(width, MAX_BITS));
    case OP_ULT:
    case OP_SLT:   return beside(repair, other, is_left == wanted, (uint8_t)wanted, term->op == OP_SLT, MIN(width, MAX_BITS));
    default:       return wanted;
    }
    // clang-format on
}

static bool is_fixed(const Repair *repair, TermId id) {
    return repair->graph->terms[id].op == OP_CONST;
}

static Demand pass_through_select(Repair *repair, const Term *term, Bits wanted) {
    const bool takes_first = repair->values[term->operands[0]].bits;
    const TermId taken = term->operands[takes_first ? 1 : 2];
    const bool other_fits = repair->values[term->operands[takes_first ? 2 : 1]].bits == wanted;
    return is_fixed(repair, taken) || draw(repair, other_fits ? 2 : 8) == 0
               ? (Demand){term->operands[0], !takes_first}
               : (Demand){taken, wanted};
}

static Demand pass_down(Repair *repair, Demand demand) {
    const Term *term = &repair->graph->terms[demand.term];
    if (term->op == OP_SELECT)
        return pass_through_select(repair, term, demand.bits);
    uint8_t position = (uint8_t)draw(repair, term->arity);
    const bool is_met_there = term->op == OP_AND && term->type.bits == 1 &&
                              repair->values[term->operands[position]].bits == demand.bits;
    if (is_met_there || is_fixed(repair, term->operands[position]))
        position = (uint8_t)(term->arity - 1 - position);
    const TermId operand = term->operands[position];
    const uint32_t width = MIN(graph_type(repair->graph, operand).bits, MAX_BITS);
    const Bits bits = width > 1 && draw(repair, 16) == 0
                          ? bits_random(&repair->random, width)
                          : invert(repair, term, position, demand.bits);
    return (Demand){operand, bits & bits_mask(width)};
}

// Returns their number, and picks one of them.
static uint32_t count_unmet(Repair *repair, const GArray *literals, Demand *picked) {
    uint32_t count = 0;
    for (guint i = 0; i < literals->len; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        if (repair->values[literal->term].bits != literal->value && draw(repair, ++count) == 0)
            *picked = (Demand){literal->term, literal->value};
    }
    return count;
}

bool repair_finds_failure(Normal normal, uint32_t steps, Lane *values) {
    g_autoptr(GArray) order = graph_order(normal.graph, &normal.holds, 1);
    g_autoptr(GArray) literals = normal_literals(normal);
    Repair repair = {normal.graph, values, {SEED}};
    Demand demand = {0};
    eval_terms(normal.graph, order, values);
    uint32_t unmet = count_unmet(&repair, literals, &demand);
    for (steps = MIN(steps, MAX_EVALUATIONS / order->len); unmet && steps; steps--) {
        while (normal.graph->terms[demand.term].arity > 0)
            demand = pass_down(&repair, demand);
        const Demand undo = {demand.term, values[demand.term].bits};
        values[demand.term].bits = demand.bits;
        eval_terms(normal.graph, order, values);
        const uint32_t before = unmet;
        unmet = count_unmet(&repair, literals, &demand);
        if (unmet <= before || draw(&repair, SETBACK_ODDS) == 0)
            continue;
        values[undo.term].bits = undo.bits;
        eval_terms(normal.graph, order, values);
        unmet = count_unmet(&repair, literals, &demand);
    }
    return unmet == 0;
}
