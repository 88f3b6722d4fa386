// Proves a pair in lockstep; see pairing.h.
#include "llvm/import.h"

#include "llvm/import/conflicts.h"
#include "llvm/import/cuts.h"
#include "llvm/import/event.h"
#include "llvm/import/match.h"
#include "llvm/import/memory.h"

enum { MAX_ATTEMPTS = 8 };

static Pairing pairing_new(Interface *interface, const Pairing *lasting, LemmaProver prover,
                           bool inputs_may_be_undef) {
    Pairing pairing = {.lemmas = lemmas_new(&interface->paths, prover, inputs_may_be_undef),
                       .sampler = sampler_new(interface->pair->graph),
                       .candidates = g_array_new(FALSE, FALSE, sizeof(Candidate)),

                       .expected = g_hash_table_new(NULL, NULL),
                       .is_in_use = g_byte_array_new(),
                       .cuts = {g_ptr_array_new_with_free_func((GDestroyNotify)cut_free),
                                g_ptr_array_new_with_free_func((GDestroyNotify)cut_free)},
                       .sites = sites_new(),
                       .effects = lasting->effects,
                       .lane_shares = lasting->lane_shares,
                       .ruled_out = lasting->ruled_out,
                       .is_survey = lasting->is_survey};
    for (Use use = 0; use < USE_COUNT; use++)
        pairing.uses[use] = g_array_new(FALSE, FALSE, sizeof(Candidate));
    return pairing;
}

static void pairing_clear(Pairing *pairing) {
    lemmas_clear(&pairing->lemmas);
    sampler_free(pairing->sampler);
    g_array_unref(pairing->candidates);
    for (Use use = 0; use < USE_COUNT; use++)
        g_array_unref(pairing->uses[use]);
    g_hash_table_unref(pairing->expected);
    g_byte_array_unref(pairing->is_in_use);
    g_ptr_array_unref(pairing->cuts[SIDE_SOURCE]);
    g_ptr_array_unref(pairing->cuts[SIDE_TARGET]);
    g_array_unref(pairing->sites);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pairing, pairing_clear)

static void add_assumptions(const Interface *interface, guint first) {
    for (guint i = first; i < interface->assumed->len; i++)
        lemmas_add_fact(&interface->pairing->lemmas,
                        (Guarded){interface->paths.always, id_at(interface->assumed, i)}, 0);
}

static void prove_rest(Importer *target) {
    const Interface *interface = target->interface;
    const GArray *observations = interface->pair->observations;
    for (guint i = 0; i < observations->len && !is_refused(target); i++) {
        const Observation *each = &g_array_index(observations, Observation, i);
        if (!target_refines(target, interface->paths.always, each->values[SIDE_SOURCE],
                            each->values[SIDE_TARGET], EFFORT_GOAL))
            refuse(target, "%s is not shown to be as in the source",
                   each->label ? each->label : "the result");
    }
    for (guint i = 0; i < target->conditions->len && !is_refused(target); i++) {
        if (target_holds(target, g_array_index(target->conditions, Guarded, i)))
            continue;
        LLVMValueRef asker = target->askers->pdata[i];
        g_autofree char *label = asker ? instruction_label(target, asker) : NULL;
        refuse(target, "%s is not shown to be defined", label ? label : "the target");
    }
}

// The result says why there is no proof, or is NULL.
static char *attempt(FunctionPair functions, Pairing *lasting, LemmaProver prover,
                     bool inputs_may_be_undef) {
    g_autoptr(Pair) pair = pair_new();
    g_auto(Interface) interface = interface_new(pair);
    g_auto(Pairing) pairing = pairing_new(&interface, lasting, prover, inputs_may_be_undef);
    interface.pairing = &pairing;
    interface.deadline = prover.deadline;
    interface.vscale = functions.vscale;
    g_auto(Importer) before = importer_new(&interface, SIDE_SOURCE, functions.source);
    g_auto(Importer) after = importer_new(&interface, SIDE_TARGET, functions.target);
    before.joins_choices = lasting->joins_choices;
    import_source(&before, &after);
    pairing.lemmas.excerpts.first_of_target = pair->graph->count;
    const guint assumed = interface.assumed->len;
    for (guint i = 0; i < before.conditions->len && !pairing.is_survey && !pair->unsupported; i++)
        lemmas_add_fact(&pairing.lemmas, g_array_index(before.conditions, Guarded, i), 0);
    if (!pairing.is_survey && !pair->unsupported)
        add_assumptions(&interface, 0);
    import_target(&after);
    if (!pairing.is_survey && !pair->unsupported) {
        import_finish(&before, &after);
        check_licences(&after);
        check_conflicts(&before, &after);
        add_assumptions(&interface, assumed);
        if (pair->caveat)
            refuse(&after, "%s", pair->caveat);
        prove_rest(&after);
    }
    check_effort(&after);
    for (TermId id = 0; id < pair->graph->count && pairing.is_survey; id++)
        lasting->makes_undef |= pair->graph->terms[id].op == OP_UNDEF;
    lasting->may_try_again = pairing.may_try_again;
    if (pair->unsupported && !pairing.may_try_again && !pairing.is_survey && before.repeats_choice)
        lasting->may_try_again = lasting->joins_choices = true;
    return pair->unsupported && deadline_passed(prover.deadline)
               ? g_strdup("the time ran out")
               : g_steal_pointer(&pair->unsupported);
}

char *prove_in_lockstep(FunctionPair functions, LemmaProver prover, bool inputs_may_be_undef) {
    g_autoptr(GHashTable) effects =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)effects_free);
    g_autoptr(GHashTable) ruled_out = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) lane_shares =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Pairing lasting = {
        .effects = effects, .lane_shares = lane_shares, .ruled_out = ruled_out, .is_survey = true};
    char *obstacle = function_has_loops(functions.source) || function_has_loops(functions.target)
                         ? attempt(functions, &lasting, prover, inputs_may_be_undef)
                         : NULL;
    // A phi is an input too, and may be whatever either function makes.
    inputs_may_be_undef |= lasting.makes_undef;
    lasting.is_survey = false;
    lasting.may_try_again = !obstacle;
    for (uint32_t i = 0; i < MAX_ATTEMPTS && lasting.may_try_again; i++) {
        g_free(obstacle);
        obstacle = attempt(functions, &lasting, prover, inputs_may_be_undef);
    }
    return obstacle;
}
