#include "llvm/import/code_match.h"

#include "ir/pieces.h"

#include <string.h>

enum {
    VALUE_TRIES = 2,
    PHI_TRIES = 4,
    BRANCH_TRIES = 6,
    HARD_BRANCH_TRIES = 3,
    BRANCH_CANDIDATES = 32,
    MOST_MISMATCHES = 2, // of samples on the path, of which the source may be undefined for some
    MOST_CASES_DEEP = 6,
    LEAST_VARIETY = 4, // of a sample that says enough about a value
};

// What stands for a term of the code, and where.
typedef struct {
    Path path;
    TermId term;
} StandIn;

// A branch of the source, or one case of a switch.
typedef struct {
    Path from;
    Path taken;  // from there
    Path tested; // where the code has had its own test of it
} Fork;

struct CodeMatcher {
    Importer *source;
    Graph *graph;
    const Paths *paths;
    Path followed;
    Lemmas lemmas;
    Sampler *sampler;
    guint assumed_count;
    GHashTable *alike;    // a digest of a sample to an array of StandIn
    GHashTable *pointers; // the numbers from which the source made pointers, to their addresses
    GArray *roundings;    // of StandIn: the source's float operations that are yet to choose
    GArray *phis;         // of StandIn
    GArray *forks;
    GHashTable *values;   // the code's terms to their StandIn
    GHashTable *branches; // the same for its conditions
};

TermId loaded_address(const Graph *graph, TermId pointer) {
    const Term *terms = graph->terms;
    const Term *halves = &terms[terms[pointer].operands[0]];
    return terms[pointer].op == OP_BITCAST && halves->op == OP_INSERT && halves->imm == 1 &&
                   terms[halves->operands[0]].op == OP_INSERT &&
                   terms[halves->operands[1]].op == OP_THAW
               ? terms[halves->operands[0]].operands[1]
               : NO_TERM;
}

const Sample *matcher_sample(CodeMatcher *matcher, TermId id) {
    return sample_of(matcher->sampler, id);
}

// NULL for a value that is much the same on all samples.
static gpointer digest_of(CodeMatcher *matcher, TermId id) {
    const Sample *sample = matcher_sample(matcher, id);
    const Type type = graph_type(matcher->graph, id);
    uint64_t digest = (uint64_t)type_lane_count(type) << 16 | type.bits;
    uint32_t variety = 0;
    for (uint32_t i = 0; i < SAMPLE_COUNT; i++) {
        variety += i == 0 || sample->at[i] != sample->at[i - 1];
        digest = (digest ^ digest >> 29 ^ sample->at[i]) * 0x9E3779B97F4A7C15U;
    }
    return variety < LEAST_VARIETY ? NULL : GSIZE_TO_POINTER(digest >> 16 | 1);
}

static bool is_phi(const CodeMatcher *matcher, TermId id) {
    const Term *term = &matcher->graph->terms[id];
    return term->op == OP_SELECT && term->type.bits > 1 &&
           term_is_path(matcher->paths, term->operands[0]);
}

static void add_value(CodeMatcher *matcher, StandIn value) {
    const Term term = graph_term(matcher->graph, value.term);
    const TermId number = loaded_address(matcher->graph, value.term);
    if (term.type.kind == TYPE_POINTER && number != NO_TERM)
        g_hash_table_insert(matcher->pointers, GUINT_TO_POINTER(number),
                            GUINT_TO_POINTER(address_of(matcher->source, value.term)));
    if (op_has(term.op, TRAIT_MAKES_NAN) ||
        (is_phi(matcher, value.term) && term.type.kind != TYPE_POINTER)) {
        g_array_append_val(term.op == OP_SELECT ? matcher->phis : matcher->roundings, value);
        return;
    }
    gpointer digest = term.type.kind == TYPE_POINTER || term.arity == 0 || term.type.bits == 1
                          ? NULL
                          : digest_of(matcher, value.term);
    if (!digest)
        return;
    if (!g_hash_table_contains(matcher->alike, digest))
        g_hash_table_insert(matcher->alike, digest, g_array_new(FALSE, FALSE, sizeof(StandIn)));
    g_array_append_val(g_hash_table_lookup(matcher->alike, digest), value);
}

