#include "audit/lifting.h"

static const char *const STRAY_NOTES[] = {
    [STRAY_BESIDE_ENABLED] = "it reads bytes that the source does not, within an aligned vector",
    [STRAY_BESIDE_ANY] = "it reads bytes that the source does not, within an aligned vector, and "
                         "does so even when no lane there is on"};

Code *code_new(const Machine *machine, const char *assembly) {
    const Code code = {*machine, listing_parse(machine->target, assembly)};
    return g_memdup2(&code, sizeof code);
}

void code_free(Code *code) {
    listing_free(code->listing);
    g_free(code);
}

char *code_excerpt(const Code *code, const char *function) {
    uint32_t start = 0;
    return listing_find_function(code->listing, function, &start)
               ? listing_excerpt(code->listing, start)
               : NULL;
}

void code_verdict_clear(CodeVerdict *verdict) {
    proof_clear(&verdict->proof);
    g_clear_pointer(&verdict->reason, g_free);
    g_clear_pointer(&verdict->replay_note, g_free);
}

static bool may_be_undefined(const Pair *pair, Solver *solver, Deadline deadline) {
    const TermId nothing = graph_const(pair->graph, TYPE_BOOL, 0);
    const Claim claim = {pair->graph,
                         {nothing, pair->defined[SIDE_SOURCE]},
                         {nothing, pair->defined[SIDE_TARGET]},
                         UNDEF_NEVER,
                         deadline,
                         NULL,
                         false};
    g_auto(Proof) proof = refine_prove(solver, &claim);
    return proof.verdict == VERDICT_REFUTED;
}

static void leave_undecided(CodeVerdict *verdict, const char *reason) {
    proof_clear(&verdict->proof);
    verdict->proof = (Proof){.verdict = VERDICT_UNKNOWN, .reason = reason};
}

// Each leave to stray is given only if the code is undefined without it.
CodeVerdict code_check(const Code *code, Function *function, Solver *solver, double seconds,
                       bool replays) {
    const Deadline deadline = deadline_in(seconds);
    for (Straying straying = STRAY_NEVER;; straying++) {
        g_auto(Lifting) lifting = lifting_new(code, function, straying);
        const Pair *pair = lifting.source.pair;
        if (!pair->unsupported && straying < STRAY_BESIDE_ANY &&
            !graph_is_const(pair->graph, pair->defined[SIDE_TARGET], 1) &&
            may_be_undefined(pair, solver, deadline))
            continue;
        CodeVerdict verdict = {.proof = refine_prove_pair(solver, pair, UNDEF_NEVER, deadline)};
        if (verdict.proof.verdict == VERDICT_REFUTED &&
            verdict.proof.counterexample.failure == FAILURE_POISON)
            leave_undecided(&verdict,
                            "an instruction has an operand for which its meaning is not known");
        if (verdict.proof.verdict == VERDICT_PROVED && straying != STRAY_NEVER) {
            verdict.straying = straying;
            verdict.proof.reason = STRAY_NOTES[straying];
        }
        if (verdict.proof.verdict == VERDICT_REFUTED && replays)
            lifting_replay(&lifting, solver, seconds, &verdict);
        verdict.proof.reason = verdict.reason = g_strdup(verdict.proof.reason);
        return verdict;
    }
}
