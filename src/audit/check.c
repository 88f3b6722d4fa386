// A long function is tried in lockstep first, which cannot refute it, and then as a whole. Loops
// are followed further and further, for as long as the two agree.
#include "audit/check.h"

#include "audit/lifting.h"
#include "audit/vscales.h"
#include "lift/emulator.h"

// Of values: a longer function gets no note on being vacuous.
enum { MOST_FOR_NOTE = 40 };

static const double SHARE_OF_LOCKSTEP = 0.7;
// Twice the bound costs at least so many times as much.
static const double GROWTH = 2;

static const char *const READ_NOTES[] = {
    [STRAY_BESIDE_ENABLED] = "it reads bytes that the source does not, within an aligned vector",
    [STRAY_BESIDE_ANY] = "it reads bytes that the source does not, within an aligned vector, and "
                         "does so even when no lane is on"};
static const char *const STORE_NOTES[] = {
    [STRAY_BESIDE_ENABLED] =
        "it stores under an empty predicate, to a vector that the source writes",
    [STRAY_BESIDE_ANY] =
        "it stores under an empty predicate, which needs the page even when no lane is on"};

// Whether the condition can fail where the source is defined, and within the bound. One that is
// proved becomes true, which spares the pair proving it again.
static bool may_fail(const Pair *pair, TermId *condition, Solver *solver, Deadline deadline) {
    if (pair->unsupported || graph_is_const(pair->graph, *condition, 1))
        return false;
    const TermId nothing = graph_const(pair->graph, TYPE_BOOL, 0);
    Program source = {nothing, pair->defined[SIDE_SOURCE]};
    for (Side side = 0; side < SIDE_COUNT && pair->within_bound; side++)
        program_require(pair->graph, &source,
                        graph_binary(pair->graph, OP_EQ, pair->passes_bound[side], nothing));
    const Claim claim = {.graph = pair->graph,
                         .source = source,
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
    Subject subject;
    const Method *method;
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
    CodeVerdict verdict = {.proof =
                               refine_prove_pair(inspection->method->solver, lifting->source.pair,
                                                 UNDEF_NEVER, inspection->deadline)};
    Proof *proof = &verdict.proof;
    if (proof->verdict == VERDICT_REFUTED && proof->counterexample.failure == FAILURE_POISON)
        leave_undecided(&verdict,
                        "an instruction has an operand for which its meaning is not known");
    g_autofree char *note = note_on(strays);
    g_autofree char *bounded =
        proof->holds_within_bound && note ? g_strconcat(proof->reason, "; ", note, NULL) : NULL;
    if ((proof->verdict == VERDICT_PROVED || bounded) && note) {
        verdict.strays = strays;
        proof->reason = bounded ? bounded : note;
    }
    if (proof->verdict == VERDICT_REFUTED && inspection->replays)
        lifting_replay(lifting, inspection->method->solver, inspection->method->seconds, &verdict);
    if (proof->verdict == VERDICT_REFUTED)
        proof->reason = cause_of(lifting, proof);
    proof_set_reason(proof, g_strdup(proof->reason));
    return verdict;
}

// Returns whether it gave any.
static bool give_leave(const Inspection *inspection, CodePair *source, Strays *strays) {
    Pair *pair = source->pair;
    if (pair->unsupported)
        return false;
    if (strays->stores < STRAY_BESIDE_ANY &&
        may_fail(pair, &source->stores_are_permitted, inspection->method->solver,
                 inspection->deadline)) {
        strays->stores++;
        return true;
    }
    if (strays->reads < STRAY_BESIDE_ANY &&
        may_fail(pair, &pair->defined[SIDE_TARGET], inspection->method->solver,
                 inspection->deadline)) {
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
        GMutexLocker *lock = code_lock_modules();
        g_auto(Lifting) lifting = lifting_new(&inspection->subject, *chosen, NULL);
        g_mutex_locker_free(lock);
        if (chosen->split < 0 && lifting.rounded_argument >= 0) {
            chosen->split = lifting.rounded_argument;
            continue;
        }
        lifting_restate_branches(&lifting, inspection->method->solver,
                                 deadline_share(inspection->deadline, 0.5));
        if (!give_leave(inspection, &lifting.source, &chosen->strays))
            return decide(inspection, &lifting, chosen->strays);
    }
}

static bool holds(const CodeVerdict *verdict) {
    return verdict->proof.verdict == VERDICT_PROVED || verdict->proof.holds_within_bound;
}

static CodeCase first_case(const Inspection *inspection, uint32_t bound) {
    const Isa *isa = isa_of(inspection->subject.code->machine.target);
    return (CodeCase){isa->vector_size,     {STRAY_NEVER, STRAY_NEVER},          -1, 0, bound,
                      inspection->deadline, inspection->subject.subtarget.vscale};
}

static CodeVerdict check_whole(const Inspection *inspection, uint32_t bound) {
    CodeCase chosen = first_case(inspection, bound);
    CodeVerdict verdict = check_case(inspection, &chosen);
    while (holds(&verdict) && chosen.split >= 0 && ++chosen.residue < chosen.vector_size) {
        CodeVerdict next = check_case(inspection, &chosen);
        // A residue that the source rules out says nothing of the function.
        const bool says_less = next.proof.is_vacuous || (next.proof.verdict == VERDICT_PROVED &&
                                                         verdict.proof.holds_within_bound);
        code_verdict_clear(says_less ? &next : &verdict);
        verdict = says_less ? verdict : next;
    }
    return verdict;
}

typedef struct {
    const Inspection *inspection;
    uint32_t bound;
    Lifting lifting;
} Lockstep;

static void lift_in_lockstep(void *context, LemmaProver prover) {
    Lockstep *lockstep = context;
    const Inspection *inspection = lockstep->inspection;
    lockstep->lifting =
        lifting_new(&inspection->subject, first_case(inspection, lockstep->bound), &prover);
}

// Unless it holds, the verdict says nothing.
static CodeVerdict check_in_lockstep(const Inspection *inspection, uint32_t bound) {
    const double start = clock_now();
    Lockstep lockstep = {.inspection = inspection, .bound = bound};
    with_prover(inspection->method, deadline_share(inspection->deadline, SHARE_OF_LOCKSTEP),
                lift_in_lockstep, &lockstep);
    g_auto(Lifting) lifting = lockstep.lifting;
    const Pair *pair = lifting.source.pair;
    CodeVerdict verdict = {.proof = {.verdict = VERDICT_UNKNOWN}};
    if (pair->unsupported)
        return verdict;
    if (pair->within_bound) {
        verdict.proof.holds_within_bound = true;
        proof_set_reason(&verdict.proof, g_strdup(pair->within_bound));
        return verdict;
    }
    verdict.proof = pair->named[SIDE_SOURCE]->len > MOST_FOR_NOTE
                        ? (Proof){.verdict = VERDICT_PROVED}
                        : refine_note_vacuity(inspection->method->solver, pair, clock_now() - start,
                                              inspection->deadline);
    return verdict;
}

// The last bound at which the two agree is worth more than being undecided at the next.
static CodeVerdict check_by_bounds(const Inspection *inspection, bool takes_lockstep) {
    CodeVerdict last = {.proof.verdict = VERDICT_UNKNOWN};
    for (uint32_t bound = 1;; bound = MIN(2 * bound, inspection->method->unroll)) {
        const double start = clock_now();
        CodeVerdict verdict = {.proof.verdict = VERDICT_UNKNOWN};
        if (takes_lockstep)
            verdict = check_in_lockstep(inspection, bound);
        takes_lockstep = holds(&verdict);
        if (!takes_lockstep)
            verdict = check_whole(inspection, bound);
        if (last.proof.holds_within_bound && !holds(&verdict) &&
            verdict.proof.verdict != VERDICT_REFUTED) {
            code_verdict_clear(&verdict);
            return last;
        }
        code_verdict_clear(&last);
        last = verdict;
        if (!last.proof.holds_within_bound || bound >= inspection->method->unroll ||
            deadline_in(GROWTH * (clock_now() - start)).at > inspection->deadline.at)
            return last;
    }
}

// ---- Each vscale

typedef struct {
    Inspection inspection;
    const Vscales *vscales;
    bool is_long;
    CodeVerdict last; // but for its proof
    CodeVerdict kept; // the same
} Series;

// A loop would use up all the time, so each but the last leaves some.
static Proof check_vscale(void *context, uint32_t vscale) {
    Series *series = context;
    Inspection inspection = series->inspection;
    if (vscale > 0 && vscale < series->vscales->values[series->vscales->count - 1])
        inspection.deadline = deadline_share(inspection.deadline, 0.5);
    inspection.subject.subtarget.vscale = vscale;
    g_array_set_size(inspection.subject.slots, 0);
    code_verdict_clear(&series->last);
    series->last = check_by_bounds(&inspection, series->is_long);
    Strays *strays = &series->kept.strays;
    *strays = (Strays){MAX(strays->reads, series->last.strays.reads),
                       MAX(strays->stores, series->last.strays.stores)};
    Proof proof = series->last.proof;
    series->last.proof = (Proof){0};
    return proof;
}

static void keep_replay(void *context) {
    Series *series = context;
    g_free(series->kept.replay_note);
    series->kept.replay = series->last.replay;
    series->kept.replay_note = g_steal_pointer(&series->last.replay_note);
}

// None, unless the function or its code has something scalable.
static Vscales vscales_of(const Subject *subject) {
    const char *pattern = isa_of(subject->subtarget.target)->scalable_code;
    const char *features = subject->subtarget.features;
    if (!pattern || !(features_have(features, "sve") || features_have(features, "sme")))
        return (Vscales){0};
    g_autofree char *text = code_excerpt(subject->code, function_name(subject->function));
    if (!function_is_scalable(subject->function) &&
        !(text && g_regex_match_simple(pattern, text, G_REGEX_RAW, 0)))
        return (Vscales){0};
    Vscales vscales = function_vscales(subject->function);
    // SVE has no longer vectors, whatever the function allows.
    while (vscales.count > 0 && vscales.values[vscales.count - 1] > MAX_SVE_VSCALE)
        vscales.values[--vscales.count] = 0;
    vscales.cover = VSCALES_ALL;
    return vscales;
}

CodeVerdict code_check(const Code *code, Function *function, const Method *method, bool replays) {
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    Inspection inspection = {.subject = {.code = code, .function = function, .slots = slots},
                             .method = method,
                             .replays = replays};
    g_autoptr(GError) error = NULL;
    if (!subtargets_find(code->subtargets, function, &code->machine, &inspection.subject.subtarget,
                         &error)) {
        char *reason =
            g_strconcat("the assembler could not say what the CPU has: ", error->message, NULL);
        return (CodeVerdict){
            .proof = {.verdict = VERDICT_UNKNOWN, .reason = reason, .own_reason = reason}};
    }
    GMutexLocker *lock = code_lock_modules();
    const bool is_long = code_is_long(function);
    const Vscales vscales = vscales_of(&inspection.subject);
    g_mutex_locker_free(lock);
    inspection.deadline = deadline_in(method->seconds);
    Series series = {.inspection = inspection, .vscales = &vscales, .is_long = is_long};
    series.kept.proof = prove_at_each_vscale(&vscales, inspection.deadline,
                                             (VscaleProver){check_vscale, keep_replay, &series});
    code_verdict_clear(&series.last);
    return series.kept;
}
