// A proof in lockstep comes first. It holds for any number of trips, and costs as much as what was
// changed, but it cannot refute. Then the two are compared whole, with their loops unrolled further
// and further.
#include "audit/compare.h"

#include "audit/code.h"
#include "audit/vscales.h"
#include "ir/copy.h"
#include "llvm/import.h"

// Of instructions: a shorter block is best taken whole, and a longer function gets no note.
enum { LEAST_FOR_LOCKSTEP = 24, MOST_FOR_NOTE = 40 };

// Of the time that is left, for one lemma.
static const double SHARES[] = {[EFFORT_GUESS] = 0.2, [EFFORT_GOAL] = 0.6};
static const double SHARE_OF_LOCKSTEP = 0.7;

typedef struct {
    const Method *method;
    FunctionPair functions;
    Deadline deadline;
    Deadline for_lemmas;
    GMutexLocker *lock; // on the modules, but for while the solver runs
    GHashTable *failed; // the keys of excerpts, to their answers
} Comparison;

static LemmaAnswer prove_excerpt(const Comparison *comparison, const Pair *excerpt, Effort effort) {
    const Claim claim = {.graph = excerpt->graph,
                         .source = {NO_TERM, excerpt->defined[SIDE_SOURCE]},
                         .target = {NO_TERM, excerpt->defined[SIDE_TARGET]},
                         .undef = UNDEF_ANY_SET,
                         .deadline = deadline_share(comparison->for_lemmas, SHARES[effort]),
                         .pair = excerpt};
    g_auto(Proof) proof = refine_prove(comparison->method->solver, &claim);
    return proof.verdict == VERDICT_PROVED    ? LEMMA_PROVED
           : proof.verdict == VERDICT_REFUTED ? LEMMA_FAILS
                                              : LEMMA_TOO_HARD;
}

// A pass makes the same change in many places, and equal excerpts are decided once.
static LemmaAnswer decide(void *context, const Pair *excerpt, GBytes *key, Effort effort) {
    Comparison *comparison = context;
    Solver *solver = comparison->method->solver;
    if (solver_knows(solver, key))
        return LEMMA_PROVED;
    LemmaAnswer answer = GPOINTER_TO_UINT(g_hash_table_lookup(comparison->failed, key));
    if (answer == LEMMA_FAILS || (answer == LEMMA_TOO_HARD && effort == EFFORT_GUESS))
        return answer;
    g_mutex_locker_free(comparison->lock);
    answer = prove_excerpt(comparison, excerpt, effort);
    comparison->lock = code_lock_modules();
    if (answer == LEMMA_PROVED)
        solver_remember(solver, key);
    else
        g_hash_table_insert(comparison->failed, g_bytes_ref(key), GUINT_TO_POINTER(answer));
    return answer;
}

void with_prover(const Method *method, Deadline deadline, void (*attempt)(void *, LemmaProver),
                 void *context) {
    g_autoptr(GHashTable) failed = key_table_new(NULL);
    Comparison comparison = {method, .for_lemmas = deadline, .lock = code_lock_modules(),
                             .failed = failed};
    attempt(context, (LemmaProver){decide, &comparison, deadline});
    g_mutex_locker_free(comparison.lock);
}

static Pair *pair_at(const Comparison *comparison, uint32_t bound) {
    g_autoptr(GMutexLocker) locker = code_lock_modules();
    Pair *pair = import_pair(comparison->functions, bound, comparison->deadline);
    if (function_was_skipped(comparison->functions.source, comparison->functions.target))
        pair->vacuity = "but the function is optnone, so the passes skipped it";
    return pair;
}

static Proof with_own_reason(Proof proof) {
    proof.reason = proof.own_reason = g_strdup(proof.reason);
    return proof;
}

// The last bound at which the two agree is worth more than a failure at the next.
static Proof compare_whole(const Comparison *comparison) {
    const Method *method = comparison->method;
    Proof last = {.verdict = VERDICT_UNKNOWN};
    for (uint32_t bound = 1;; bound = MIN(2 * bound, method->unroll)) {
        g_autoptr(Pair) pair = pair_at(comparison, bound);
        Proof proof = refine_prove_pair(method->solver, pair, method->undef, comparison->deadline);
        if (last.reason && !proof.holds_within_bound && proof.verdict >= VERDICT_UNKNOWN) {
            proof_clear(&proof);
            return last;
        }
        proof_clear(&last);
        last = with_own_reason(proof);
        if (!last.holds_within_bound || bound >= method->unroll ||
            deadline_passed(comparison->deadline))
            return last;
    }
}

static Proof note_on_proof(const Comparison *comparison, double seconds) {
    g_autoptr(Pair) pair = pair_at(comparison, 1);
    return pair->unsupported ? (Proof){.verdict = VERDICT_PROVED}
                             : refine_note_vacuity(comparison->method->solver, pair, seconds,
                                                   comparison->deadline);
}

static Proof compare_at_vscale(const Method *method, FunctionPair functions, Deadline deadline) {
    Function *source = functions.source;
    Function *target = functions.target;
    g_autoptr(GHashTable) failed = key_table_new(NULL);
    Comparison comparison = {method, functions, deadline, .lock = code_lock_modules(),
                             .failed = failed};
    const double start = clock_now();
    comparison.for_lemmas = deadline_share(comparison.deadline, SHARE_OF_LOCKSTEP);
    const uint32_t size = function_instruction_count(source);
    const bool has_loops = function_has_loops(source) || function_has_loops(target);
    const bool is_tried =
        has_loops || size >= LEAST_FOR_LOCKSTEP || !function_only_computes(source);
    const bool needs_note = size <= MOST_FOR_NOTE || function_was_skipped(source, target);
    g_autofree char *obstacle =
        is_tried ? prove_in_lockstep(functions,
                                     (LemmaProver){decide, &comparison, comparison.for_lemmas},
                                     method->undef != UNDEF_NEVER)
                 : NULL;
    g_mutex_locker_free(comparison.lock);
    if (is_tried && !obstacle)
        return needs_note ? note_on_proof(&comparison, clock_now() - start)
                          : (Proof){.verdict = VERDICT_PROVED};
    Proof proof = compare_whole(&comparison);
    if (has_loops && proof.verdict == VERDICT_UNKNOWN)
        proof_set_reason(
            &proof, g_strdup_printf("%s; for any number of trips, %s", proof.reason, obstacle));
    return proof;
}

static Proof compare_vscale(void *context, uint32_t vscale) {
    Comparison *comparison = context;
    comparison->functions.vscale = vscale;
    return compare_at_vscale(comparison->method, comparison->functions, comparison->deadline);
}

Proof functions_compare(const Method *method, Function *source, Function *target) {
    Comparison comparison = {method, {source, target, 0}, .deadline = deadline_in(method->seconds)};
    GMutexLocker *lock = code_lock_modules();
    const Vscales vscales = function_is_scalable(source) || function_is_scalable(target)
                                ? function_vscales(source)
                                : (Vscales){0};
    g_mutex_locker_free(lock);
    return prove_at_each_vscale(&vscales, comparison.deadline,
                                (VscaleProver){compare_vscale, NULL, &comparison});
}
