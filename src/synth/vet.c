#include "synth/vet.h"

#include "audit/sweep.h"
#include "ir/zip.h"
#include "rules/instance.h"

typedef struct {
    const Sweep *sweep;
    GPtrArray *solvers;
    double seconds;
    ProgressReport report;
    Verdict *verdicts;
} Checks;

// A zip is no code of its own.
static void add_rule(Sweep *sweep, const Rule *rule, uint32_t number, Solver *solver) {
    for (uint32_t i = 0; i < rule->types.count && !graph_zips(rule->graph, rule->source); i++) {
        const Type t = rule->types.types[i];
        const RegisterClass *registers = target_class_of(rule->target, t);
        if (registers && !class_is_enabled(registers, sweep->machine.features))
            continue;
        g_autoptr(Graph) graph = graph_new();
        TermId roots[SIDE_COUNT];
        const int32_t input_count = rule_instantiate(rule, t, solver, graph, roots);
        if (input_count < 0)
            continue;
        g_auto(Consumers) consumers = consumers_of(
            rule->target, rule_is_for_intrinsics(rule) ? WRITE_INTRINSICS : WRITE_SPELLINGS, graph,
            roots[SIDE_TARGET], t, (uint32_t)input_count);
        g_autofree char *name = g_strdup_printf("rule%u.type%u", number, i);
        sweep_add(sweep, name, number, t, &consumers);
    }
}

static void check_probe(void *context, size_t index, uint32_t worker) {
    const Checks *checks = context;
    const Probe *probe = sweep_probe(checks->sweep, index);
    if (checks->report)
        checks->report("checking", index, checks->sweep->probes->len);
    g_auto(CodeVerdict) verdict = {.proof.verdict = VERDICT_REFUTED};
    if (probe->code)
        verdict = code_check(probe->code, probe->function, checks->solvers->pdata[worker],
                             checks->seconds, false);
    checks->verdicts[index] = verdict.proof.verdict;
}

static void remove_type(TypeList *types, Type t) {
    TypeList rest = {0};
    for (uint32_t i = 0; i < types->count; i++)
        if (!type_equal(types->types[i], t))
            type_list_add(&rest, types->types[i]);
    *types = rest;
}

Vetting rules_vet(GPtrArray *rules, const Machine *machine, uint32_t threads, double seconds,
                  ProgressReport report) {
    Vetting vetting = {0};
    if (target_is_generic(machine->target))
        return vetting;
    g_autoptr(GPtrArray) solvers = solver_pool_new(threads);
    g_auto(Sweep) sweep = sweep_new(machine, NULL, NULL);
    for (guint i = 0; i < rules->len; i++)
        add_rule(&sweep, rules->pdata[i], i, solvers->pdata[0]);
    sweep_run(&sweep, threads, report);
    g_autofree Verdict *verdicts = g_new(Verdict, sweep.probes->len);
    parallel_for(threads, sweep.probes->len, check_probe,
                 &(Checks){&sweep, solvers, seconds, report, verdicts});
    for (guint i = 0; i < sweep.probes->len; i++) {
        const Probe *probe = sweep_probe(&sweep, i);
        vetting.proved += verdicts[i] == VERDICT_PROVED;
        vetting.refuted += verdicts[i] == VERDICT_REFUTED;
        vetting.undecided += verdicts[i] > VERDICT_REFUTED;
        if (verdicts[i] == VERDICT_REFUTED)
            remove_type(&((Rule *)rules->pdata[probe->number])->types, probe->t);
    }
    for (guint i = rules->len; i-- > 0;)
        if (((const Rule *)rules->pdata[i])->types.count == 0)
            g_ptr_array_remove_index(rules, i);
    return vetting;
}
