#include "ir/lemma.h"

#include "ir/copy.h"

enum { FACT_DEPTH = 4, WITHDRAWN = UINT32_MAX };

typedef struct {
    Guarded guarded;
    uint32_t rank;
    TermId settled; // the value that it says is neither undef nor poison, or NO_TERM
} Stated;

typedef struct {
    uint32_t fact;
    uint32_t distance; // from the fact to the term that it speaks of
    uint32_t weight;   // the number of the fact's terms that are as near to its top
} Mention;

typedef struct {
    Depth depth;
    uint32_t most_premises;
    Effort effort; // the least at which it is tried
} Level;

static const Level LEVELS[] = {
    {{.own = 6, .shared = 0}, 0, EFFORT_GUESS},
    {{.own = 8, .shared = 1, .stops_at_settled = true, .has_loads = true}, 4, EFFORT_GUESS},
    {{.own = 8, .shared = 2, .has_loads = true}, 6, EFFORT_GUESS},
    {{.own = 16, .shared = 7, .has_loads = true}, 12, EFFORT_GUESS},
    {{.own = 60, .shared = 20, .has_loads = true}, 24, EFFORT_GOAL},
    {{.own = 200, .shared = 30, .has_all = true}, 100, EFFORT_GOAL},
};

Lemmas lemmas_new(const Paths *paths, LemmaProver prover, bool inputs_may_be_undef) {
    return (Lemmas){excerpts_new(paths, inputs_may_be_undef),
                    prover,
                    g_array_new(FALSE, FALSE, sizeof(Stated)),
                    g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                    g_hash_table_new(NULL, NULL),
                    WITHDRAWN};
}

void lemmas_clear(Lemmas *lemmas) {
    excerpts_clear(&lemmas->excerpts);
    g_array_unref(lemmas->facts);
    g_hash_table_unref(lemmas->facts_near);
    g_hash_table_unref(lemmas->known);
}

// ---- Facts

// One use of a value that equals every other says that it is settled.
static TermId settled_by(const Graph *graph, TermId condition) {
    const Term *term = &graph->terms[condition];
    const Term *use = &graph->terms[term->operands[0]];
    return term->op == OP_EQ && (use->op == OP_SETTLE || use->op == OP_ANCHOR) &&
                   use->operands[0] == term->operands[1]
               ? term->operands[1]
               : NO_TERM;
}

static void mention(Lemmas *lemmas, TermId id, Mention mentioned) {
    GArray *mentions = g_hash_table_lookup(lemmas->facts_near, GUINT_TO_POINTER(id));
    if (!mentions) {
        mentions = g_array_new(FALSE, FALSE, sizeof(Mention));
        g_hash_table_insert(lemmas->facts_near, GUINT_TO_POINTER(id), mentions);
    }
    if (mentions->len == 0 ||
        g_array_index(mentions, Mention, mentions->len - 1).fact != mentioned.fact)
        g_array_append_val(mentions, mentioned);
}

static Path path_known(const Lemmas *lemmas, TermId condition) {
    gpointer path = NULL;
    return g_hash_table_lookup_extended(lemmas->known, GUINT_TO_POINTER(condition), NULL, &path)
               ? GPOINTER_TO_UINT(path)
               : lemmas->excerpts.paths->never;
}

uint32_t lemmas_add_fact(Lemmas *lemmas, Guarded fact, uint32_t rank) {
    const Paths *paths = lemmas->excerpts.paths;
    const uint32_t number = lemmas->facts->len;
    const Path before = path_known(lemmas, fact.condition);
    if (rank == 0 && path_implies(paths, fact.path, before))
        return number;
    if (rank == 0) {
        fact.path = path_or(paths, fact.path, before);
        g_hash_table_insert(lemmas->known, GUINT_TO_POINTER(fact.condition),
                            GUINT_TO_POINTER(fact.path));
    }
    const Stated known = {fact, rank, settled_by(paths->graph, fact.condition)};
    g_array_append_val(lemmas->facts, known);
    const Conjecture conjecture = {
        .values = {NO_TERM, known.settled != NO_TERM ? known.settled : fact.condition}};
    for (uint8_t depth = 0; depth <= FACT_DEPTH; depth++) {
        g_autoptr(GArray) terms =
            excerpt_terms(&lemmas->excerpts, &conjecture, (Depth){.own = depth});
        for (guint i = 0; terms && i < terms->len; i++)
            if (paths->graph->terms[id_at(terms, i)].op != OP_CONST)
                mention(lemmas, id_at(terms, i), (Mention){number, depth, terms->len});
    }
    return number;
}

void lemmas_withdraw(Lemmas *lemmas, uint32_t number) {
    g_array_index(lemmas->facts, Stated, number).rank = WITHDRAWN;
}

static int by_weight(const void *a, const void *b) {
    const Mention *first = a;
    const Mention *second = b;
    return first->weight != second->weight ? (int)first->weight - (int)second->weight
                                           : (int)second->fact - (int)first->fact;
}

// The facts that hold on the path and speak of the excerpt, the plainest first.
static GArray *mentions_for(Lemmas *lemmas, Path path, const Conjecture *conjecture, Depth depth) {
    g_autoptr(GArray) terms = excerpt_terms(&lemmas->excerpts, conjecture, depth);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(Mention));
    for (guint i = 0; terms && i < terms->len; i++) {
        const GArray *mentions =
            g_hash_table_lookup(lemmas->facts_near, GUINT_TO_POINTER(id_at(terms, i)));
        for (guint k = 0; mentions && k < mentions->len; k++) {
            const Mention mentioned = g_array_index(mentions, Mention, k);
            const Stated known = g_array_index(lemmas->facts, Stated, mentioned.fact);
            // A fact that came later might speak of the choice that is yet to be made.
            if (known.rank < lemmas->horizon &&
                !(conjecture->source_chooses &&
                  known.guarded.condition >= conjecture->values[SIDE_SOURCE]) &&
                path_implies(lemmas->excerpts.paths, path, known.guarded.path))
                g_array_append_val(all, mentioned);
        }
    }
    g_array_sort(all, by_weight);
    return all;
}

