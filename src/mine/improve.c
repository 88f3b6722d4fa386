// The slice is searched on one lane of its real width, among the machine's instructions and among
// LLVM's. The back end prices what is found, and the cheapest that is proved becomes a rule.
#include "mine/improve.h"

#include "enum/search.h"
#include "rules/format.h"
#include "rules/generalize.h"
#include "rules/weaken.h"
#include "synth/contest.h"
#include "synth/narrowing.h"

enum {
    SEARCH_MEMORY = 1 << 28,
    EFFORT = 1 << 21, // for each pass of a search
    MAX_SEARCH_COST = 4,
    WANTED = 8, // the back end undoes some
    MAX_PROOFS = 4,
};

typedef struct {
    const Slice *slice;
    const SliceLimits *limits;
    Price original;
    Meter *meter;
    Graph *lane; // the slice on one lane, and what is found
    Program source;
    GArray *found; // of TermId, as entered
    Contest *contest;
    Prover *prover;
    GPtrArray *rules;
    Improvement *result;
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

static Example example_of(const Work *work, const Rule *pattern, TermId found) {
    Example example = {.pattern = *pattern,
                       .bits = slice_type(work->slice).bits,
                       .found = work->lane,
                       .replacement = found};
    example.pattern.replacement = pattern->source;
    return example;
}

static Rule *rule_of(const Work *work, TermId found) {
    const Example example = example_of(work, work->slice->rule, found);
    return generalize_roughly(&example);
}

static void enter(Work *work, TermId found) {
    g_autoptr(Rule) rule = rule_of(work, found);
    if (rule->replacement == rule->source || rule_problem(rule) || !rule_is_fold(rule))
        return;
    g_array_append_val(work->found, found);
    contest_enter(work->contest, work, 1);
}

static void search_in(Work *work, const Target *target, uint32_t cost_to_beat) {
    const SliceLimits *limits = work->limits;
    const Type t = slice_type(work->slice);
    const SpaceOptions options = {.target = target,
                                  .features = limits->machine.enabled,
                                  .register_type = t,
                                  .t_bits = t.bits,
                                  .is_quick = true,
                                  .derives_from = FEW_CONSTANTS,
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
    work->result->candidates += result.candidates;
    work->result->outcome.timed_out |= deadline_passed(search.deadline);
    work->result->ran_out_of_memory |=
        result.end == END_MEMORY && (limits->memory < SEARCH_MEMORY || budget.was_crowded);
    for (guint i = 0; i < MIN(result.found->len, WANTED); i++)
        enter(work, g_array_index(result.found, Found, i).root);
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

static TypeList list_siblings(const Rule *rule, const char *features) {
    const Type t = rule->types.types[0];
    const RegisterClass *registers = target_class_of(rule->target, t);
    if (!target_is_generic(rule->target))
        return registers && class_is_enabled(registers, features) ? registers->types
                                                                  : (TypeList){0};
    TypeList all = {0};
    for (uint32_t bits = 8; bits <= 64; bits *= 2) {
        type_list_add(&all, type_int(bits));
        type_list_add(&all, type_vector(ANY_LANES, bits));
    }
    return all;
}

// Other types of the same registers, where the rule is proved and pays too.
static void add_types(Prover *prover, Rule *rule, Meter *meter, const char *features) {
    const TypeList own = rule->types;
    const TypeList siblings = list_siblings(rule, features);
    Price prices[MAX_LISTED_TYPES][2] = {0};
    for (uint32_t i = 0; i < siblings.count; i++) {
        const Type t = siblings.types[i];
        rule->types = (TypeList){{t}, 1};
        if (type_equal(t, own.types[0]) || !rule_is_enabled_at(rule, t, features) ||
            prover->timeout_count > 0 || !prover_proves(prover, rule, t))
            continue;
        prices[i][0] = meter_request_rule(meter, rule, rule->source, t);
        prices[i][1] = meter_request_rule(meter, rule, rule->replacement, t);
    }
    meter_settle(meter, NULL);
    rule->types.count = 0;
    for (uint32_t i = 0; i < siblings.count; i++)
        if (type_equal(siblings.types[i], own.types[0]) ||
            (prices[i][0].count > 0 && price_is_known(prices[i][0]) &&
             price_beats(prices[i][1], prices[i][0])))
            type_list_add(&rule->types, siblings.types[i]);
    type_list_add(&rule->types, own.types[0]);
}

static void price(void *subject, guint candidate, uint32_t types, Price *prices) {
    (void)types;
    const Work *work = subject;
    g_autoptr(Rule) rule = rule_of(work, id_at(work->found, candidate));
    prices[0] = meter_request_rule(work->meter, rule, rule->replacement, slice_type(work->slice));
}

// Gives a rule with symbols, if there is any, and then one with the literals. Where one proof times
// out, so would those of the other candidates.
static uint32_t adopt(void *subject, guint candidate, uint32_t types) {
    Work *work = subject;
    const TermId found = id_at(work->found, candidate);
    g_autoptr(Rule) rule = rule_of(work, found);
    if (work->prover->timeout_count > 0 || !prover_proves_all(work->prover, rule))
        return types;
    Price settled = {0};
    price(work, candidate, types, &settled);
    work->result->outcome.saving =
        (int64_t)work->original.costs[0]->instructions - settled.costs[0]->instructions;
    // The back end has tricks with constants that the rule was not measured against.
    if (!target_is_generic(rule->target))
        rule->nonconstant = (1U << rule_input_count(rule)) - 1;
    Rule *literal = rule_weaken(rule, work->prover);
    add_types(work->prover, literal, work->meter, work->limits->machine.enabled);
    const Example example = example_of(work, literal, found);
    Rule *symbolic = generalize_literals(&example, work->prover);
    if (symbolic)
        g_ptr_array_add(work->rules, symbolic);
    g_ptr_array_add(work->rules, literal);
    return 0;
}

static GPtrArray *find_cheaper(Work *work) {
    static const Referee REFEREE = {price, adopt, MAX_PROOFS};
    g_autoptr(Meter) meter = work->meter =
        meter_new(&work->limits->machine, slice_writing(work->slice), 1);
    g_autoptr(Graph) lane = work->lane = graph_new();
    g_autoptr(GArray) found = work->found = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_autoptr(Contest) contest = work->contest = contest_new(&REFEREE, &work->slice->rule->types);
    work->rules = rule_list_new();
    work->source = source_on_one_lane(work->slice, lane);
    if (price_is_known(work->original))
        search_spaces(work);
    meter_settle(meter, NULL);
    contest_decide(contest, work, &(Bar){.to_beat = work->original});
    work->result->is_repeatable &= price_is_known(work->original) && !meter_has_failed(meter);
    return work->rules;
}

// The search also gives the machine's own instruction, where it has one at that type.
static GPtrArray *find_narrower(const Slice *slice, Prover *prover) {
    Rule pattern = *slice->rule;
    pattern.replacement = pattern.source;
    GPtrArray *rules = narrowing_find_rules(&(TileSearch){&pattern, prover, 0, NULL});
    for (guint i = rules->len; i-- > 0;)
        if (!rule_narrows(rules->pdata[i]))
            g_ptr_array_remove_index(rules, i);
    return rules;
}

// A solver of its own, since one that has worked before may be quicker or slower for that.
Improvement slice_improve(const Slice *slice, Price original, const SliceLimits *limits) {
    g_autoptr(Solver) solver = solver_new();
    Prover prover = {solver, limits->seconds, 0};
    Improvement result = {.is_repeatable = true};
    Work work = {slice, limits, original, .prover = &prover, .result = &result};
    g_autoptr(GPtrArray) rules =
        slice->goal == GOAL_NARROWER ? find_narrower(slice, &prover) : find_cheaper(&work);
    rules_name(rules);
    result.ran_out_of_memory |= solver_memory_failures(solver) > 0;
    result.is_repeatable &= !result.ran_out_of_memory;
    result.outcome.timed_out |= prover.timeout_count > solver_memory_failures(solver);
    result.outcome.rules = rules->len
                               ? g_string_free(rules_print(slice->rule->target, rules, ""), FALSE)
                               : g_strdup("");
    return result;
}
