#include "synth/vet.h"

#include "audit/check.h"
#include "audit/sweep.h"
#include "ir/zip.h"
#include "rules/instance.h"

#include <string.h>

// Only a refuted replacement changes the rules, and refutations mostly come quickly. Its source
// then decides whether the rule stays, which should not turn on the speed of the machine.
static const double SECONDS[SIDE_COUNT] = {[SIDE_TARGET] = 5, [SIDE_SOURCE] = 120};

// How a probe's code comes out.
typedef struct {
    Verdict verdict;
    Straying stores;
} Result;

// A rule at a type, under one consumer. Those with the same code share a probe.
typedef struct {
    uint32_t number; // that add_rule was given
    guint probe;
} Use;

// One side of some rules, and the result of each probe.
typedef struct {
    Sweep sweep;
    Side side;
    const GPtrArray *solvers;
    ProgressReport report;
    GHashTable *probes; // by key: the index, from 1
    GArray *uses;
    Result *results;
} Checks;

static Checks checks_new(const Machine *machine, Side side, const GPtrArray *solvers,
                         ProgressReport report) {
    return (Checks){
        sweep_new(machine, NULL, NULL),         side, solvers, report, key_table_new(NULL),
        g_array_new(FALSE, FALSE, sizeof(Use)), NULL};
}

static void checks_clear(Checks *checks) {
    sweep_clear(&checks->sweep);
    g_hash_table_unref(checks->probes);
    g_array_unref(checks->uses);
    g_free(checks->results);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Checks, checks_clear)

// Takes the graph, unless an earlier probe has the same.
static guint probe_for(Checks *checks, Consumed *consumed, Type t) {
    GByteArray *bytes = g_bytes_unref_to_array(graph_key(consumed->graph, &consumed->root, 1));
    g_autoptr(GBytes) key =
        g_byte_array_free_to_bytes(g_byte_array_append(bytes, (const guint8 *)&t, sizeof t));
    const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(checks->probes, key));
    if (known)
        return known - 1;
    const guint index = checks->sweep.probes->len;
    g_autofree char *name = g_strdup_printf("probe%u", index);
    Consumers alone = {{*consumed}, 1};
    consumed->graph = NULL;
    sweep_add(&checks->sweep, name, index, t, &alone);
    g_hash_table_insert(checks->probes, g_steal_pointer(&key), GUINT_TO_POINTER(index + 1));
    return index;
}

// A zip is no code of its own.
static void add_rule(Checks *checks, const Rule *rule, uint32_t number, Type t) {
    const RegisterClass *registers = target_class_of(rule->target, t);
    if (graph_zips(rule->graph, rule->source) ||
        (registers && !class_is_enabled(registers, checks->sweep.machine.enabled)))
        return;
    g_autoptr(Graph) graph = graph_new();
    TermId roots[SIDE_COUNT];
    const int32_t input_count = rule_instantiate(rule, t, checks->solvers->pdata[0], graph, roots);
    if (input_count < 0)
        return;
    g_auto(Consumers) consumers = consumers_of(
        rule->target, rule_is_for_intrinsics(rule) ? WRITE_INTRINSICS : WRITE_SPELLINGS, graph,
        roots[checks->side], t, (uint32_t)input_count);
    for (Consumed *one = consumers.at; one < consumers.at + consumers.count; one++)
        if (!one->branches)
            g_array_append_vals(checks->uses, &(Use){number, probe_for(checks, one, t)}, 1);
}

// Code on which the back end fails is no better than wrong.
static void check_probe(void *context, size_t index, uint32_t worker) {
    const Checks *checks = context;
    const Probe *probe = sweep_probe(&checks->sweep, index);
    if (checks->report)
        checks->report("checking", index, checks->sweep.probes->len);
    g_auto(CodeVerdict) verdict = {.proof.verdict = VERDICT_REFUTED};
    const Method method = {checks->solvers->pdata[worker], UNDEF_NEVER, DEFAULT_UNROLL,
                           SECONDS[checks->side]};
    if (probe->code)
        verdict = code_check(probe->code, probe->function, &method, false);
    checks->results[index] = (Result){verdict.proof.verdict, verdict.strays.stores};
}

