#include "rules/prove.h"

void rule_proof_clear(RuleProof *proof) {
    proof_clear(&proof->proof);
    g_clear_pointer(&proof->graph, graph_free);
}

// Moves on from a result unless it is worse than the one held; true while none is refuted.
static bool keep_worst(RuleProof *held, RuleProof next) {
    if (held->proof.verdict == VERDICT_PROVED || next.proof.verdict == VERDICT_REFUTED) {
        rule_proof_clear(held);
        *held = next;
    } else {
        rule_proof_clear(&next);
    }
    return held->proof.verdict != VERDICT_REFUTED;
}

// `roots` holds the source, the replacement and, if `count` is 3, the precondition.
static RuleProof prove_terms(const Target *target, const Graph *from, TermId *roots, size_t count,
                             Type t, Claim claim, Solver *solver) {
    Graph *graph = graph_new();
    target_expand(target, EXPAND_MEANING, from, graph, t, roots, count);
    claim.graph = graph;
    claim.source = program_of(graph, roots[0]);
    claim.target = program_of(graph, roots[1]);
    if (count == 3)
        program_require(graph, &claim.source, roots[2]);
    return (RuleProof){refine_prove(solver, &claim), graph, t};
}

RuleProof record_prove_spelling(const Target *target, const Record *record, Type type,
                                Solver *solver, Deadline deadline) {
    TermId roots[] = {record->meaning, record->spelling};
    return prove_terms(target, record->graph, roots, 2, type,
                       (Claim){.undef = UNDEF_ANY_SET, .deadline = deadline}, solver);
}

RuleProof rule_prove_at(const Rule *rule, Type type, UndefInputs undef, Solver *solver,
                        Deadline deadline) {
    RuleProof result = {0};
    g_autoptr(GPtrArray) forms = rule_forms(rule);
    bool goes_on = true;
    for (guint i = 0; goes_on && i < forms->len; i++) {
        const Rule *form = forms->pdata[i];
        TermId roots[] = {form->source, form->replacement, form->precondition};
        goes_on =
            keep_worst(&result, prove_terms(rule->target, form->graph, roots,
                                            roots[2] == NO_TERM ? 2 : 3, type_lane(type),
                                            (Claim){.undef = undef, .deadline = deadline}, solver));
    }
    for (TermId id = 0; goes_on && id < rule->graph->count; id++) {
        const Term *term = &rule->graph->terms[id];
        const Record *record =
            term->op == OP_CALL ? &rule->target->records[(size_t)term->imm] : NULL;
        if (record && record->spelling != record->meaning)
            goes_on = keep_worst(
                &result, record_prove_spelling(rule->target, record, type, solver, deadline));
    }
    result.type = type;
    return result;
}

RuleProof rule_prove(const Rule *rule, UndefInputs undef, Solver *solver, Deadline deadline) {
    RuleProof result = {0};
    for (uint32_t i = 0; i < rule->types.count; i++)
        if (!keep_worst(&result,
                        rule_prove_at(rule, rule->types.types[i], undef, solver, deadline)))
            break;
    return result;
}
