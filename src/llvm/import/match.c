#include "llvm/import/match.h"

#include "llvm/access.h"
#include "llvm/import/invariants.h"
#include "llvm/import/memory.h"

enum {
    MAX_TRIES = 4,
    MAX_EFFORTS = 2, // of those, the tries that may be more than a guess
    // What speaks for a candidate, beside each sample on which it agrees:
    SAME_NAME = 8,
    SAME_LEAVES = 6,
    SAME_PATH = 2,
    LEAST_AGREEMENT = 11,
};

typedef struct {
    TermId term;
    uint32_t score;
} Match;

// The best so far, in order.
typedef struct {
    Match at[MAX_TRIES + 1];
    uint32_t count;
} Shortlist;

// With no source, the target is to be true.
static bool is_lemma(Importer *importer, Path path, TermId source, TermId target, Effort effort) {
    Lemmas *lemmas = &importer->interface->pairing->lemmas;
    return source == NO_TERM
               ? lemma_holds(lemmas, (Guarded){path, target}, effort)
               : lemma_refines(lemmas, path, (TermId[]){source, target}, false, effort);
}

bool target_refines(Importer *importer, Path path, TermId source, TermId target, Effort effort) {
    if (!takes_no_more_licence(importer, source, target))
        return false;
    if (is_lemma(importer, path, source, target, EFFORT_GUESS) ||
        (add_invariants(importer, EFFORT_GUESS) &&
         is_lemma(importer, path, source, target, EFFORT_GUESS)))
        return true;
    if (effort == EFFORT_GUESS)
        return false;
    add_invariants(importer, EFFORT_GOAL);
    return is_lemma(importer, path, source, target, EFFORT_GOAL);
}

bool target_holds(Importer *importer, Guarded goal) {
    return target_refines(importer, goal.path, NO_TERM, goal.condition, EFFORT_GOAL);
}

static void shortlist(Shortlist *list, Match match) {
    uint32_t place = list->count;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->at[i].term == match.term)
            return;
    for (; place > 0 && list->at[place - 1].score < match.score; place--)
        list->at[place] = list->at[place - 1];
    list->at[place] = match;
    list->count = MIN(list->count + 1, MAX_TRIES);
}

// Whether only arithmetic uses it. A proof about that may need it to be no poison.
static bool is_intermediate(LLVMValueRef instruction) {
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsAGetElementPtrInst(user) && !LLVMIsABinaryOperator(user) &&
            !LLVMIsACastInst(user))
            return false;
    }
    return true;
}

// A freeze or a term without flags may be there to make no poison, which its match would.
static bool would_lose_purpose(const Importer *importer, const Candidate *source,
                               const Candidate *target) {
    const Term *own = &importer->graph->terms[target->term];
    const Term *other = &importer->graph->terms[source->term];
    if (own->op == OP_FREEZE)
        return other->op != OP_FREEZE;
    return target->name && !own->flags && other->flags & (FLAG_NSW | FLAG_NUW) &&
           !g_str_equal(target->name, source->name) && is_intermediate(importer->instruction);
}

// A condition may also have been turned round.
static Shortlist find_alike(Importer *importer, const GArray *candidates, const Candidate *target) {
    Graph *graph = importer->graph;
    const Type type = graph_type(graph, target->term);
    Shortlist list = {0};
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *each = &g_array_index(candidates, Candidate, i);
        const bool is_here = each->path == target->path;
        if (!type_equal(type, graph_type(graph, each->term)) || (!target->name && !is_here))
            continue;
        const uint32_t agreement = samples_agreement(target->sample, each->sample);
        const bool is_named_so = target->name
                                     ? *target->name && g_str_equal(target->name, each->name)
                                     : target->owner != NO_TERM && target->owner == each->owner;
        const uint32_t bonus = (is_named_so ? SAME_NAME : 0U) + (is_here ? SAME_PATH : 0U) +
                               (target->sample->leaves == each->sample->leaves ? SAME_LEAVES : 0U);
        // There is no proof without a branch, so one that looks unlike is tried too.
        const bool is_needed = !target->name && type.bits == 1;
        if (is_needed || (type.bits == 1 && SAMPLE_COUNT - agreement >= LEAST_AGREEMENT && bonus))
            shortlist(&list,
                      (Match){graph_binary(graph, OP_XOR, each->term, graph_const(graph, type, 1)),
                              SAMPLE_COUNT - agreement + bonus});
        if ((is_needed || is_named_so ||
             agreement >= (is_here ? LEAST_AGREEMENT : SAMPLE_COUNT - 2)) &&
            !would_lose_purpose(importer, each, target))
            shortlist(&list, (Match){each->term, agreement + bonus});
    }
    return list;
}

static bool is_in_use(const Pairing *pairing, TermId id) {
    return id < pairing->is_in_use->len && pairing->is_in_use->data[id];
}