static void run_checks(Checks *checks) {
    sweep_run(&checks->sweep, checks->solvers->len, checks->report);
    checks->results = g_new(Result, checks->sweep.probes->len);
    parallel_for(checks->solvers->len, checks->sweep.probes->len, check_probe, checks);
}

// A predicated store that may fault is a flaw too, though the code is proved.
static bool is_flawed(Result result) {
    return result.verdict == VERDICT_REFUTED || result.stores == STRAY_BESIDE_ANY;
}

// The sources' uses are numbered by the use of a replacement that they belong to.
static bool source_shares_flaw(const Checks *sources, uint32_t use, Result flawed) {
    bool is_shared = true;
    for (guint i = 0; i < sources->uses->len; i++) {
        const Use own = g_array_index(sources->uses, Use, i);
        const Result result = sources->results[own.probe];
        is_shared &= own.number != use ||
                     (flawed.verdict == VERDICT_REFUTED ? result.verdict == VERDICT_REFUTED
                                                        : is_flawed(result));
    }
    return is_shared;
}

static void remove_type(TypeList *types, Type t) {
    TypeList rest = {0};
    for (uint32_t i = 0; i < types->count; i++)
        if (!type_equal(types->types[i], t))
            type_list_add(&rest, types->types[i]);
    *types = rest;
}

static void add_features(GString *features, const char *enabled, const char *needs) {
    g_auto(GStrv) names = g_strsplit(needs, " ", -1);
    for (char **name = names; *name; name++)
        if (!features_have(enabled, *name) && !strstr(features->str, *name))
            g_string_append_printf(features, ",+%s", *name);
}

// A rule may be for CPUs that have more, such as dot products.
static Machine machine_with_needs(const Machine *machine, const GPtrArray *rules) {
    g_autoptr(GString) features = g_string_new(machine->features);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        const Graph *graph = rule->graph;
        for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
            if (term->op == OP_CALL && rule->is_by_cost)
                add_features(
                    features, machine->enabled,
                    target_callee(rule->target, term)->features[width_index(rule->types.types[0])]);
    }
    return g_str_equal(features->str, machine->features)
               ? *machine
               : machine_for(machine->target, machine->cpu, g_intern_string(features->str));
}

Vetting rules_vet(GPtrArray *rules, const Machine *machine, uint32_t threads,
                  ProgressReport report) {
    Vetting vetting = {0};
    if (target_is_generic(machine->target))
        return vetting;
    g_autoptr(GPtrArray) solvers = solver_pool_new(threads);
    const Machine able = machine_with_needs(machine, rules);
    g_auto(Checks) checks = checks_new(&able, SIDE_TARGET, solvers, report);
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        for (uint32_t k = 0; k < rule->types.count; k++)
            add_rule(&checks, rule, i, rule->types.types[k]);
    }
    run_checks(&checks);
    g_auto(Checks) sources = checks_new(&able, SIDE_SOURCE, solvers, report);
    for (guint i = 0; i < checks.uses->len; i++) {
        const Use use = g_array_index(checks.uses, Use, i);
        if (is_flawed(checks.results[use.probe]))
            add_rule(&sources, rules->pdata[use.number], i,
                     sweep_probe(&checks.sweep, use.probe)->t);
    }
    run_checks(&sources);
    for (guint i = 0; i < checks.uses->len; i++) {
        const Use use = g_array_index(checks.uses, Use, i);
        const Probe *probe = sweep_probe(&checks.sweep, use.probe);
        Rule *rule = rules->pdata[use.number];
        const Result result = checks.results[use.probe];
        if (is_flawed(result) && !source_shares_flaw(&sources, i, result)) {
            vetting.refuted++;
            remove_type(&rule->types, probe->t);
        } else {
            ++*(result.verdict == VERDICT_PROVED    ? &vetting.proved
                : result.verdict == VERDICT_REFUTED ? &vetting.inherited
                                                    : &vetting.undecided);
        }
    }
    for (guint i = rules->len; i-- > 0;)
        if (((const Rule *)rules->pdata[i])->types.count == 0)
            g_ptr_array_remove_index(rules, i);
    return vetting;
}
