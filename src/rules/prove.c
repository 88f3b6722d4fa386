#include "rules/prove.h"

void rule_proof_clear(RuleProof *proof) {
    proof_clear(&proof->proof);
    g_clear_pointer(&proof->graph, graph_free);
}

// `roots` holds the source, the replacement and the precondition, which may be NO_TERM.
static Obligation expand(const Target *target, const Graph *from, TermId *roots, Type t) {
    Graph *graph = graph_new();
    target_expand(target, EXPAND_MEANING, from, graph, t, roots, roots[2] == NO_TERM ? 2 : 3);
    return (Obligation){graph, roots[0], roots[1], roots[2], NULL};
}

static Obligation spelling_obligation(const Target *target, const Record *record, Type type) {
    Obligation obligation =
        expand(target, record->graph, (TermId[]){record->meaning, record->spelling, NO_TERM}, type);
    obligation.record = record;
    return obligation;
}

static void obligation_clear(gpointer obligation) {
    graph_free(((Obligation *)obligation)->graph);
}

GArray *rule_obligations(const Rule *rule, Type type) {
    GArray *obligations = g_array_new(FALSE, FALSE, sizeof(Obligation));
    g_array_set_clear_func(obligations, obligation_clear);
    g_autoptr(GPtrArray) forms = rule_forms(rule);
    for (guint i = 0; i < forms->len; i++) {
        const Rule *form = forms->pdata[i];
        const Obligation next = expand(
            rule->target, form->graph,
            (TermId[]){form->source, form->replacement, form->precondition}, type_lane(type));
        g_array_append_val(obligations, next);
    }
    for (TermId id = 0; id < rule->graph->count; id++) {
        const Term *term = &rule->graph->terms[id];
        const Record *record =
            term->op == OP_CALL ? &rule->target->records[(size_t)term->imm] : NULL;
        if (record && record->spelling != record->meaning) {
            const Obligation next = spelling_obligation(rule->target, record, type);
            g_array_append_val(obligations, next);
        }
    }
    return obligations;
}

Claim obligation_claim(const Obligation *obligation, Claim settings) {
    settings.graph = obligation->graph;
    settings.source = program_of(obligation->graph, obligation->source);
    settings.target = program_of(obligation->graph, obligation->target);
    settings.undef = obligation->record ? UNDEF_ANY_SET : settings.undef;
    if (obligation->precondition != NO_TERM)
        program_require(obligation->graph, &settings.source, obligation->precondition);
    return settings;
}

static RuleProof take_proof(Obligation *obligation, Type type, Claim settings, Solver *solver) {
    const Claim claim = obligation_claim(obligation, settings);
    return (RuleProof){refine_prove(solver, &claim), g_steal_pointer(&obligation->graph), type};
}

RuleProof record_prove_spelling(const Target *target, const Record *record, Type type,
                                Solver *solver, Deadline deadline) {
    Obligation obligation = spelling_obligation(target, record, type);
    return take_proof(&obligation, type, (Claim){.deadline = deadline}, solver);
}

// Moves on from a result unless it is worse than the one held.
static void keep_worst(RuleProof *held, RuleProof next) {
    if (held->proof.verdict == VERDICT_PROVED || next.proof.verdict == VERDICT_REFUTED) {
        rule_proof_clear(held);
        *held = next;
    } else {
        rule_proof_clear(&next);
    }
}

static RuleProof prove_at_types(const Rule *rule, const Type *types, uint32_t count, Claim settings,
                                Solver *solver) {
    RuleProof result = {0};
    for (uint32_t i = 0; i < count && result.proof.verdict != VERDICT_REFUTED; i++) {
        g_autoptr(GArray) obligations = rule_obligations(rule, types[i]);
        for (guint k = 0; k < obligations->len && result.proof.verdict != VERDICT_REFUTED; k++)
            keep_worst(&result, take_proof(&g_array_index(obligations, Obligation, k), types[i],
                                           settings, solver));
    }
    return result;
}

RuleProof rule_prove_at(const Rule *rule, Type type, UndefInputs undef, Solver *solver,
                        Deadline deadline) {
    return prove_at_types(rule, &type, 1, (Claim){.undef = undef, .deadline = deadline}, solver);
}

RuleProof rule_prove(const Rule *rule, UndefInputs undef, Solver *solver, Deadline deadline) {
    return prove_at_types(rule, rule->types.types, rule->types.count,
                          (Claim){.undef = undef, .deadline = deadline, .explains = true}, solver);
}
