// A claim is proved first for inputs that are values or poison, and then, if the target reads one
// twice, for undef. At each stage the source first mirrors the target's choices, which is far
// cheaper than leaving it free to choose, and is mostly enough.
#include "smt/refine.h"

#include "smt/choose.h"
#include "smt/explain.h"
#include "smt/relax.h"

static const double SECONDS_FOR_NOTE = 1;
static const Proof PROVED = {.verdict = VERDICT_PROVED};

static Proof undecided(const char *reason) {
    return (Proof){.verdict = VERDICT_UNKNOWN, .reason = reason};
}

// The solver's word is not enough: the evaluator has to see the failure too.
static Proof refute(Solver *solver, const Lowered *lowered, const Conjunct *goal, TermId holds,
                    Witness *witness) {
    if (lowered->claim->explains)
        witness_shrink(solver, lowered, holds, witness);
    Proof proof = {.verdict = VERDICT_REFUTED};
    return witness_replay(lowered, goal, holds, witness, &proof.counterexample)
               ? proof
               : undecided("the solver and the evaluator disagree");
}

typedef struct {
    Solver *solver;
    const Lowered *lowered;
    bool is_exact; // whether a failure is a counterexample
    Deadline deadline;
} Attempt;

static bool holds_when(Relaxation relax, const Attempt *attempt, const Conjunct *goal, TermId holds,
                       GArray *wishes) {
    g_autoptr(GArray) own_wishes = g_array_copy(wishes);
    const TermId relaxed = attempt->solver && !deadline_passed(attempt->deadline)
                               ? relax(attempt->lowered, goal, holds, own_wishes)
                               : holds;
    g_auto(Witness) unused = {0};
    return relaxed != holds &&
           choose_decide(attempt->solver, attempt->lowered->graph, relaxed, own_wishes,
                         deadline_share(attempt->deadline, 0.1), &unused) == ANSWER_HOLDS;
}

static Proof prove_goal(const Attempt *attempt, const Conjunct *goal, TermId holds) {
    const Lowered *lowered = attempt->lowered;
    g_autoptr(GArray) wishes = g_array_new(FALSE, FALSE, sizeof(Wish));
    for (guint i = 0; i < goal->lanes->len; i++) {
        const LanePair *pair =
            &g_array_index(lowered->lanes, LanePair, g_array_index(goal->lanes, guint, i));
        g_array_append_vals(wishes, &(Wish){pair->values[SIDE_SOURCE], pair->values[SIDE_TARGET]},
                            1);
    }
    if (holds_when(goal_forget, attempt, goal, holds, wishes) ||
        holds_when(goal_slice, attempt, goal, holds, wishes) ||
        holds_when(goal_cut, attempt, goal, holds, wishes))
        return PROVED;
    g_auto(Witness) witness = {0};
    switch (choose_decide(attempt->solver, lowered->graph, holds, wishes, attempt->deadline,
                          &witness)) {
    case ANSWER_HOLDS:
        return PROVED;
    case ANSWER_UNKNOWN:
        return undecided(deadline_passed(attempt->deadline) ? "timed out"
                                                            : "too hard for the solver");
    default:
        // With memory that is a large query, and the exact attempt is the likelier to succeed.
        if (!attempt->is_exact && g_hash_table_size(lowered->facts) > 0)
            return undecided(NULL);
        if (goal_in_full(lowered, goal) != holds)
            return prove_goal(attempt, goal, goal_in_full(lowered, goal));
        return attempt->is_exact ? refute(attempt->solver, lowered, goal, holds, &witness)
                                 : undecided(NULL);
    }
}

// A goal that is hard to prove should not hide one that a test refutes.
static Proof refute_by_tests(const Attempt *attempt, const GArray *goals, guint first) {
    Attempt tests = *attempt;
    tests.solver = NULL;
    tests.deadline = deadline_in(0.1);
    Proof proof = undecided(NULL);
    for (guint i = first;
         i < goals->len && proof.verdict != VERDICT_REFUTED && !deadline_passed(tests.deadline);
         i++)
        proof = prove_goal(&tests, &g_array_index(goals, Conjunct, i),
                           g_array_index(goals, Conjunct, i).holds);
    return proof;
}

