#include "llvm/import/relations.h"

#include "llvm/import/lane_shares.h"
#include "llvm/import/match.h"
#include "llvm/import/memory.h"

// What speaks for a partner.
enum {
    SAME_NAME = 32,
    SAME_START = 16,
    SAME_TYPE = 8,
    IS_FREE = 4,
    SAME_STEP = 2,
    SAME_OPERATION = 1
};

// What the target's phi is, where its partner is `source`.
static TermId related(Importer *importer, const Carried *own, TermId source) {
    static const Op CASTS[] = {
        [RELATION_ZEXT] = OP_ZEXT, [RELATION_SEXT] = OP_SEXT, [RELATION_TRUNC] = OP_TRUNC};
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, own->first);
    if (own->relation != RELATION_SAME)
        source = graph_unary(graph, CASTS[own->relation], type, source);
    if (own->shift == 0)
        return source;
    return type.kind == TYPE_POINTER
               ? pointer_moved(importer, source,
                               graph_const(graph, address_type(importer), own->shift))
               : graph_binary(graph, OP_ADD, source, graph_const(graph, type, own->shift));
}

typedef enum { STAGE_FIRST, STAGE_VALUE, STAGE_NEXT } Stage;

static TermId term_at(const Cut *source, uint32_t partner, Stage stage) {
    const Carried *carried = &g_array_index(source->carried, Carried, partner);
    return stage == STAGE_FIRST   ? carried->first
           : stage == STAGE_VALUE ? carried->value
                                  : carried->next;
}

// What the source's phis make of the target's at that stage of a trip.
static TermId expected_at(Importer *importer, const Cut *source, const Carried *own, Stage stage) {
    if (!own->shares)
        return related(importer, own, term_at(source, own->partner, stage));
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, own->first);
    TermId vector = graph_const(graph, type, 0);
    for (uint32_t lane = 0; lane < type.lanes; lane++) {
        TermId sum = NO_TERM;
        for (guint i = 0; i < own->shares->len; i++) {
            const LaneShare share = g_array_index(own->shares, LaneShare, i);
            if (share.to != lane)
                continue;
            const TermId part =
                graph_extract(graph, term_at(source, share.partner, stage), share.from);
            sum = sum == NO_TERM ? part : graph_binary(graph, OP_ADD, sum, part);
        }
        vector = sum == NO_TERM ? vector : graph_insert(graph, vector, sum, lane);
    }
    return vector;
}

// Sets the shift by which the two differ on entry. False if they mostly differ by more than that.
static bool find_shift(Importer *importer, Carried *own, const Carried *partner) {
    Sampler *sampler = importer->interface->pairing->sampler;
    const Type type = graph_type(importer->graph, own->first);
    const Sample *ours = sample_of(sampler, own->first);
    const Sample *theirs = sample_of(sampler, related(importer, own, partner->first));
    if (samples_agreement(ours, theirs) > SAMPLE_COUNT / 2)
        return true;
    const uint64_t mask =
        (uint64_t)bits_mask(type.kind == TYPE_POINTER ? type.bits / 2U : type.bits);
    const uint64_t shift = (ours->at[0] - theirs->at[0]) & mask;
    uint32_t agreement = 0;
    for (uint32_t i = 0; i < SAMPLE_COUNT; i++)
        agreement += ((ours->at[i] - theirs->at[i]) & mask) == shift;
    if (agreement > SAMPLE_COUNT / 2 && type.kind != TYPE_FLOAT && type.lanes == 0)
        own->shift = shift;
    return own->shift != 0;
}

static bool fits(Relation relation, Type source, Type target) {
    if (relation == RELATION_SAME)
        return type_equal(source, target);
    return source.kind == TYPE_INT && target.kind == TYPE_INT && source.lanes == target.lanes &&
           (relation == RELATION_TRUNC ? source.bits > target.bits : source.bits < target.bits);
}

static char *relation_key(const Cut *target, guint index, const Carried *carried) {
    return g_strdup_printf("%p %u %u %u", (void *)target->header, index, carried->partner,
                           carried->relation);
}

// The instruction that gives the phi its next value, if there is just one.
static LLVMValueRef step_of(LLVMValueRef phi) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef step = LLVMIsAInstruction(LLVMGetIncomingValue(phi, i));
        if (step && LLVMGetNumOperands(step) == 2 && LLVMGetOperand(step, 0) == phi)
            return step;
    }
    return NULL;
}

static uint32_t likeness(const Cut *target, const Carried *own, const Carried *partner) {
    bool is_free = true;
    for (guint i = 0; i < target->carried->len; i++)
        is_free &= g_array_index(target->carried, Carried, i).partner != own->partner;
    LLVMValueRef steps[] = {step_of(own->phi), step_of(partner->phi)};
    uint64_t amounts[] = {0, 0};
    const bool steps_alike = steps[0] && steps[1] ? LLVMGetInstructionOpcode(steps[0]) ==
                                                        LLVMGetInstructionOpcode(steps[1])
                                                  : steps[0] == steps[1];
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (steps[i] && !constant_splat(LLVMGetOperand(steps[i], 1), &amounts[i]))
            amounts[i] = 0;
    const char *name = function_name(own->phi);
    return (*name && g_str_equal(name, function_name(partner->phi)) ? SAME_NAME : 0U) +
           (own->relation == RELATION_SAME && is_free ? SAME_TYPE : 0) + (is_free ? IS_FREE : 0) +
           (amounts[0] == amounts[1] ? SAME_STEP : 0) + (steps_alike ? SAME_OPERATION : 0);
}