// A branch leaves two facts, of which the second is the opposite of the first.
static void add_fork(CodeMatcher *matcher, Guarded first, Guarded second) {
    const Paths *paths = matcher->paths;
    const Term opposite = graph_term(matcher->graph, second.condition);
    if (opposite.op != OP_XOR || opposite.operands[0] != first.condition ||
        first.path == paths->never || second.path == paths->never)
        return;
    const Path from = path_or(paths, first.path, second.path);
    const Fork fork = {from, path_given(paths, first.path, from), paths->never};
    g_array_append_val(matcher->forks, fork);
}

CodeMatcher *code_matcher_new(Importer *source, Path followed, LemmaProver prover) {
    const Interface *interface = source->interface;
    CodeMatcher *matcher = g_new(CodeMatcher, 1);
    *matcher = (CodeMatcher){
        .source = source,
        .graph = source->graph,
        .paths = &interface->paths,
        .followed = followed,
        .lemmas = lemmas_new(&interface->paths, prover, false),
        .sampler = sampler_new(source->graph),
        .alike = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .pointers = g_hash_table_new(NULL, NULL),
        .roundings = g_array_new(FALSE, FALSE, sizeof(StandIn)),
        .phis = g_array_new(FALSE, FALSE, sizeof(StandIn)),
        .forks = g_array_new(FALSE, FALSE, sizeof(Fork)),
        .values = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .branches = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    const GArray *named = interface->pair->named[SIDE_SOURCE];
    for (guint i = 0; i < named->len; i++) {
        const NamedValue value = g_array_index(named, NamedValue, i);
        add_value(matcher, (StandIn){value.is_reached, value.value});
    }
    matcher->lemmas.excerpts.first_of_target = source->graph->count;
    for (guint i = 0; i < source->conditions->len; i++) {
        const Guarded fact = g_array_index(source->conditions, Guarded, i);
        lemmas_add_fact(&matcher->lemmas, fact, 0);
        if (i > 0)
            add_fork(matcher, g_array_index(source->conditions, Guarded, i - 1), fact);
    }
    matcher_catch_up(matcher);
    return matcher;
}

void code_matcher_free(CodeMatcher *matcher) {
    lemmas_clear(&matcher->lemmas);
    sampler_free(matcher->sampler);
    GHashTable *const tables[] = {matcher->alike, matcher->pointers, matcher->values,
                                  matcher->branches};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_array_unref(matcher->roundings);
    g_array_unref(matcher->phis);
    g_array_unref(matcher->forks);
    g_free(matcher);
}

void matcher_catch_up(CodeMatcher *matcher) {
    const GArray *assumed = matcher->source->interface->assumed;
    while (matcher->assumed_count < assumed->len)
        lemmas_add_fact(&matcher->lemmas,
                        (Guarded){matcher->paths->always, id_at(assumed, matcher->assumed_count++)},
                        0);
}

void matcher_add_load(CodeMatcher *matcher, TermId bytes) {
    if (matcher->graph->terms[bytes].op != OP_BITCAST)
        g_hash_table_add(matcher->lemmas.excerpts.loads, GUINT_TO_POINTER(bytes));
}

// ---- Goals

Path where_followed(const CodeMatcher *matcher, Path path) {
    return path_and(matcher->paths, path, matcher->followed);
}

bool is_never_taken(CodeMatcher *matcher, Path path) {
    return lemma_holds(&matcher->lemmas, (Guarded){path, path_not(matcher->paths, path)},
                       EFFORT_GOAL);
}

bool is_infeasible(CodeMatcher *matcher, Path path) {
    return is_never_taken(matcher, where_followed(matcher, path));
}

bool code_holds(CodeMatcher *matcher, Guarded goal) {
    goal.path = where_followed(matcher, goal.path);
    return lemma_holds(&matcher->lemmas, goal, EFFORT_GOAL);
}

Path one_way_along(const CodeMatcher *matcher, Path path) {
    const Paths *paths = matcher->paths;
    const Term term = graph_term(matcher->graph, path);
    if (term.arity == 0)
        return path;
    const Path test = path_where(paths, term.operands[0]);
    const bool takes_first = term.operands[1] != paths->never;
    return path_and(paths, takes_first ? test : path_not(paths, test),
                    one_way_along(matcher, term.operands[takes_first ? 1 : 2]));
}

// Registers that meet are brought to one type, so the selects that a path decides may lie under
// casts.
TermId code_on_path(const CodeMatcher *matcher, Path path, TermId value, uint32_t depth) {
    value = path_resolve(matcher->paths, path, value);
    Term term = graph_term(matcher->graph, value);
    const bool is_plain = term.op == OP_ADD || term.op == OP_SUB || term.op == OP_SHL ||
                          OPS[term.op].shape == SHAPE_CAST;
    if (!is_plain || depth == 0 || value < matcher->lemmas.excerpts.first_of_target)
        return value;
    const TermId first = term.operands[0];
    for (uint8_t i = 0; i < term.arity; i++)
        term.operands[i] = code_on_path(matcher, path, term.operands[i], depth - 1);
    const bool takes_piece =
        term.op == OP_BITCAST ||
        (term.op == OP_TRUNC && term.type.lanes == 0 && term.type.bits % CHAR_BIT == 0);
    return takes_piece && term.operands[0] != first && term.type.bits > 1 &&
                   graph_type(matcher->graph, first).bits % CHAR_BIT == 0
               ? piece_of(matcher->graph, term.operands[0], 0, term.type)
               : graph_add(matcher->graph, term);
}

// Each arm of a phi is a lemma of its own, in which the code's selects are mostly decided too.
static bool refines_by_cases(CodeMatcher *matcher, Path path, TermId source, TermId code,
                             Effort effort, uint32_t depth) {
    const Paths *paths = matcher->paths;
    if (path == paths->never)
        return true;
    source = path_resolve(paths, path, source);
    code = code_on_path(matcher, path, code, MOST_CASES_DEEP);
    const Term phi = graph_term(matcher->graph, source);
    if (source == code || depth == MOST_CASES_DEEP || !is_phi(matcher, source)) {
        const TermId cast = graph_cast(matcher->graph, OP_BITCAST, phi.type, code);
        return lemma_refines(&matcher->lemmas, path, (TermId[]){source, cast}, false, effort);
    }
    return refines_by_cases(matcher, path_and(paths, path, phi.operands[0]), source, code, effort,
                            depth + 1) &&
           refines_by_cases(matcher, path_and(paths, path, path_not(paths, phi.operands[0])),
                            source, code, effort, depth + 1);
}

bool code_refines(CodeMatcher *matcher, Path path, TermId source, TermId code) {
    return refines_by_cases(matcher, where_followed(matcher, path), source, code, EFFORT_GOAL, 0);
}

// ---- Values

// A float without what changes only its sign or its type.
static TermId magnitude_of(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    const bool passes_on = term->op == OP_BITCAST || term->op == OP_FNEG ||
                           (term->op == OP_XOR && graph->terms[term->operands[1]].op == OP_CONST);
    return passes_on ? magnitude_of(graph, term->operands[0]) : id;
}

static bool may_be_one_operand(const Graph *graph, TermId first, TermId second) {
    const Term *a = &graph->terms[first];
    const Term *b = &graph->terms[second];
    return first == second || (a->op == OP_CONST && b->op == OP_CONST &&
                               !((a->imm ^ b->imm) & bits_mask(a->type.bits - 1U)));
}

static bool has_same_shape(Type a, Type b) {
    return a.bits == b.bits && type_lane_count(a) == type_lane_count(b);
}

// How much speaks for the two being one operation.
static int32_t likeness(const Graph *graph, const Term *source, const Term *code) {
    if (!has_same_shape(source->type, code->type))
        return 0;
    int32_t score = source->op == code->op || (source->op == OP_FMULADD && code->op == OP_FMA);
    for (uint8_t i = 0; i < source->arity; i++) {
        bool is_shared = false;
        for (uint8_t k = 0; k < code->arity; k++)
            is_shared |= may_be_one_operand(graph, magnitude_of(graph, source->operands[i]),
                                            magnitude_of(graph, code->operands[k]));
        score += is_shared ? 2 : 0;
    }
    return score;
}

// The source picks the NaN that the code makes, and fuses as the code does. It can do so just once.
static TermId match_rounding(CodeMatcher *matcher, Path path, TermId value) {
    const Term term = graph_term(matcher->graph, value);
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    for (uint32_t try = 0; try < VALUE_TRIES; try++) {
        guint best = G_MAXUINT;
        int32_t best_score = 0;
        for (guint i = 0; i < matcher->roundings->len; i++) {
            const StandIn each = g_array_index(matcher->roundings, StandIn, i);
            const int32_t score =
                likeness(matcher->graph, &matcher->graph->terms[each.term], &term);
            if (score > best_score && !g_hash_table_contains(tried, GUINT_TO_POINTER(i)) &&
                path_and(matcher->paths, each.path, path) != matcher->paths->never) {
                best = i;
                best_score = score;
            }
        }
        if (best == G_MAXUINT)
            break;
        const TermId source = g_array_index(matcher->roundings, StandIn, best).term;
        const TermId cast =
            graph_cast(matcher->graph, OP_BITCAST, graph_type(matcher->graph, source), value);
        if (lemma_refines(&matcher->lemmas, path, (TermId[]){source, cast}, true,
                          best_score > 2 * (term.arity - 1) ? EFFORT_GOAL : EFFORT_GUESS)) {
            g_array_remove_index(matcher->roundings, best);
            return source;
        }
        g_hash_table_add(tried, GUINT_TO_POINTER(best));
    }
    return value;
}

// One that the source computes only elsewhere may be poison here, where the code has a use for it.
static TermId match_value(CodeMatcher *matcher, Path path, TermId value) {
    const GArray *alike = g_hash_table_lookup(matcher->alike, digest_of(matcher, value));
    for (guint i = 0, tries = 0; alike && i < alike->len && tries < VALUE_TRIES; i++) {
        const StandIn each = g_array_index(alike, StandIn, i);
        if (!has_same_shape(graph_type(matcher->graph, each.term),
                            graph_type(matcher->graph, value)) ||
            !path_implies(matcher->paths, path, each.path))
            continue;
        if (refines_by_cases(matcher, path, each.term, value, EFFORT_GUESS, 0))
            return each.term;
        tries++;
    }
    return value;
}

// Off the path two phis may differ as they please, so they are compared on one way along it.
static TermId match_phi(CodeMatcher *matcher, Path path, TermId value) {
    const Path way = one_way_along(matcher, path);
    const Sample *own = matcher_sample(matcher, code_on_path(matcher, way, value, MOST_CASES_DEEP));
    for (guint i = matcher->phis->len, tries = 0; i-- > 0 && tries < PHI_TRIES;) {
        const StandIn each = g_array_index(matcher->phis, StandIn, i);
        if (!has_same_shape(graph_type(matcher->graph, each.term),
                            graph_type(matcher->graph, value)) ||
            !path_implies(matcher->paths, path, each.path) ||
            samples_agreement(own, matcher_sample(matcher, path_resolve(matcher->paths, way,
                                                                        each.term))) < SAMPLE_COUNT)
            continue;
        if (refines_by_cases(matcher, path, each.term, value, EFFORT_GUESS, 0))
            return each.term;
        tries++;
    }
    return value;
}

static TermId match(CodeMatcher *matcher, Path path, TermId value) {
    const Term term = graph_term(matcher->graph, value);
    if (op_has(term.op, TRAIT_MAKES_NAN))
        return match_rounding(matcher, path, value);
    const bool is_cast = OPS[term.op].shape == SHAPE_CAST;
    const TermId phi = is_phi(matcher, is_cast ? term.operands[0] : value)
                           ? match_phi(matcher, path, value)
                           : value;
    return phi != value ? phi : match_value(matcher, path, value);
}

static bool is_of_source(const CodeMatcher *matcher, TermId id) {
    const Term *term = &matcher->graph->terms[id];
    return id < matcher->lemmas.excerpts.first_of_target || term->arity == 0 ||
           (term->op == OP_BITCAST && is_of_source(matcher, term->operands[0]));
}

static TermId recall(const CodeMatcher *matcher, GHashTable *table, Path path, TermId id) {
    const StandIn *known = g_hash_table_lookup(table, GUINT_TO_POINTER(id));
    return known && path_implies(matcher->paths, path, known->path) ? known->term : NO_TERM;
}

static TermId remember(GHashTable *table, TermId id, StandIn stand_in) {
    g_hash_table_insert(table, GUINT_TO_POINTER(id), g_memdup2(&stand_in, sizeof stand_in));
    return stand_in.term;
}

TermId matcher_restate(CodeMatcher *matcher, Path path, TermId value) {
    const Term term = graph_term(matcher->graph, value);
    gpointer address = NULL;
    path = where_followed(matcher, path);
    if (g_hash_table_lookup_extended(matcher->pointers, GUINT_TO_POINTER(value), NULL, &address))
        return GPOINTER_TO_UINT(address);
    if (is_of_source(matcher, value) || term.type.bits == 1 || path == matcher->paths->never)
        return value;
    TermId found = recall(matcher, matcher->values, path, value);
    if (found == NO_TERM)
        found = remember(matcher->values, value, (StandIn){path, match(matcher, path, value)});
    return piece_of(matcher->graph, found, 0, term.type);
}

// ---- Branches

typedef struct {
    Path diagram;
    Fork *fork;    // that it is all of, or NULL
    uint32_t rank; // the least is tried first
} Guess;

// The guesses for one condition of the code.
typedef struct {
    CodeMatcher *matcher;
    Path path;
    uint32_t on_path; // a bit for each sample
    uint32_t is_true;
    GArray *guesses;
    GHashTable *seen;
} Guessing;

static uint32_t where_true(CodeMatcher *matcher, TermId condition) {
    const Sample *sample = matcher_sample(matcher, condition);
    uint32_t samples = 0;
    for (uint32_t i = 0; i < SAMPLE_COUNT; i++)
        samples |= (uint32_t)(sample->at[i] & 1) << i;
    return samples;
}

// Few samples may take the path. The others speak for a guess too, if less.
static void guess(const Guessing *guessing, Path diagram, Fork *fork) {
    CodeMatcher *matcher = guessing->matcher;
    if (!g_hash_table_add(guessing->seen, GUINT_TO_POINTER(diagram)))
        return;
    const Path ways[] = {diagram, path_not(matcher->paths, diagram)};
    g_hash_table_add(guessing->seen, GUINT_TO_POINTER(ways[1]));
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const uint32_t differing = where_true(matcher, ways[i]) ^ guessing->is_true;
        const uint32_t mismatches = (uint32_t)__builtin_popcount(differing & guessing->on_path);
        const uint32_t elsewhere = (uint32_t)__builtin_popcount(differing & ~guessing->on_path);
        const Guess one = {ways[i], fork,
                           4 * BRANCH_CANDIDATES * mismatches + g_hash_table_size(guessing->seen) +
                               elsewhere / 4};
        g_array_append_vals(guessing->guesses, &one, mismatches <= MOST_MISMATCHES);
    }
}