static Proof prove_lowered(const Attempt *attempt) {
    if (attempt->lowered->overflowed)
        return undecided(deadline_passed(attempt->lowered->claim->deadline)
                             ? "timed out"
                             : "too large once every use is expanded");
    g_autoptr(GArray) goals = goals_list(attempt->lowered, attempt->deadline);
    Proof proof = PROVED;
    for (guint i = 0; i < goals->len; i++) {
        const Conjunct *goal = &g_array_index(goals, Conjunct, i);
        const Proof next = prove_goal(attempt, goal, goal->holds);
        if (next.verdict == VERDICT_PROVED && i + 1 < goals->len &&
            deadline_passed(attempt->deadline))
            return undecided("timed out");
        if (next.verdict == VERDICT_PROVED)
            continue;
        if (next.verdict == VERDICT_REFUTED || !attempt->is_exact)
            return next;
        proof = next;
        if (deadline_passed(attempt->deadline)) {
            const Proof tested = refute_by_tests(attempt, goals, i + 1);
            return tested.verdict == VERDICT_REFUTED ? tested : proof;
        }
    }
    if (proof.verdict == VERDICT_PROVED && attempt->lowered->can_only_refute)
        return undecided("the source's result is both frozen and, in part, undef");
    return proof;
}

static uint32_t count_our_choices(const Graph *graph) {
    uint32_t count = 0;
    for (TermId id = 0; id < graph->count; id++)
        count += term_is_our_choice(&graph->terms[id]);
    return count;
}

static bool is_proved_by_mirroring(Solver *solver, const Lowered *exact, Deadline deadline) {
    const uint32_t choices = count_our_choices(exact->graph);
    if (!solver || deadline_passed(deadline) || (choices == 0 && !exact->overflowed))
        return false;
    g_autoptr(Lowered) mirrored = lower_mirrored(exact->claim, exact->model);
    return (count_our_choices(mirrored->graph) < choices || exact->overflowed) &&
           prove_lowered(&(Attempt){solver, mirrored, false, deadline_share(deadline, 0.5)})
                   .verdict == VERDICT_PROVED;
}

static Proof prove_stage(Solver *solver, const Lowered *exact, Deadline deadline) {
    return is_proved_by_mirroring(solver, exact, deadline)
               ? PROVED
               : prove_lowered(&(Attempt){solver, exact, true, deadline});
}

static Proof prove_under(Solver *solver, const Claim *claim, UndefInputs model) {
    g_autoptr(Lowered) lowered = lower_claim(claim, model);
    return prove_stage(solver, lowered, claim->deadline);
}

static bool sides_are_identical(const Claim *claim) {
    // The source may have further conditions.
    TermId defined = claim->source.defined;
    while (defined != claim->target.defined && claim->graph->terms[defined].op == OP_AND)
        defined = claim->graph->terms[defined].operands[0];
    bool are_identical = defined == claim->target.defined;
    for (uint32_t i = 0; i < claim_observation_count(claim); i++)
        are_identical &= claim_observation(claim, i).values[SIDE_SOURCE] ==
                         claim_observation(claim, i).values[SIDE_TARGET];
    return are_identical;
}

static Proof prove_by_stages(Solver *solver, const Claim *claim) {
    Proof proof = prove_under(solver, claim, UNDEF_NEVER);
    if (proof.verdict == VERDICT_REFUTED || (proof.verdict == VERDICT_UNKNOWN && solver) ||
        claim->undef == UNDEF_NEVER || sides_are_identical(claim))
        return proof;
    // A lane that the target reads once is, to the source, a set of one value: proved above.
    Claim quiet = *claim;
    quiet.explains &= claim->undef == UNDEF_ANY_SET;
    g_autoptr(Lowered) sets = lower_claim(&quiet, UNDEF_ANY_SET);
    if (!sets->target_rereads && !sets->overflowed)
        return proof;
    if (claim->undef == UNDEF_ANY_SET)
        return prove_stage(solver, sets, claim->deadline);
    // A proof for any set covers the set of all values, and needs only narrow choices.
    g_auto(Proof) for_sets = prove_stage(solver, sets, deadline_share(claim->deadline, 0.1));
    if (for_sets.verdict == VERDICT_PROVED)
        return PROVED;
    proof = prove_under(solver, claim, UNDEF_WHOLE);
    if (proof.verdict == VERDICT_PROVED)
        proof.reason = "for inputs that are wholly undef, but not for those that are so in part";
    else if (proof.verdict == VERDICT_UNKNOWN)
        proof.reason = deadline_passed(claim->deadline)
                           ? "timed out on undef inputs, and holds for all others"
                           : "undecided for undef inputs, and holds for all others";
    return proof;
}

Proof refine_prove(Solver *solver, const Claim *claim) {
    const uint32_t failures = solver_memory_failures(solver);
    const Proof proof = prove_by_stages(solver, claim);
    return proof.verdict == VERDICT_UNKNOWN && solver_memory_failures(solver) > failures
               ? undecided("out of memory")
               : proof;
}

