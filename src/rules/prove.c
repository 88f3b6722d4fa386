#include "rules/prove.h"

#include "ir/copy.h"
#include "ir/zip.h"
#include "rules/cell.h"
#include "target/intrinsic.h"

void rule_proof_clear(RuleProof *proof) {
    proof_clear(&proof->proof);
    g_clear_pointer(&proof->graph, graph_free);
}

// The solver does not see by itself that a factor which fits half its lanes is the extension of
// them, and would compare two multipliers.
static TermId with_narrow_factors(const Rule *form, Type t, Graph *graph, TermId source) {
    g_autoptr(Copier) bounds = copier_new(form->graph, graph);
    g_autoptr(Copier) narrower = copier_new(graph, graph);
    bounds->t = t;
    bounds->folds = true;
    for (const Fact *fact = form->facts.facts; fact < form->facts.facts + form->facts.count;
         fact++) {
        if (fact->clear != NO_TERM || form->graph->terms[fact->value].op != OP_INPUT)
            continue;
        const TermId value = copier_copy(bounds, fact->value);
        const Term least = graph_term(graph, copier_copy(bounds, fact->least));
        const Term most = graph_term(graph, copier_copy(bounds, fact->most));
        const uint32_t bits = least.type.bits;
        if (least.op != OP_CONST || most.op != OP_CONST || bits < 2 * CHAR_BIT)
            continue;
        const SignedBits limit = (SignedBits)bits_sign(bits / 2);
        if (bits_signed(least.imm, bits) < 0 && bits_signed(least.imm, bits) >= -limit &&
            bits_signed(most.imm, bits) < limit)
            copier_bind(
                narrower, value,
                graph_resize(graph, OP_SEXT, graph_resize(graph, OP_SEXT, value, bits / 2), bits));
    }
    return copier_copy(narrower, source);
}

static Obligation lane_obligation(const Rule *form, Type t) {
    Graph *graph = graph_new();
    TermId roots[] = {form->source, rule_condition(form)};
    TermId target = form->replacement;
    target_expand(form->target, EXPAND_SOURCE, form->graph, graph, type_lane(t), roots,
                  roots[1] == NO_TERM ? 1 : 2);
    target_expand(form->target, EXPAND_REPLACEMENT, form->graph, graph, type_lane(t), &target, 1);
    if (form->facts.count > 0 && graph_has_op(graph, roots[0], OP_MUL))
        roots[0] = with_narrow_factors(form, type_lane(t), graph, roots[0]);
    return (Obligation){
        .graph = graph, .source = roots[0], .target = target, .precondition = roots[1]};
}

static Obligation memory_obligation(const Rule *form, Type t) {
    Graph *graph = graph_new();
    g_autoptr(Cell) cell = cell_new(form->target, form->graph, t, graph);
    Program source = program_total(graph, cell_value(cell, form->source));
    Program target = program_total(graph, cell_value(cell, form->replacement));
    cell_require(cell, form->source, true, &source);
    cell_require(cell, form->replacement, false, &target);
    return (Obligation){graph,
                        source.result,
                        target.result,
                        form->precondition == NO_TERM ? NO_TERM
                                                      : cell_value(cell, form->precondition),
                        NULL,
                        true,
                        {source.defined, target.defined}};
}

static Obligation zip_obligation(const Rule *rule, Type t) {
    Graph *graph = graph_new();
    const TermId source = zips_expand(rule->graph, rule->source, t, graph);
    return (Obligation){.graph = graph,
                        .source = source,
                        .target = zips_expand(rule->graph, rule->replacement, t, graph),
                        .precondition = NO_TERM};
}

static Obligation word_obligation(const Rule *rule, Type t) {
    const Target *target = rule->target;
    Graph *graph = graph_new();
    TermId roots[] = {rule->source, rule->replacement, rule->precondition};
    intrinsics_write(target, rule->graph, graph, intrinsic_unit(t), roots, 2,
                     rule->precondition == NO_TERM ? NULL : &roots[2]);
    target_expand(target, EXPAND_SOURCE, graph, graph, t, &roots[0], 1);
    target_expand(target, EXPAND_MEANING, graph, graph, t, &roots[1], 1);
    return (Obligation){
        .graph = graph, .source = roots[0], .target = roots[1], .precondition = roots[2]};
}

