// A claim is split into one small query for each lane and each condition of the target. Lanes
// that share a choice of the source stay together, as it must choose once for them all. Each query
// assumes only the source's conditions that touch its variables, so equal lanes give equal
// queries, and the solver answers all but the first from memory.
#include "smt/refine.h"

#include "smt/lower.h"

// Terms joined by the variables that they share. A term without such variables has no group.
typedef struct {
    TermId *parents;
    TermId *variable_of; // by id: one variable under the term, or NO_TERM
} Groups;

static TermId group_of(const Groups *groups, TermId id) {
    TermId at = groups->variable_of[id];
    while (at != NO_TERM && groups->parents[at] != at)
        at = groups->parents[at] = groups->parents[groups->parents[at]];
    return at;
}

static Groups groups_by(const Graph *graph, bool (*is_variable)(const Term *)) {
    const Groups groups = {g_new(TermId, graph->count), g_new(TermId, graph->count)};
    for (TermId id = 0; id < graph->count; id++) {
        const Term *term = &graph->terms[id];
        TermId group = is_variable(term) ? id : NO_TERM;
        groups.parents[id] = id;
        for (uint8_t i = 0; i < term->arity; i++) {
            const TermId other = group_of(&groups, term->operands[i]);
            if (group == NO_TERM)
                group = other;
            else if (other != NO_TERM)
                groups.parents[other] = group;
        }
        groups.variable_of[id] = group;
    }
    return groups;
}

static void groups_clear(Groups *groups) {
    g_free(groups->parents);
    g_free(groups->variable_of);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

static bool is_any_variable(const Term *term) {
    return term->op == OP_INPUT || term->op == OP_CHOICE;
}

static TermId or_if_poison(Graph *graph, TermId condition, bool fallback) {
    return graph_binary(graph, OP_THAW, condition, graph_const(graph, TYPE_BOOL, fallback));
}

static TermId lane_refines(Graph *graph, TermId source, TermId target) {
    const TermId is_poison = or_if_poison(graph, graph_binary(graph, OP_NE, source, source), true);
    const TermId agrees = or_if_poison(graph, graph_binary(graph, OP_EQ, source, target), false);
    return graph_binary(graph, OP_OR, is_poison, agrees);
}

static GArray *list_goals(const Lowered *lowered) {
    Graph *graph = lowered->graph;
    g_auto(Groups) groups = groups_by(graph, term_is_our_choice);
    GArray *goals = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < lowered->target.conditions->len; i++) {
        const TermId goal = or_if_poison(graph, id_at(lowered->target.conditions, i), false);
        g_array_append_val(goals, goal);
    }
    g_autoptr(GHashTable) goal_of_group = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < lowered->source.lanes->len; i++) {
        const TermId source = id_at(lowered->source.lanes, i);
        const TermId goal = lane_refines(graph, source, id_at(lowered->target.lanes, i));
        const TermId group = group_of(&groups, source);
        gpointer place = NULL;
        if (group != NO_TERM &&
            g_hash_table_lookup_extended(goal_of_group, GUINT_TO_POINTER(group), NULL, &place)) {
            TermId *joint = &g_array_index(goals, TermId, GPOINTER_TO_UINT(place));
            *joint = graph_binary(graph, OP_AND, *joint, goal);
        } else {
            g_hash_table_insert(goal_of_group, GUINT_TO_POINTER(group),
                                GUINT_TO_POINTER(goals->len));
            g_array_append_val(goals, goal);
        }
    }
    return goals;
}

// `goal`, or that the source is undefined. With `groups`, only by conditions near the goal.
static TermId unless_undefined(const Lowered *lowered, TermId goal, const Groups *groups) {
    Graph *graph = lowered->graph;
    TermId holds = goal;
    for (guint i = 0; i < lowered->source.conditions->len; i++) {
        const TermId condition = id_at(lowered->source.conditions, i);
        if (groups && group_of(groups, condition) != group_of(groups, goal))
            continue;
        holds = graph_select(graph, or_if_poison(graph, condition, false), holds,
                             graph_const(graph, TYPE_BOOL, 1));
    }
    return holds;
}

static bool all_true(const GArray *conditions, const Lane *values) {
    for (guint i = 0; i < conditions->len; i++)
        if (!lane_is_true(values[id_at(conditions, i)]))
            return false;
    return true;
}

static bool find_bad_lane(const Lowered *lowered, TermId goal, const Lane *values,
                          Counterexample *found) {
    const guint count = lowered->source.lanes->len;
    for (guint i = 0; i < count; i++) {
        const TermId source = id_at(lowered->source.lanes, i);
        const TermId target = id_at(lowered->target.lanes, i);
        found->lane = i % (lowered->reads_twice ? count / 2 : count);
        found->source = values[source];
        found->target = values[target];
        found->failure = found->target.poison ? FAILURE_POISON : FAILURE_VALUE;
        if (!found->source.poison &&
            (found->target.poison || found->target.bits != found->source.bits) &&
            graph_reaches(lowered->graph, goal, source) &&
            graph_reaches(lowered->graph, goal, target))
            return true;
    }
    return false;
}

