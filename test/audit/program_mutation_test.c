// Each walk starts from a random function and what some of LLVM's passes make of it, and mutates
// one side at a time. A mutant that is proved may become the pair to mutate next. FOLDRY_MUTANTS
// sets how many are judged, and FOLDRY_TEST_SEED the first walk.
#include "support/support.h"

#include "audit/compare.h"
#include "support/specimen.h"
#include "llvm/import.h"

enum { QUICK_SAMPLE = 300, WALK_LENGTH = 20, UNROLL = 2 };
// To refute takes far longer than to fail in lockstep, so only some pairs of a kind get a verdict.
enum { EARLY_PAIRS = 80, EARLY_STRIDE = 8, LATE_STRIDE = 40 };

// Most take a hundredth of this, so the shares that are asked for hold on a slow machine too.
static const double SECONDS_FOR_PAIR = 1;

typedef enum { PAIR_REWRITTEN, PAIR_ALIKE, PAIR_DIFFERENT, PAIR_KIND_COUNT } PairKind;

typedef struct {
    uint32_t total;
    uint32_t proved_in_lockstep;
    uint32_t with_verdict;
    uint32_t verdicts[VERDICT_UNSUPPORTED + 1];
} Counts;

typedef struct {
    Method method;
    Counts *counts; // by kind
} Judge;

typedef struct {
    Module *module;
    bool is_proved;
} Attempt;

static void attempt_lockstep(void *context, LemmaProver prover) {
    Attempt *attempt = context;
    g_autofree char *obstacle =
        prove_in_lockstep((FunctionPair){module_function_named(attempt->module, "src"),
                                         module_function_named(attempt->module, "tgt"), 0},
                          prover, true);
    attempt->is_proved = !obstacle;
}

static void check_verdict(const Judge *judge, const char *text, PairKind kind) {
    g_autoptr(Module) module = parse_module(text, NULL);
    g_auto(Proof) proof = functions_compare(&judge->method, module_function_named(module, "src"),
                                            module_function_named(module, "tgt"));
    judge->counts[kind].with_verdict++;
    judge->counts[kind].verdicts[proof.verdict]++;
    cr_expect_not((kind == PAIR_DIFFERENT && proof.verdict == VERDICT_PROVED) ||
                      (kind == PAIR_REWRITTEN && proof.verdict == VERDICT_REFUTED) ||
                      (proof.reason && strstr(proof.reason, "disagree")),
                  "; verdict %d is wrong\n%s", proof.verdict, text);
}

static bool is_proved(Judge *judge, LLVMModuleRef pair, bool is_mutant) {
    char *printed = LLVMPrintModuleToString(pair);
    g_autofree char *text = g_strdup(printed);
    LLVMDisposeMessage(printed);
    const bool differs = specimen_differs(pair);
    cr_expect(is_mutant || !differs, "; a pass made a difference\n%s", text);
    const PairKind kind = differs ? PAIR_DIFFERENT : is_mutant ? PAIR_ALIKE : PAIR_REWRITTEN;
    g_autoptr(Module) module = parse_module(text, NULL);
    Attempt attempt = {module, false};
    with_prover(&judge->method, deadline_in(SECONDS_FOR_PAIR), attempt_lockstep, &attempt);
    cr_expect_not(attempt.is_proved && differs, "; proved in lockstep, but differs\n%s", text);
    judge->counts[kind].proved_in_lockstep += attempt.is_proved;
    const uint32_t number = judge->counts[kind].total++;
    if (number % (number < EARLY_PAIRS ? EARLY_STRIDE : LATE_STRIDE) == 0)
        check_verdict(judge, text, kind);
    return attempt.is_proved;
}

// A pairing has to do without names too.
static void forget_names(LLVMValueRef function) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            LLVMSetValueName2(at, "", 0);
}

static LLVMModuleRef rewritten_specimen(LLVMContextRef context, Random *random) {
    static const char *const PASSES[] = {"instcombine<no-verify-fixpoint>",
                                         "instcombine<no-verify-fixpoint>",
                                         "instsimplify,reassociate",
                                         "early-cse<memssa>,dse",
                                         "gvn",
                                         "loop-mssa(licm)",
                                         "loop(indvars)",
                                         "correlated-propagation,simplifycfg",
                                         "sroa,memcpyopt"};
    LLVMModuleRef pair = specimen_new(context, random);
    LLVMValueRef target = LLVMGetNamedFunction(pair, "tgt");
    specimen_optimize(target, PASSES[random_below(random, G_N_ELEMENTS(PASSES))]);
    if (random_below(random, 4) == 0)
        forget_names(target);
    return pair;
}

static void walk(uint64_t seed, Counts *counts) {
    g_autoptr(Solver) solver = solver_new();
    Judge judge = {{solver, UNDEF_WHOLE, UNROLL, SECONDS_FOR_PAIR}, counts};
    Random random = {seed};
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef pair = rewritten_specimen(context, &random);
    // Near a pair that is not proved, no mutant would be. Another function and itself will do.
    if (!is_proved(&judge, pair, false)) {
        LLVMDisposeModule(pair);
        pair = specimen_new(context, &random);
    }
    for (int step = 0; step < WALK_LENGTH; step++) {
        const bool may_stay = random_below(&random, 4) == 0;
        LLVMModuleRef mutant =
            specimen_mutant(pair, random_below(&random, 3) ? "tgt" : "src", &random);
        const bool stays = is_proved(&judge, mutant, true) && may_stay;
        LLVMDisposeModule(stays ? pair : mutant);
        pair = stays ? mutant : pair;
    }
    LLVMDisposeModule(pair);
    LLVMContextDispose(context);
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = g_getenv(name);
    return text ? g_ascii_strtoull(text, NULL, 10) : otherwise;
}

Test(program_mutation, no_mutant_that_differs_is_proved) {
    static const char *const KINDS[] = {"rewrites by passes", "mutants that run alike",
                                        "mutants that differ"};
    Counts counts[PAIR_KIND_COUNT] = {0};
    for (uint64_t i = 0; i < setting("FOLDRY_MUTANTS", QUICK_SAMPLE) / WALK_LENGTH; i++)
        walk(setting("FOLDRY_TEST_SEED", 0) + i, counts);
    for (PairKind kind = 0; kind < PAIR_KIND_COUNT; kind++)
        cr_log_info("%u %s, %u proved in lockstep. Of %u with a verdict, %u proved and %u refuted",
                    counts[kind].total, KINDS[kind], counts[kind].proved_in_lockstep,
                    counts[kind].with_verdict, counts[kind].verdicts[VERDICT_PROVED],
                    counts[kind].verdicts[VERDICT_REFUTED]);
    const Counts *different = &counts[PAIR_DIFFERENT];
    cr_expect_gt(counts[PAIR_REWRITTEN].proved_in_lockstep, counts[PAIR_REWRITTEN].total * 2 / 5);
    cr_expect_gt(counts[PAIR_ALIKE].proved_in_lockstep, counts[PAIR_ALIKE].total / 3);
    cr_expect_gt(different->total, counts[PAIR_ALIKE].total / 3);
    cr_expect_gt(different->verdicts[VERDICT_REFUTED], different->with_verdict / 4);
}