typedef struct {
    Carried carried;
    uint32_t likeness;
} Guess;

static int by_likeness(const void *a, const void *b) {
    return (int)((const Guess *)b)->likeness - (int)((const Guess *)a)->likeness;
}

static GArray *guesses_for(Importer *importer, const Cut *source, const Cut *target, Carried own) {
    GArray *guesses = g_array_new(FALSE, FALSE, sizeof(Guess));
    for (own.partner = 0; own.partner < source->carried->len; own.partner++) {
        const Carried *partner = &g_array_index(source->carried, Carried, own.partner);
        for (own.relation = 0; own.relation < RELATION_COUNT; own.relation++) {
            g_autofree char *key = relation_key(target, target->carried->len, &own);
            own.shift = 0;
            if (!fits(own.relation, graph_type(importer->graph, partner->value),
                      graph_type(importer->graph, own.first)) ||
                g_hash_table_contains(importer->interface->pairing->ruled_out, key))
                continue;
            const bool starts_alike = importer->graph->terms[partner->first].op == OP_UNDEF ||
                                      find_shift(importer, &own, partner);
            const Guess guess = {own, likeness(target, &own, partner) +
                                          (starts_alike && !own.shift ? SAME_START : 0)};
            if (starts_alike || guess.likeness >= SAME_NAME)
                g_array_append_val(guesses, guess);
        }
    }
    g_array_sort(guesses, by_likeness);
    return guesses;
}

// What uses the next value after the loop is then about the source's lanes too.
static void expect_next(Importer *importer, const Cut *source, const Carried *own) {
    for (unsigned i = 0; i < LLVMCountIncoming(own->phi); i++)
        g_hash_table_insert(importer->interface->pairing->expected,
                            LLVMGetIncomingValue(own->phi, i),
                            GUINT_TO_POINTER(expected_at(importer, source, own, STAGE_NEXT)));
}

TermId relate(Importer *importer, const Cut *source, const Cut *target, Carried *carried) {
    g_autoptr(GArray) guesses = guesses_for(importer, source, target, *carried);
    Guess by_lanes = {*carried, 0};
    by_lanes.carried.shares =
        g_hash_table_lookup(importer->interface->pairing->lane_shares, carried->phi);
    if (by_lanes.carried.shares && by_lanes.carried.shares->len > 0)
        g_array_append_val(g_array_set_size(guesses, 0), by_lanes);
    for (guint i = 0; i < guesses->len; i++) {
        const Carried *guess = &g_array_index(guesses, Guess, i).carried;
        if (target_refines(importer, target->entered,
                           expected_at(importer, source, guess, STAGE_FIRST), carried->first,
                           i == 0 ? EFFORT_GOAL : EFFORT_GUESS)) {
            *carried = *guess;
            if (carried->shares)
                expect_next(importer, source, carried);
            return expected_at(importer, source, carried, STAGE_VALUE);
        }
    }
    return NO_TERM;
}

// Only a trip shows how the lanes of a vector are made, so the guess is for the next try.
static bool learns_lanes(Importer *importer, const Cut *source, const Carried *own) {
    GHashTable *known = importer->interface->pairing->lane_shares;
    if (type_of_lane(LLVMTypeOf(own->phi)) == LLVMTypeOf(own->phi) ||
        g_hash_table_contains(known, own->phi))
        return false;
    GArray *shares = guess_lane_shares(importer, source, own);
    g_hash_table_insert(known, own->phi, shares);
    return shares->len > 0;
}

static bool is_named_alike(const Cut *source, const Carried *own) {
    const char *name = function_name(own->phi);
    return own->relation == RELATION_SAME && *name &&
           g_str_equal(name,
                       function_name(g_array_index(source->carried, Carried, own->partner).phi));
}

// A wrong guess may spoil others, so the one to blame is the first that no name speaks for.
void check_relations(Importer *importer, const Cut *source, const Cut *target) {
    Pairing *pairing = importer->interface->pairing;
    const Carried *broken = NULL;
    bool is_blamed = false;
    for (guint i = 0; i < target->carried->len; i++) {
        const Carried *own = &g_array_index(target->carried, Carried, i);
        const bool is_related = own->partner != NO_PARTNER || own->shares;
        if (is_related && (is_blamed || (source->end && target_refines(importer, target->goes_round,
                                                                       expected_at(importer, source,
                                                                                   own, STAGE_NEXT),
                                                                       own->next, EFFORT_GOAL))))
            continue;
        const bool has_learnt = learns_lanes(importer, source, own);
        broken = !broken && (is_related || has_learnt) ? own : broken;
        if (!has_learnt && own->partner != NO_PARTNER && !is_named_alike(source, own))
            is_blamed = g_hash_table_add(pairing->ruled_out, relation_key(target, i, own));
        pairing->may_try_again |= has_learnt || is_blamed;
    }
    if (broken)
        refuse(importer, "%s is not shown to keep step with a value of the source",
               name_of(importer, broken->phi));
}