// A back end may branch on each part of a condition.
static void guess_parts(const Guessing *guessing, Path diagram) {
    const Paths *paths = guessing->matcher->paths;
    const Term term = graph_term(paths->graph, diagram);
    if (term.arity == 0 || g_hash_table_size(guessing->seen) >= 2 * BRANCH_CANDIDATES)
        return;
    const Path part = path_where(paths, term.operands[0]);
    if (path_given(paths, part, guessing->path) == part)
        guess(guessing, part, NULL);
    guess_parts(guessing, term.operands[1]);
    guess_parts(guessing, term.operands[2]);
}

// The likeliest are the forks that the source is sure to come to and the code has not, then that
// there is no choice, then those further on, and last those that the code has tested.
static void guess_forks(const Guessing *guessing) {
    const Paths *paths = guessing->matcher->paths;
    const GArray *forks = guessing->matcher->forks;
    for (uint32_t round = 0; round < 3; round++) {
        for (guint i = 0;
             i < forks->len && g_hash_table_size(guessing->seen) < 2 * BRANCH_CANDIDATES; i++) {
            Fork *fork = &g_array_index(forks, Fork, i);
            const Path both = path_and(paths, fork->from, guessing->path);
            const Path taken = path_given(paths, fork->taken, guessing->path);
            if (both == paths->never || taken == paths->always || taken == paths->never ||
                round != (path_implies(paths, both, fork->tested) ? 2U : both != guessing->path))
                continue;
            guess(guessing, taken, fork);
            // A pipelined loop asks at once whether there will be several trips.
            guess(guessing, path_given(paths, fork->from, guessing->path), NULL);
            guess_parts(guessing, taken);
        }
        guess(guessing, paths->always, NULL);
    }
}

