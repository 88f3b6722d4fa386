// Finds the rules of one tier of patterns on memory: at each type, the first few sequences that are
// proved go to the back end, and the cheapest is adopted.
#include "synth/run.h"

#include "ir/cell.h"
#include "synth/sequences.h"

enum { SHORTLIST = 6, MAX_PROOFS = 80 };

typedef struct {
    Instance *instance;
    uint32_t type;
    GPtrArray *rules;
    Price prices[SHORTLIST];
} Contest;

typedef struct {
    Run *run;
    GArray *contests;
} Tier;

static void contest_clear(gpointer contest) {
    g_ptr_array_unref(((Contest *)contest)->rules);
}

static Price price_under(const Run *run, const Contest *contest, Rule *rule) {
    const Pattern *pattern = contest->instance->pattern;
    const Type t = run->options->types.types[contest->type];
    g_autoptr(RuleBook) alone = rule_book_new();
    rule_book_add(alone, rule);
    g_autoptr(Graph) graph = graph_new();
    const TermId once =
        rule_book_apply(alone, NULL, graph,
                        pattern_instantiate(pattern, contest->instance->sample, t, graph))
            .root;
    return meter_request(run->meter, graph, rule_book_apply(run->book, NULL, graph, once).root, t,
                         pattern_input_count(pattern));
}

static void enter_rules(void *context, size_t item, uint32_t worker) {
    Run *run = ((const Tier *)context)->run;
    Contest *contest = &g_array_index(((const Tier *)context)->contests, Contest, item);
    uint64_t tried = 0;
    g_autoptr(GPtrArray) found =
        sequences_for(contest->instance->pattern, run->target, run->options->machine.enabled,
                      run->options->types.types[contest->type], &tried);
    run->candidates += tried;
    for (uint32_t proofs = 0;
         found->len > 0 && proofs < MAX_PROOFS && contest->rules->len < SHORTLIST; proofs++) {
        g_autoptr(Rule) rule = g_ptr_array_steal_index(found, 0);
        if (run_prove(run, rule, 1U << contest->type, run->solvers[worker]) != 0)
            continue;
        contest->prices[contest->rules->len] = price_under(run, contest, rule);
        g_ptr_array_add(contest->rules, g_steal_pointer(&rule));
    }
}

static void adopt_winner(Run *run, const Contest *contest) {
    const Case *one = &contest->instance->cases[contest->type];
    Price best = case_is_harmed(one) ? one->original : one->current;
    guint winner = SHORTLIST;
    for (guint i = 0; i < contest->rules->len; i++) {
        const bool is_cheaper = cost_less(*contest->prices[i].costs[0], *best.costs[0]) &&
                                winner < SHORTLIST &&
                                price_within(contest->prices[i], one->current) &&
                                price_within(contest->prices[i], one->original);
        if (is_cheaper || price_beats(contest->prices[i], best)) {
            best = contest->prices[i];
            winner = i;
        }
    }
    instance_meet(contest->instance, winner < SHORTLIST        ? CAUSE_HARMS
                                     : contest->rules->len > 0 ? CAUSE_NO_GAIN
                                                               : CAUSE_NOT_FOUND);
    if (winner < SHORTLIST)
        run_adopt(run, g_ptr_array_steal_index(contest->rules, winner));
}

void run_discover_accesses(Run *run, const GPtrArray *instances) {
    g_autoptr(GArray) contests = g_array_new(FALSE, FALSE, sizeof(Contest));
    g_array_set_clear_func(contests, contest_clear);
    for (guint i = 0; i < instances->len; i++) {
        Instance *instance = instances->pdata[i];
        for (uint32_t type = 0; type < run->options->types.count; type++)
            if (instance->cases[type].original.count > 0 &&
                cell_memory_of(instance->pattern->graph, instance->pattern->root) != NO_TERM)
                g_array_append_vals(
                    contests,
                    &(Contest){.instance = instance, .type = type, .rules = rule_list_new()}, 1);
    }
    parallel_for(run->options->threads, contests->len, enter_rules, &(Tier){run, contests});
    meter_settle(run->meter, NULL);
    for (guint i = 0; i < contests->len; i++)
        adopt_winner(run, &g_array_index(contests, Contest, i));
}