// A record's own intrinsic treats all words alike, so one stands for the rest.
static Obligation spelling_obligation(const Target *target, const Record *record, Type t) {
    if (record->spelling == NO_TERM && record_fits_any_length(record) && !record_has_parts(record))
        t = record->has_words ? intrinsic_period(record, t) : type_vector(1, t.bits);
    Graph *graph = graph_new();
    Term call = callees_call(target->callees, (uint32_t)(record - target->records), t);
    for (uint8_t i = 0; i < call.arity; i++) {
        const Type type = type_instantiate(record->signature.operands[i], t);
        call.operands[i] = record_takes_scalar(record, i)
                               ? graph_cast(graph, OP_SPREAD, type,
                                            graph_input(graph, type_lane(type), i, FLAG_SYMBOL))
                               : graph_input(graph, type, i, 0);
    }
    TermId roots[] = {graph_add(graph, call), graph_add(graph, call)};
    const TermId precondition = record->precondition == NO_TERM
                                    ? NO_TERM
                                    : graph_inline(graph, record->graph, record->precondition, t,
                                                   call.operands, call.arity);
    target_expand(target, EXPAND_SPELLING, graph, graph, t, &roots[1], 1);
    target_expand(target, record_fits_any_length(record) ? EXPAND_SOURCE : EXPAND_MEANING, graph,
                  graph, t, roots, 2);
    return (Obligation){.graph = graph,
                        .source = roots[0],
                        .target = roots[1],
                        .precondition = precondition,
                        .record = record};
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
        const Obligation next = rule_is_for_intrinsics(rule) ? word_obligation(form, type)
                                : graph_zips(rule->graph, rule->source) ? zip_obligation(form, type)
                                : rule_is_on_memory(rule) ? memory_obligation(form, type)
                                                          : lane_obligation(form, type);
        g_array_append_val(obligations, next);
    }
    for (TermId id = 0; id < rule->graph->count && !rule_is_for_intrinsics(rule); id++) {
        const Term *term = &rule->graph->terms[id];
        const Record *record = term->op == OP_CALL ? target_callee(rule->target, term) : NULL;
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
    if (obligation->is_on_memory) {
        settings.source.defined = obligation->defined[SIDE_SOURCE];
        settings.target.defined = obligation->defined[SIDE_TARGET];
    }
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

// NULL unless the proof at that type, which took no more than `seconds`, is vacuous.
static const char *vacuity_at(const Rule *rule, Type type, Solver *solver, double seconds,
                              Deadline deadline) {
    g_autoptr(GArray) obligations = rule_obligations(rule, type);
    // The other forms only spell the first in other ways.
    const Obligation *first = &g_array_index(obligations, Obligation, 0);
    const Claim claim = obligation_claim(first, (Claim){0});
    if (!refine_never_holds(solver, first->graph, claim.source.defined, seconds, deadline))
        return NULL;
    if (first->precondition == NO_TERM)
        return "the source always has undefined behaviour";
    return refine_never_holds(solver, first->graph, first->precondition, seconds, deadline)
               ? "the precondition never holds"
               : "the source always has undefined behaviour where the precondition holds";
}

static void note_vacuity(const Rule *rule, Proof *proof, Solver *solver, double seconds,
                         Deadline deadline) {
    g_autoptr(GString) types = g_string_new(NULL);
    const char *cause = NULL;
    for (uint32_t i = 0; i < rule->types.count; i++) {
        const char *own = vacuity_at(rule, rule->types.types[i], solver, seconds, deadline);
        if (!own || (cause && !g_str_equal(cause, own)))
            continue;
        type_print(g_string_append(types, cause ? ", " : ""), rule->types.types[i]);
        cause = own;
    }
    if (!cause)
        return;
    g_autofree char *reason = g_strdup_printf("vacuously at %s, as %s", types->str, cause);
    proof->reason = g_intern_string(reason);
    proof->is_vacuous = true;
}

RuleProof rule_prove(const Rule *rule, UndefInputs undef, Solver *solver, Deadline deadline) {
    const double start = clock_now();
    RuleProof result =
        prove_at_types(rule, rule->types.types, rule->types.count,
                       (Claim){.undef = undef, .deadline = deadline, .explains = true}, solver);
    if (result.proof.verdict == VERDICT_PROVED)
        note_vacuity(rule, &result.proof, solver, clock_now() - start, deadline);
    return result;
}

bool prover_proves(Prover *prover, const Rule *rule, Type type) {
    if (rule_problem(rule) || !(rule_is_fold(rule) || rule_narrows(rule) || rule->is_by_cost))
        return false;
    g_auto(RuleProof) result =
        rule_prove_at(rule, type, UNDEF_ANY_SET, prover->solver, deadline_in(prover->seconds));
    prover->timeout_count += result.proof.verdict == VERDICT_UNKNOWN;
    return result.proof.verdict == VERDICT_PROVED;
}

bool prover_proves_all(Prover *prover, const Rule *rule) {
    for (uint32_t i = 0; i < rule->types.count; i++)
        if (!prover_proves(prover, rule, rule->types.types[i]))
            return false;
    return true;
}