static int by_rank(const void *a, const void *b) {
    return (int)((const Guess *)a)->rank - (int)((const Guess *)b)->rank;
}

// A condition that is none of the source's may have come to hold poison or undef, as no diagram
// may. The code then goes either way.
static Path own_branch(const CodeMatcher *matcher, TermId condition) {
    Graph *graph = matcher->graph;
    g_autofree char *key = g_strdup_printf("branch %u", graph->count);
    const TermId either_way = shared_input(matcher->source, key, NULL, TYPE_BOOL, FLAG_NOUNDEF);
    g_autoptr(GArray) order = graph_order(graph, &condition, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (term->op == OP_UNDEF ||
            (term_chooses(term) && id_at(order, i) >= matcher->lemmas.excerpts.first_of_target))
            return path_where(matcher->paths, either_way);
    }
    return path_where(matcher->paths, graph_binary(graph, OP_THAW, condition, either_way));
}

static Path match_branch(CodeMatcher *matcher, Path path, TermId condition) {
    g_autoptr(GArray) guesses = g_array_new(FALSE, FALSE, sizeof(Guess));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    guess_forks(&(Guessing){matcher, path, where_true(matcher, path),
                            where_true(matcher, condition), guesses, seen});
    g_array_sort(guesses, by_rank);
    for (guint i = 0; i < MIN(guesses->len, BRANCH_TRIES); i++) {
        const Path diagram = g_array_index(guesses, Guess, i).diagram;
        Fork *fork = g_array_index(guesses, Guess, i).fork;
        if (!lemma_refines(&matcher->lemmas, path, (TermId[]){diagram, condition}, false,
                           i < HARD_BRANCH_TRIES ? EFFORT_GOAL : EFFORT_GUESS))
            continue;
        if (fork)
            fork->tested = path_or(matcher->paths, fork->tested, path);
        return diagram;
    }
    return own_branch(matcher, condition);
}

Path matcher_restate_branch(CodeMatcher *matcher, Path path, TermId condition) {
    const Paths *paths = matcher->paths;
    const Term term = graph_term(matcher->graph, condition);
    if (term.op == OP_XOR && graph_is_const(matcher->graph, term.operands[1], 1))
        return path_not(paths, matcher_restate_branch(matcher, path, term.operands[0]));
    path = where_followed(matcher, path);
    if (term_is_path(paths, condition) || path == paths->never)
        return path_where(paths, condition);
    const Path known = recall(matcher, matcher->branches, path, condition);
    return known != NO_TERM ? known
                            : remember(matcher->branches, condition,
                                       (StandIn){path, match_branch(matcher, path, condition)});
}
