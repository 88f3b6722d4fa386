// Each walk starts from a function and itself, and mutates one side at a time. A mutant that is
// proved becomes the pair to mutate next. FOLDRY_MUTANTS sets how many are judged.
#include "support/support.h"

#include "audit/compare.h"
#include "base/parallel.h"
#include "support/toy.h"
#include "llvm/import.h"

enum { QUICK_SAMPLE = 2000, WALK_LENGTH = 20 };

typedef struct {
    GPtrArray *solvers;
    _Atomic uint32_t counts[VERDICT_UNSUPPORTED + 1];
    char *_Atomic mistake;
} Tally;

static Verdict judge(Tally *tally, Solver *solver, const Toy *sides, bool with_undef) {
    g_autoptr(GString) text = g_string_new("declare void @use(i2)\n");
    toy_print(&sides[SIDE_SOURCE], "src", text);
    toy_print(&sides[SIDE_TARGET], "tgt", text);
    g_autoptr(Module) module = parse_module(text->str, NULL);
    g_autoptr(Pair) pair = import_pair((FunctionPair){module_function_named(module, "src"),
                                                      module_function_named(module, "tgt"), 0},
                                       DEFAULT_UNROLL, NO_DEADLINE);
    g_auto(Proof) proof =
        refine_prove_pair(solver, pair, with_undef ? UNDEF_WHOLE : UNDEF_NEVER, deadline_in(20));
    const bool refines = toy_refines(&sides[SIDE_SOURCE], &sides[SIDE_TARGET], with_undef);
    if (proof.verdict == (refines ? VERDICT_REFUTED : VERDICT_PROVED) ||
        g_str_has_suffix(proof.reason ? proof.reason : "", "disagree"))
        tally->mistake = g_strdup_printf("; verdict %d, %s undef inputs\n%s", proof.verdict,
                                         with_undef ? "with" : "without", text->str);
    tally->counts[proof.verdict]++;
    return proof.verdict;
}

// Anything refines a source that is always poison or undefined.
static bool is_vacuous(const Toy *source) {
    Toy poison = *source;
    poison.returns_noundef = false;
    for (uint32_t at = TOY_INPUTS; at < TOY_SIZE; at++)
        poison.steps[at] =
            (ToyStep){TOY_CONST, source->steps[at].type, .lanes = {TOY_POISON, TOY_POISON}};
    return toy_refines(source, &poison, false);
}

static void walk(void *context, size_t seed, uint32_t worker) {
    Tally *tally = context;
    Random random = {seed};
    Toy sides[SIDE_COUNT];
    do
        sides[SIDE_SOURCE] = sides[SIDE_TARGET] = toy_random(&random);
    while (is_vacuous(&sides[SIDE_SOURCE]));
    for (int step = 0; step < WALK_LENGTH && !tally->mistake; step++) {
        const Side side = random_below(&random, 3) ? SIDE_TARGET : SIDE_SOURCE;
        const Toy old = sides[side];
        toy_mutate(&random, &sides[side]);
        if (judge(tally, tally->solvers->pdata[worker], sides, seed % 4 != 0) != VERDICT_PROVED ||
            is_vacuous(&sides[SIDE_SOURCE]))
            sides[side] = old;
    }
}

Test(mutation, verdicts_agree_with_exhaustive_evaluation) {
    const char *setting = g_getenv("FOLDRY_MUTANTS");
    const size_t count = setting ? g_ascii_strtoull(setting, NULL, 10) : QUICK_SAMPLE;
    g_autoptr(GPtrArray) solvers = solver_pool_new(g_get_num_processors());
    Tally tally = {.solvers = solvers};
    parallel_for(solvers->len, count / WALK_LENGTH, walk, &tally);
    cr_assert_null(tally.mistake, "%s", tally.mistake);
    const uint32_t proved = tally.counts[VERDICT_PROVED];
    const uint32_t refuted = tally.counts[VERDICT_REFUTED];
    cr_log_info("%u proved, %u refuted, %u undecided", proved, refuted,
                (uint32_t)count - proved - refuted);
    cr_assert(proved > count / 5 && refuted > count / 10 && proved + refuted > count * 99 / 100,
              "%u proved, %u refuted", proved, refuted);
}
