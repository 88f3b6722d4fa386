// The slice is searched on one lane of its real width, among the machine's instructions and among
// LLVM's. The back end prices what is found, and the cheapest that is proved becomes a rule.
#include "mine/improve.h"

#include "enum/search.h"
#include "mine/widen.h"
#include "rules/format.h"
#include "synth/narrowing.h"

enum {
    SEARCH_MEMORY = 1 << 28,
    EFFORT = 1 << 21, // for each pass of a search
    MAX_SEARCH_COST = 4,
    WANTED = 8, // the back end undoes some
    MAX_PROOFS = 4,
    MOST_CONSTANTS_TO_DERIVE_FROM = 2,
};

typedef struct {
    Rule *rule;
    Price price;
} Candidate;

typedef struct {
    const Slice *slice;
    const SliceLimits *limits;
    Price original;
    Meter *meter;
    Graph *lane; // the slice on one lane, and what is found
    Program source;
    GArray *candidates;
    Improvement result;
} Work;

static Program source_on_one_lane(const Slice *slice, Graph *lane) {
    g_autoptr(Rule) rule = rule_copy(slice->rule, NULL, NULL);
    TermId roots[1 + MAX_FACTS] = {rule->source};
    for (uint32_t i = 0; i < rule->facts.count; i++)
        roots[1 + i] = fact_condition(rule->graph, rule->facts.facts[i]);
    target_expand(rule->target, EXPAND_MEANING, rule->graph, lane, type_lane(slice_type(slice)),
                  roots, 1 + rule->facts.count);
    Program source = program_total(lane, roots[0]);
    for (uint32_t i = 0; i < rule->facts.count; i++)
        program_require(lane, &source, roots[1 + i]);
    return source;
}

static TermId copy_over_t(Copier *copier, TermId original, Term term) {
    (void)original;
    term = term_over_t(term, *(const Type *)copier->context);
    return term.op == OP_FREEZE ? NO_TERM : graph_add(copier->to, term);
}

static void add_candidate(Work *work, TermId found) {
    Type t = slice_type(work->slice);
    g_autoptr(Rule) rule = rule_copy(work->slice->rule, NULL, NULL);
    g_autoptr(Copier) copier = copier_new(work->lane, rule->graph);
    copier->hook = copy_over_t;
    copier->context = &t;
    rule->replacement = copier_copy(copier, found);
    if (rule->replacement == rule->source || rule_problem(rule) || !rule_is_fold(rule))
        return;
    const Price price = meter_request_rule(work->meter, rule, rule->replacement, t);
    g_array_append_vals(work->candidates, &(Candidate){g_steal_pointer(&rule), price}, 1);
}

static uint32_t count_constants(const Graph *graph, TermId root) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    uint32_t count = 0;
    for (guint i = 0; i < order->len; i++)
        count += graph->terms[id_at(order, i)].op == OP_CONST;
    return count;
}

static void search_in(Work *work, const Target *target, uint32_t cost_to_beat) {
    const SliceLimits *limits = work->limits;
    const Type t = slice_type(work->slice);
    const SpaceOptions options = {.target = target,
                                  .features = limits->machine.enabled,
                                  .register_type = t,
                                  .t_bits = t.bits,
                                  .is_quick = true,
                                  .derives_constants =
                                      count_constants(work->lane, work->source.result) <=
                                      MOST_CONSTANTS_TO_DERIVE_FROM,
                                  .shifts_by_constants = true,
                                  .known = work->slice->inputs,
                                  .simd = limits->simd};
    SpaceSpec spec;
    ClassId class = 0;
    if (cost_to_beat == 0 ||
        space_spec_for(&spec, &class, work->lane, work->source.result, &options))
        return;
    MemoryBudget budget = {.available = MIN(limits->memory, SEARCH_MEMORY)};
    const Search search = {.graph = work->lane,
                           .source = work->source,
                           .spec = &spec,
                           .class = class,
                           .max_cost = MIN(cost_to_beat - 1, MAX_SEARCH_COST),
                           .wanted = WANTED,
                           .effort = EFFORT,
                           .solves_constants = true,
                           .undef = UNDEF_ANY_SET,
                           .threads = 1,
                           .deadline = deadline_in(limits->seconds),
                           .budget = &budget};
    g_auto(SearchResult) result = search_run(&search);
    work->result.candidates += result.candidates;
    work->result.outcome.timed_out |= deadline_passed(search.deadline);
    work->result.ran_out_of_memory |=
        result.end == END_MEMORY && (limits->memory < SEARCH_MEMORY || budget.was_crowded);
    for (guint i = 0; i < MIN(result.found->len, WANTED); i++)
        add_candidate(work, g_array_index(result.found, Found, i).root);
}

