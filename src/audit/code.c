#include "audit/lifting.h"

static const char *const STRAY_NOTES[] = {
    [STRAY_BESIDE_ENABLED] = "it reads bytes that the source does not, within an aligned vector",
    [STRAY_BESIDE_ANY] = "it reads bytes that the source does not, within an aligned vector, and "
                         "does so even when no lane is on"};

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

// Where the code is proved to be defined, the pair is spared proving that again.
static bool may_be_undefined(Pair *pair, Solver *solver, Deadline deadline) {
    if (pair->unsupported || graph_is_const(pair->graph, pair->defined[SIDE_TARGET], 1))
        return false;
    const TermId nothing = graph_const(pair->graph, TYPE_BOOL, 0);
    const Claim claim = {pair->graph,
                         {nothing, pair->defined[SIDE_SOURCE]},
                         {nothing, pair->defined[SIDE_TARGET]},
                         UNDEF_NEVER,
                         deadline,
                         NULL,
                         false};
    g_auto(Proof) proof = refine_prove(solver, &claim);
    if (proof.verdict == VERDICT_PROVED)
        pair->defined[SIDE_TARGET] = graph_const(pair->graph, TYPE_BOOL, 1);
    return proof.verdict == VERDICT_REFUTED;
}

static void leave_undecided(CodeVerdict *verdict, const char *reason) {
    proof_clear(&verdict->proof);
    verdict->proof = (Proof){.verdict = VERDICT_UNKNOWN, .reason = reason};
}

typedef struct {
    const Code *code;
    Function *function;
    Solver *solver;
    double seconds;
    Deadline deadline;
    bool replays;
} Inspection;

static CodeVerdict decide(const Inspection *inspection, Lifting *lifting, Straying straying) {
    CodeVerdict verdict = {.proof = refine_prove_pair(inspection->solver, lifting->source.pair,
                                                      UNDEF_NEVER, inspection->deadline)};
    Proof *proof = &verdict.proof;
    if (proof->verdict == VERDICT_REFUTED && proof->counterexample.failure == FAILURE_POISON)
        leave_undecided(&verdict,
                        "an instruction has an operand for which its meaning is not known");
    if (proof->verdict == VERDICT_PROVED && straying != STRAY_NEVER) {
        verdict.straying = straying;
        proof->reason = STRAY_NOTES[straying];
    }
    if (proof->verdict == VERDICT_REFUTED && inspection->replays)
        lifting_replay(lifting, inspection->solver, inspection->seconds, &verdict);
    proof->reason = verdict.reason = g_strdup(proof->reason);
    return verdict;
}

// Each leave to stray is given only if the code is undefined without it, and then stays. So does a
// split.
static CodeVerdict check_case(const Inspection *inspection, CodeCase *chosen) {
    for (;;) {
        g_auto(Lifting) lifting = lifting_new(inspection->code, inspection->function, *chosen);
        if (chosen->split < 0 && lifting.rounded_argument >= 0) {
            chosen->split = lifting.rounded_argument;
            continue;
        }
        lifting_restate_branches(&lifting, inspection->solver,
                                 deadline_share(inspection->deadline, 0.5));
        if (chosen->straying == STRAY_BESIDE_ANY ||
            !may_be_undefined(lifting.source.pair, inspection->solver, inspection->deadline))
            return decide(inspection, &lifting, chosen->straying);
        chosen->straying++;
    }
}

CodeVerdict code_check(const Code *code, Function *function, Solver *solver, double seconds,
                       bool replays) {
    const Inspection inspection = {code, function, solver, seconds, deadline_in(seconds), replays};
    CodeCase chosen = {isa_vector_size(isa_of(code->machine.target)), STRAY_NEVER, -1, 0};
    CodeVerdict verdict = check_case(&inspection, &chosen);
    while (verdict.proof.verdict == VERDICT_PROVED && chosen.split >= 0 &&
           ++chosen.residue < chosen.vector_size) {
        CodeVerdict next = check_case(&inspection, &chosen);
        // A residue that the source rules out says nothing of the function.
        code_verdict_clear(next.proof.is_vacuous ? &next : &verdict);
        verdict = next.proof.is_vacuous ? verdict : next;
    }
    return verdict;
}
