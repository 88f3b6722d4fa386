// Finds the rules of one tier of patterns on memory: at each type, the first few sequences that are
// proved go to the back end, and the cheapest is adopted.
#include "synth/run.h"

#include "ir/cell.h"
#include "synth/sequences.h"

enum { MOST_CANDIDATES = 6, MAX_PROOFS = 80 };

// An instance at one type.
typedef struct {
    Run *run;
    Instance *instance;
    uint32_t type;
    GPtrArray *rules;
    Contest *contest;
} Access;

static void access_clear(gpointer data) {
    const Access *access = data;
    g_ptr_array_unref(access->rules);
    contest_free(access->contest);
}

// With the rules so far applied to what the candidate leaves.
static void price(void *subject, guint candidate, uint32_t types, Price *prices) {
    (void)types;
    const Access *access = subject;
    const Run *run = access->run;
    const Pattern *pattern = access->instance->pattern;
    const Type t = run->options->types.types[access->type];
    g_autoptr(RuleBook) alone = rule_book_new();
    rule_book_add(alone, access->rules->pdata[candidate]);
    g_autoptr(Graph) graph = graph_new();
    const TermId source = pattern_instantiate(pattern, access->instance->sample, t, graph);
    const TermId once = rule_book_apply(alone, NULL, graph, source, t).root;
    prices[access->type] =
        meter_request(run->meter, graph, rule_book_apply(run->book, NULL, graph, once, t).root, t,
                      pattern_input_count(pattern));
}

static uint32_t adopt(void *subject, guint candidate, uint32_t types) {
    (void)types;
    const Access *access = subject;
    run_adopt(access->run, g_ptr_array_steal_index(access->rules, candidate));
    return 0;
}

static void enter_rules(void *accesses, size_t item, uint32_t worker) {
    Access *access = &g_array_index((GArray *)accesses, Access, item);
    Run *run = access->run;
    uint64_t tried = 0;
    g_autoptr(GPtrArray) found =
        sequences_for(access->instance->pattern, run->target, run->options->machine.enabled,
                      run->options->types.types[access->type], &tried);
    run->candidates += tried;
    for (uint32_t proofs = 0;
         found->len > 0 && proofs < MAX_PROOFS && access->rules->len < MOST_CANDIDATES; proofs++) {
        g_autoptr(Rule) rule = g_ptr_array_steal_index(found, 0);
        if (run_prove(run, rule, 1U << access->type, run->solvers[worker]) != 0)
            continue;
        g_ptr_array_add(access->rules, g_steal_pointer(&rule));
        contest_enter(access->contest, access, 1U << access->type);
    }
}

static void decide(Access *access) {
    const Case *one = &access->instance->cases[access->type];
    Bar bars[MAX_LISTED_TYPES] = {0};
    bars[access->type] = (Bar){one->original, case_is_harmed(one) ? one->original : one->current};
    const bool has_candidates = access->rules->len > 0;
    instance_meet(access->instance, contest_decide(access->contest, access, bars).adopted
                                        ? CAUSE_HARMS
                                    : has_candidates ? CAUSE_NO_GAIN
                                                     : CAUSE_NOT_FOUND);
}

void run_discover_accesses(Run *run, const GPtrArray *instances) {
    static const Referee REFEREE = {price, adopt, 1};
    const TypeList *types = &run->options->types;
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    g_array_set_clear_func(accesses, access_clear);
    for (guint i = 0; i < instances->len; i++) {
        Instance *instance = instances->pdata[i];
        for (uint32_t type = 0; type < types->count; type++)
            if (instance->cases[type].original.count > 0 &&
                cell_memory_of(instance->pattern->graph, instance->pattern->root) != NO_TERM)
                g_array_append_vals(
                    accesses,
                    &(Access){run, instance, type, rule_list_new(), contest_new(&REFEREE, types)},
                    1);
    }
    parallel_for(run->options->threads, accesses->len, enter_rules, accesses);
    meter_settle(run->meter, NULL);
    for (guint i = 0; i < accesses->len; i++)
        decide(&g_array_index(accesses, Access, i));
}
