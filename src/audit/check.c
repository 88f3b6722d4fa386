#include "audit/check.h"

#include "audit/lifting.h"
#include "lift/emulator.h"

static const char *const READ_NOTES[] = {
    [STRAY_BESIDE_ENABLED] = "it reads bytes that the source does not, within an aligned vector",
    [STRAY_BESIDE_ANY] = "it reads bytes that the source does not, within an aligned vector, and "
                         "does so even when no lane is on"};
static const char *const STORE_NOTES[] = {
    [STRAY_BESIDE_ENABLED] =
        "it stores under an empty predicate, to a vector that the source writes",
    [STRAY_BESIDE_ANY] =
        "it stores under an empty predicate, which needs the page even when no lane is on"};

// Whether the condition can fail where the source is defined. One that is proved becomes true,
// which spares the pair proving it again.
static bool may_fail(const Pair *pair, TermId *condition, Solver *solver, Deadline deadline) {
    if (pair->unsupported || graph_is_const(pair->graph, *condition, 1))
        return false;
    const TermId nothing = graph_const(pair->graph, TYPE_BOOL, 0);
    const Claim claim = {.graph = pair->graph,
                         .source = {nothing, pair->defined[SIDE_SOURCE]},
                         .target = {nothing, *condition},
                         .undef = UNDEF_NEVER,
                         .deadline = deadline};
    g_auto(Proof) proof = refine_prove(solver, &claim);
    if (proof.verdict == VERDICT_PROVED)
        *condition = graph_const(pair->graph, TYPE_BOOL, 1);
    return proof.verdict == VERDICT_REFUTED;
}

// NULL if nothing strays.
static char *note_on(Strays strays) {
    const char *reads = READ_NOTES[strays.reads];
    const char *stores = STORE_NOTES[strays.stores];
    return reads && stores ? g_strconcat(reads, "; ", stores, NULL)
                           : g_strdup(reads ? reads : stores);
}

static void leave_undecided(CodeVerdict *verdict, const char *reason) {
    proof_clear(&verdict->proof);
    verdict->proof = (Proof){.verdict = VERDICT_UNKNOWN, .reason = reason};
}

typedef struct {
    const Code *code;
    Function *function;
    Subtarget subtarget;
    Solver *solver;
    double seconds;
    Deadline deadline;
    bool replays;
} Inspection;

// NULL unless the counterexample alone would not show it.
static const char *cause_of(const Lifting *lifting, const Proof *refutation) {
    if (refutation->counterexample.failure != FAILURE_UNDEFINED)
        return lifting_violation(lifting, refutation);
    g_autoptr(GByteArray) is_permitted =
        bytes_under(lifting->source.pair->graph, lifting->source.stores_are_permitted,
                    refutation->counterexample.inputs);
    return is_permitted->data[0]
               ? NULL
               : "it stores under an empty predicate, to a vector that may not be mapped";
}

static CodeVerdict decide(const Inspection *inspection, Lifting *lifting, Strays strays) {
    CodeVerdict verdict = {.proof = refine_prove_pair(inspection->solver, lifting->source.pair,
                                                      UNDEF_NEVER, inspection->deadline)};
    Proof *proof = &verdict.proof;
    if (proof->verdict == VERDICT_REFUTED && proof->counterexample.failure == FAILURE_POISON)
        leave_undecided(&verdict,
                        "an instruction has an operand for which its meaning is not known");
    g_autofree char *note = note_on(strays);
    if (proof->verdict == VERDICT_PROVED && note) {
        verdict.strays = strays;
        proof->reason = note;
    }
    if (proof->verdict == VERDICT_REFUTED && inspection->replays)
        lifting_replay(lifting, inspection->solver, inspection->seconds, &verdict);
    if (proof->verdict == VERDICT_REFUTED)
        proof->reason = cause_of(lifting, proof);
    proof->reason = verdict.reason = g_strdup(proof->reason);
    return verdict;
}

// Returns whether it gave any.
static bool give_leave(const Inspection *inspection, CodePair *source, Strays *strays) {
    Pair *pair = source->pair;
    if (pair->unsupported)
        return false;
    if (strays->stores < STRAY_BESIDE_ANY &&
        may_fail(pair, &source->stores_are_permitted, inspection->solver, inspection->deadline)) {
        strays->stores++;
        return true;
    }
    if (strays->reads < STRAY_BESIDE_ANY &&
        may_fail(pair, &pair->defined[SIDE_TARGET], inspection->solver, inspection->deadline)) {
        strays->reads++;
        return true;
    }
    Program code = {NO_TERM, pair->defined[SIDE_TARGET]};
    program_require(pair->graph, &code, source->stores_are_permitted);
    pair->defined[SIDE_TARGET] = code.defined;
    return false;
}

// Each leave to stray is given only if the code is undefined without it, and then stays. So does a
// split.
static CodeVerdict check_case(const Inspection *inspection, CodeCase *chosen) {
    for (;;) {
        g_auto(Lifting) lifting =
            lifting_new(inspection->code, inspection->function, &inspection->subtarget, *chosen);
        if (chosen->split < 0 && lifting.rounded_argument >= 0) {
            chosen->split = lifting.rounded_argument;
            continue;
        }
        lifting_restate_branches(&lifting, inspection->solver,
                                 deadline_share(inspection->deadline, 0.5));
        if (!give_leave(inspection, &lifting.source, &chosen->strays))
            return decide(inspection, &lifting, chosen->strays);
    }
}

CodeVerdict code_check(const Code *code, Function *function, Solver *solver, double seconds,
                       bool replays) {
    Subtarget subtarget;
    g_autoptr(GError) error = NULL;
    if (!subtargets_find(code->subtargets, function, &code->machine, &subtarget, &error)) {
        char *reason =
            g_strconcat("the assembler could not say what the CPU has: ", error->message, NULL);
        return (CodeVerdict){.proof = {.verdict = VERDICT_UNKNOWN, .reason = reason},
                             .reason = reason};
    }
    const Inspection inspection = {
        code, function, subtarget, solver, seconds, deadline_in(seconds), replays};
    CodeCase chosen = {
        isa_vector_size(isa_of(code->machine.target)), {STRAY_NEVER, STRAY_NEVER}, -1, 0};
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