// The solver's word is not enough: the evaluator has to see the failure too.
static Proof replay(const Lowered *lowered, TermId goal, TermId holds, Lane *values) {
    g_autoptr(GArray) everything = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (TermId id = 0; id < lowered->graph->count; id++)
        g_array_append_val(everything, id);
    eval_terms(lowered->graph, everything, values);

    Counterexample found = {.failure = FAILURE_UNDEFINED};
    if (lane_is_true(values[holds]) || (all_true(lowered->target.conditions, values) &&
                                        !find_bad_lane(lowered, goal, values, &found)))
        return (Proof){.verdict = VERDICT_UNKNOWN,
                       .reason = "the solver and the evaluator disagree"};
    found.inputs = g_array_new(FALSE, FALSE, sizeof(InputValue));
    for (guint i = 0; i < lowered->reads->len; i++) {
        const InputRead *read = &g_array_index(lowered->reads, InputRead, i);
        const bool is_undef = read->is_undef != NO_TERM && values[read->is_undef].bits;
        const InputValue value = {read->input, read->lane, values[read->value], is_undef};
        g_array_append_val(found.inputs, value);
    }
    return (Proof){.verdict = VERDICT_REFUTED, .counterexample = found};
}

static Proof prove_goal(Solver *solver, const Lowered *lowered, TermId goal, const Groups *groups,
                        Deadline deadline) {
    const TermId holds = unless_undefined(lowered, goal, groups);
    g_autofree Lane *witness = g_new0(Lane, lowered->graph->count);
    switch (solver_decide(solver, lowered->graph, holds, deadline, witness)) {
    case ANSWER_HOLDS:
        return (Proof){.verdict = VERDICT_PROVED};
    case ANSWER_UNKNOWN:
        return (Proof){.verdict = VERDICT_UNKNOWN,
                       .reason = deadline_passed(deadline) ? "timed out" : "the solver gave up"};
    default:
        // A counterexample has to meet the far conditions as well.
        if (groups && unless_undefined(lowered, goal, NULL) != holds)
            return prove_goal(solver, lowered, goal, NULL, deadline);
        return replay(lowered, goal, holds, witness);
    }
}

static Proof prove_lowered(Solver *solver, const Lowered *lowered, Deadline deadline) {
    Proof proof = {.verdict = VERDICT_PROVED};
    if (lowered->overflowed)
        return (Proof){.verdict = VERDICT_UNKNOWN,
                       .reason = "too large once every use is expanded"};
    g_autoptr(GArray) goals = list_goals(lowered);
    g_auto(Groups) groups = groups_by(lowered->graph, is_any_variable);
    for (guint i = 0; i < goals->len && proof.verdict != VERDICT_REFUTED; i++) {
        const Proof next = prove_goal(solver, lowered, id_at(goals, i), &groups, deadline);
        proof = next.verdict == VERDICT_PROVED ? proof : next;
    }
    if (proof.verdict == VERDICT_PROVED && lowered->can_only_refute)
        return (Proof){.verdict = VERDICT_UNKNOWN,
                       .reason = "the source's result is both frozen and, in part, undef"};
    return proof;
}

static Proof prove_under(Solver *solver, const Claim *claim, UndefInputs model) {
    g_autoptr(Lowered) lowered = lower_claim(claim, model);
    return prove_lowered(solver, lowered, claim->deadline);
}

Proof refine_prove(Solver *solver, const Claim *claim) {
    g_assert(type_equal(graph_type(claim->graph, claim->source.result),
                        graph_type(claim->graph, claim->target.result)));
    Proof proof = prove_under(solver, claim, UNDEF_NEVER);
    if (proof.verdict == VERDICT_REFUTED || (proof.verdict == VERDICT_UNKNOWN && solver) ||
        claim->undef == UNDEF_NEVER)
        return proof;
    // A lane that the target reads once is, to the source, a set of one value: proved above.
    g_autoptr(Lowered) sets = lower_claim(claim, UNDEF_ANY_SET);
    if (!sets->target_rereads && !sets->overflowed)
        return proof;
    // A proof for any set covers the set of all values, and needs only narrow choices.
    proof = prove_lowered(solver, sets, claim->deadline);
    if (proof.verdict != VERDICT_PROVED && claim->undef == UNDEF_WHOLE) {
        proof_clear(&proof);
        proof = prove_under(solver, claim, UNDEF_WHOLE);
        if (proof.verdict == VERDICT_PROVED)
            proof.reason =
                "for inputs that are wholly undef, but not for those that are so in part";
    }

    return proof;
}

void proof_clear(Proof *proof) {
    g_clear_pointer(&proof->counterexample.inputs, g_array_unref);
}