static void put_in_use(Importer *importer, TermId id) {
    GByteArray *marks = importer->interface->pairing->is_in_use;
    while (marks->len <= id)
        g_byte_array_append(marks, &(guint8){false}, 1);
    if (marks->data[id])
        return;
    marks->data[id] = true;
    const Term term = graph_term(importer->graph, id);
    for (uint8_t i = 0; i < term.arity; i++)
        put_in_use(importer, term.operands[i]);
}

static bool chooses_as_often(const Importer *importer, TermId source) {
    uint32_t loop = loop_of_choice(importer, source);
    while (loop != importer->loop && loop != 0)
        loop = source_cut(importer, loop)->around;
    return loop == importer->loop;
}

// A source that freezes, or makes a NaN, picks what the target does. It can do so just once.
static bool refines_by_choice(Importer *importer, TermId source, TermId target) {
    Pairing *pairing = importer->interface->pairing;
    if (!term_chooses(&importer->graph->terms[source]) || is_in_use(pairing, source) ||
        !chooses_as_often(importer, source) || !takes_no_more_licence(importer, source, target) ||
        !lemma_refines(&pairing->lemmas, importer->place.is_reached, (TermId[]){source, target},
                       true, EFFORT_GUESS))
        return false;
    reserve_instance(importer, source);
    return true;
}

static TermId match_term(Importer *importer, const GArray *candidates, Candidate own,
                         Effort effort) {
    const Path path = own.path;
    const TermId target = own.term;
    const Shortlist list = find_alike(importer, candidates, &own);
    for (uint32_t i = 0; i < list.count; i++) {
        const TermId source = list.at[i].term;
        if (source == target || refines_by_choice(importer, source, target) ||
            target_refines(importer, path, source, target,
                           i < MAX_EFFORTS ? effort : EFFORT_GUESS)) {
            put_in_use(importer, source);
            return source;
        }
    }
    return target;
}

// Only the result of an instruction has a name, if an empty one.
static Candidate candidate_for(Importer *importer, TermId term, const char *name, TermId owner) {
    return (Candidate){term, here(importer), name, owner,
                       sample_of(importer->interface->pairing->sampler, term)};
}

static void note_load(Importer *importer, LLVMValueRef instruction, TermId value,
                      TermId first_new) {
    Pairing *pairing = importer->interface->pairing;
    Access access;
    if (value < first_new || !access_decode(instruction, &access))
        return;
    g_hash_table_add(pairing->lemmas.excerpts.loads, GUINT_TO_POINTER(value));
    sampler_add_load(pairing->sampler, value, import_fields(importer, access.pointer).at[0]);
}

Fields match_value(Importer *importer, LLVMValueRef instruction, Fields value) {
    Pairing *pairing = importer->interface->pairing;
    for (uint32_t i = 0; i < value.count && !pairing->is_survey; i++) {
        note_load(importer, instruction, value.at[i], importer->first_new);
        const Candidate own =
            candidate_for(importer, value.at[i], function_name(instruction), NO_TERM);
        if (importer->side == SIDE_SOURCE) {
            g_array_append_val(pairing->candidates, own);
            continue;
        }
        put_in_use(importer, value.at[i]);
        const TermId expected =
            GPOINTER_TO_UINT(g_hash_table_lookup(pairing->expected, instruction));
        if (expected && target_refines(importer, own.path, expected, own.term, EFFORT_GOAL))
            put_in_use(importer, value.at[i] = expected);
        else if (!value.ties && value.at[i] >= pairing->lemmas.excerpts.first_of_target &&
                 importer->graph->terms[value.at[i]].arity > 0)
            value.at[i] = match_term(importer, pairing->candidates, own, EFFORT_GUESS);
    }
    return value;
}

static bool is_same_use(Importer *importer, Use use, TermId source, TermId target) {
    const Term term = graph_term(importer->graph, target);
    if (use == USE_BRANCH && term.op == OP_XOR &&
        graph_is_const(importer->graph, term.operands[1], 1) && term.operands[0] == source)
        return true;
    if (use != USE_ADDRESS)
        return source == target;
    const Location own = locate(importer, source);
    const Location at = locate(importer, target);
    return own.root == at.root && own.base == at.base && own.offset == at.offset;
}

// A term that the source has may still stand for another, as after common subexpressions are
// joined.
TermId match_use(Importer *importer, Use use, TermId term, TermId owner) {
    Pairing *pairing = importer->interface->pairing;
    if (!pairing || pairing->is_survey || is_refused(importer))
        return term;
    GArray *uses = pairing->uses[use];
    const Candidate own = candidate_for(importer, term, NULL, owner);
    if (importer->side == SIDE_SOURCE) {
        g_array_append_val(uses, own);
        return term;
    }
    const Paths *paths = &importer->interface->paths;
    for (guint i = 0; i < uses->len; i++) {
        const Candidate *each = &g_array_index(uses, Candidate, i);
        if (is_same_use(importer, use, each->term, term) &&
            path_and(paths, each->path, here(importer)) != paths->never)
            return term;
    }
    return match_term(importer, uses, own, EFFORT_GOAL);
}