static void add_settled(Lemmas *lemmas, Path path, Depth depth, Conjecture *conjecture) {
    g_autoptr(GArray) mentions = mentions_for(lemmas, path, conjecture, depth);
    for (guint i = 0; i < mentions->len; i++) {
        const Mention mentioned = g_array_index(mentions, Mention, i);
        const TermId settled = g_array_index(lemmas->facts, Stated, mentioned.fact).settled;
        if (settled != NO_TERM && mentioned.distance == 0)
            g_hash_table_add(conjecture->settled, GUINT_TO_POINTER(settled));
    }
}

static void add_premises(Lemmas *lemmas, Path path, const Level *level, Conjecture *conjecture) {
    add_settled(lemmas, path, level->depth, conjecture);
    g_autoptr(GArray) mentions = mentions_for(lemmas, path, conjecture, level->depth);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < mentions->len; i++) {
        const Mention mentioned = g_array_index(mentions, Mention, i);
        const Stated known = g_array_index(lemmas->facts, Stated, mentioned.fact);
        const bool says_more =
            known.settled == NO_TERM || (mentioned.distance > 0 && level->effort == EFFORT_GOAL);
        if (says_more && conjecture->premises->len < level->most_premises &&
            g_hash_table_add(used, GUINT_TO_POINTER(known.guarded.condition)))
            g_array_append_vals(
                conjecture->premises,
                &(Premise){known.guarded.condition,
                           (uint8_t)(mentioned.distance + 1 + level->depth.shared / 2)},
                1);
    }
    if (level->effort == EFFORT_GOAL && !conjecture->source_chooses)
        g_array_append_vals(conjecture->premises, &(Premise){path, level->depth.shared}, 1);
}

// ---- Proofs

static GBytes *key_of(const Pair *excerpt) {
    const TermId *values = g_array_index(excerpt->observations, Observation, 0).values;
    const TermId roots[] = {values[SIDE_SOURCE], values[SIDE_TARGET], excerpt->defined[SIDE_SOURCE],
                            excerpt->defined[SIDE_TARGET]};
    return graph_key(excerpt->graph, roots, G_N_ELEMENTS(roots));
}

static bool is_proved(Lemmas *lemmas, Path path, Conjecture conjecture, Effort effort) {
    g_autoptr(GBytes) last = NULL;
    LemmaAnswer answer = LEMMA_FAILS;
    for (const Level *level = LEVELS;
         level < LEVELS + G_N_ELEMENTS(LEVELS) && level->effort <= effort && answer != LEMMA_PROVED;
         level++) {
        g_autoptr(GArray) premises = g_array_new(FALSE, FALSE, sizeof(Premise));
        g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
        conjecture.premises = premises;
        conjecture.settled = settled;
        if (deadline_passed(lemmas->prover.deadline))
            return false;
        if (level->most_premises > 0)
            add_premises(lemmas, path, level, &conjecture);
        g_autoptr(Pair) excerpt = excerpt_pair(&lemmas->excerpts, &conjecture, level->depth);
        if (!excerpt)
            return false;
        g_autoptr(GBytes) key = key_of(excerpt);
        if (last && g_bytes_equal(key, last))
            continue;
        g_bytes_unref(last);
        last = g_steal_pointer(&key);
        answer = lemmas->prover.decide(lemmas->prover.context, excerpt, last, effort);
        if (answer == LEMMA_TOO_HARD && effort == EFFORT_GUESS)
            return false;
    }
    return answer == LEMMA_PROVED;
}

bool lemma_holds(Lemmas *lemmas, Guarded goal, Effort effort) {
    const Paths *paths = lemmas->excerpts.paths;
    const Path open =
        path_and(paths, goal.path, path_not(paths, path_known(lemmas, goal.condition)));
    return open == paths->never || path_implies(paths, open, path_known(lemmas, paths->never)) ||
           is_proved(lemmas, open, (Conjecture){.values = {NO_TERM, goal.condition}}, effort);
}

static bool is_select_of_path(const Paths *paths, const Term *term) {
    return term->op == OP_SELECT && term_is_path(paths, term->operands[0]);
}

// Where both values turn on one path, each case is a lemma of its own, with the facts of that case.
bool lemma_refines(Lemmas *lemmas, Path path, const TermId values[SIDE_COUNT], bool source_chooses,
                   Effort effort) {
    const Paths *paths = lemmas->excerpts.paths;
    const TermId source = path_resolve(paths, path, values[SIDE_SOURCE]);
    const TermId target = path_resolve(paths, path, values[SIDE_TARGET]);
    if (source == target || path_implies(paths, path, path_known(lemmas, paths->never)))
        return true;
    const Term first = graph_term(paths->graph, source);
    const Term second = graph_term(paths->graph, target);
    if (!is_select_of_path(paths, &first) || second.op != OP_SELECT ||
        first.operands[0] != second.operands[0] || term_is_path(paths, source))
        return is_proved(
            lemmas, path,
            (Conjecture){{source, target},
                         .source_chooses = source_chooses && source == values[SIDE_SOURCE]},
            effort);
    for (uint8_t arm = 1; arm <= 2; arm++) {
        const Path taken = arm == 1 ? first.operands[0] : path_not(paths, first.operands[0]);
        if (!lemma_refines(lemmas, path_and(paths, path, taken),
                           (TermId[]){first.operands[arm], second.operands[arm]}, false, effort))
            return false;
    }
    return true;
}