bool refine_never_holds(Solver *solver, Graph *graph, TermId condition, double seconds,
                        Deadline deadline) {
    if (graph_is_const(graph, condition, 1))
        return false;
    const TermId never = graph_const(graph, TYPE_BOOL, 0);
    const Claim claim = {
        .graph = graph,
        .source = {never, condition},
        .target = {never, never},
        .deadline = {MIN(deadline.at, deadline_in(SECONDS_FOR_NOTE + 2 * seconds).at)}};
    g_autoptr(Lowered) lowered = lower_claim(&claim, UNDEF_NEVER);
    g_auto(Proof) proof = prove_lowered(&(Attempt){solver, lowered, true, claim.deadline});
    return proof.verdict == VERDICT_PROVED;
}

// True where no loop of either side passes the bound.
static TermId stays_within_bound(const Pair *pair) {
    Graph *graph = pair->graph;
    const TermId passes = graph_binary(graph, OP_OR, pair->passes_bound[SIDE_SOURCE],
                                       pair->passes_bound[SIDE_TARGET]);
    return graph_binary(graph, OP_XOR, passes, graph_const(graph, TYPE_BOOL, 1));
}

// It is the target's condition, so that it has to hold whatever either side chooses.
static bool bound_is_never_passed(Solver *solver, const Pair *pair, UndefInputs undef,
                                  Deadline deadline) {
    const TermId nothing = graph_const(pair->graph, TYPE_BOOL, 0);
    const Claim claim = {pair->graph,
                         {nothing, pair->defined[SIDE_SOURCE]},
                         {nothing, stays_within_bound(pair)},
                         undef,
                         .deadline = deadline_share(deadline, 0.25)};
    g_auto(Proof) proof = refine_prove(solver, &claim);
    return proof.verdict == VERDICT_PROVED;
}

static Proof decide_pair(Solver *solver, const Pair *pair, UndefInputs undef, Deadline deadline) {
    if (pair->timed_out)
        return undecided("timed out");
    if (pair->unsupported)
        return (Proof){.verdict = VERDICT_UNSUPPORTED, .reason = pair->unsupported};
    const bool has_unusual = !graph_is_const(pair->graph, pair->usual, 1);
    Claim claim = {pair->graph,
                   {NO_TERM, pair->defined[SIDE_SOURCE]},
                   {NO_TERM, pair->defined[SIDE_TARGET]},
                   undef,
                   deadline,
                   pair,
                   !pair->doubt && !has_unusual};
    if (pair->within_bound)
        program_require(pair->graph, &claim.source, stays_within_bound(pair));
    Proof proof = refine_prove(solver, &claim);
    if (proof.verdict == VERDICT_PROVED && pair->within_bound &&
        !bound_is_never_passed(solver, pair, undef, deadline))
        return (Proof){
            .verdict = VERDICT_UNKNOWN, .reason = pair->within_bound, .holds_within_bound = true};
    if (proof.verdict == VERDICT_REFUTED && has_unusual && !pair->doubt) {
        proof_clear(&proof);
        program_require(pair->graph, &claim.source, pair->usual);
        claim.explains = true;
        proof = refine_prove(solver, &claim);
        if (proof.verdict == VERDICT_PROVED)
            return undecided(pair->unusual);
    }
    proof.has_caveat = proof.verdict == VERDICT_PROVED && pair->caveat;
    if (proof.has_caveat)
        proof.reason = proof.reason ? proof.reason : pair->caveat;
    const bool is_of_provenance = proof.counterexample.is_of_provenance;
    if (proof.verdict != VERDICT_REFUTED || (!pair->doubt && !is_of_provenance))
        return proof;
    proof_clear(&proof);
    return undecided(pair->doubt ? pair->doubt
                                 : "the two differ unless one pointer may stand for another, and "
                                   "provenance is not modelled");
}

Proof refine_note_vacuity(Solver *solver, const Pair *pair, double seconds, Deadline deadline) {
    const char *vacuity = pair->vacuity;
    if (!vacuity &&
        refine_never_holds(solver, pair->graph, pair->defined[SIDE_SOURCE], seconds, deadline))
        vacuity = "vacuously, as the source always has undefined behaviour";
    return (Proof){.verdict = VERDICT_PROVED, .reason = vacuity, .is_vacuous = vacuity != NULL};
}

Proof refine_prove_pair(Solver *solver, const Pair *pair, UndefInputs undef, Deadline deadline) {
    const double start = clock_now();
    const Proof proof = decide_pair(solver, pair, undef, deadline);
    if (proof.verdict != VERDICT_PROVED)
        return proof;
    const Proof noted = refine_note_vacuity(solver, pair, clock_now() - start, deadline);
    return noted.is_vacuous ? noted : proof;
}

void proof_set_reason(Proof *proof, char *reason) {
    g_free(proof->own_reason);
    proof->reason = proof->own_reason = reason;
}

void proof_clear(Proof *proof) {
    counterexample_clear(&proof->counterexample);
    g_clear_pointer(&proof->own_reason, g_free);
}