static void search_spaces(Work *work) {
    const Rule *rule = work->slice->rule;
    const Machine *machine = &work->limits->machine;
    const RegisterClass *registers = target_class_of(machine->target, slice_type(work->slice));
    const bool is_generic = target_is_generic(machine->target);
    const uint32_t cost = work->original.costs[0]->instructions;
    const uint32_t consumer = !is_generic && graph_type(rule->graph, rule->source).bits == 1;
    // One machine instruction gives way only to none, which LLVM would have found.
    if (!is_generic && !rule_is_for_intrinsics(rule) && cost <= 1 + consumer)
        return;
    if (!rule_is_for_intrinsics(rule))
        search_in(work, target_named("generic", NULL),
                  graph_instruction_count(rule->graph, rule->source));
    if (registers && class_is_enabled(registers, machine->enabled))
        search_in(work, machine->target, cost - MIN(cost, consumer));
}

static int by_price(gconstpointer a, gconstpointer b) {
    const Cost first = price_total(((const Candidate *)a)->price);
    const Cost second = price_total(((const Candidate *)b)->price);
    return cost_less(second, first) - cost_less(first, second);
}

static void candidate_clear(gpointer candidate) {
    rule_free(((Candidate *)candidate)->rule);
}

// Where one proof times out, so would those of the others.
static GPtrArray *rules_of_cheapest(Work *work, Prover *prover) {
    g_array_sort(work->candidates, by_price);
    uint32_t proofs = 0;
    for (guint i = 0;
         i < work->candidates->len && proofs < MAX_PROOFS && prover->timeout_count == 0; i++) {
        const Candidate *candidate = &g_array_index(work->candidates, Candidate, i);
        if (!price_beats(candidate->price, work->original))
            continue;
        proofs++;
        if (!prover_proves(prover, candidate->rule, slice_type(work->slice)))
            continue;
        work->result.outcome.saving = (int64_t)work->original.costs[0]->instructions -
                                      candidate->price.costs[0]->instructions;
        return rule_widen(candidate->rule, prover, work->meter, work->limits->machine.enabled);
    }
    return rule_list_new();
}

static GPtrArray *find_cheaper(Work *work, Prover *prover) {
    g_autoptr(Meter) meter = work->meter =
        meter_new(&work->limits->machine, slice_writing(work->slice), 1);
    g_autoptr(Graph) lane = work->lane = graph_new();
    g_autoptr(GArray) candidates = work->candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    work->source = source_on_one_lane(work->slice, lane);
    if (price_is_known(work->original))
        search_spaces(work);
    meter_settle(meter, NULL);
    GPtrArray *rules = rules_of_cheapest(work, prover);
    work->result.is_repeatable &= price_is_known(work->original) && !meter_has_failed(meter);
    return rules;
}

static GPtrArray *find_narrower(const Slice *slice, Prover *prover) {
    Rule pattern = *slice->rule;
    pattern.replacement = pattern.source;
    return narrowing_find_rules(&(TileSearch){&pattern, prover, 0, NULL});
}

// A solver of its own, since one that has worked before may be quicker or slower for that.
Improvement slice_improve(const Slice *slice, Price original, const SliceLimits *limits) {
    g_autoptr(Solver) solver = solver_new();
    Prover prover = {solver, limits->seconds, 0};
    Work work = {slice, limits, original, .result.is_repeatable = true};
    g_autoptr(GPtrArray) rules =
        slice->goal == GOAL_NARROWER ? find_narrower(slice, &prover) : find_cheaper(&work, &prover);
    rules_name(rules);
    work.result.ran_out_of_memory |= solver_memory_failures(solver) > 0;
    work.result.is_repeatable &= !work.result.ran_out_of_memory;
    work.result.outcome.timed_out |= prover.timeout_count > solver_memory_failures(solver);
    work.result.outcome.rules =
        rules->len ? g_string_free(rules_print(slice->rule->target, rules, ""), FALSE)
                   : g_strdup("");
    return work.result;
}
