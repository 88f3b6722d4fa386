// Rules for patterns that test a byte for membership of a set. No search finds a table, so each
// record that looks one up is tried, and priced against chains of more and more compares.
#include "synth/run.h"

#include "base/random.h"
#include "ir/copy.h"
#include "ir/set.h"

enum { SEED = 7, MOST_MEMBERS = 8, SETS_OF_A_SIZE = 6, COUNT_OPERAND = 3 };

static Term member_under(const Graph *graph, TermId root) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    guint at = 0;
    while (graph->terms[id_at(order, at)].op != OP_MEMBER)
        at++;
    return graph_term(graph, id_at(order, at));
}

// NULL unless the record means the pattern.
static Rule *rule_with(const Target *target, const Pattern *pattern, const Record *record) {
    g_autoptr(Rule) rule = rule_new(target);
    Graph *graph = rule->graph;
    g_autoptr(Copier) copier = copier_new(pattern->graph, graph);
    copier->keeps_names = true;
    rule->source = copier_copy(copier, pattern->root);
    Term member = member_under(graph, rule->source);
    Term call = callees_call(target->callees, (uint32_t)(record - target->records), TYPE_T);
    for (uint8_t i = 0; i < call.arity; i++)
        call.operands[i] = member.operands[i];

    g_autoptr(Copier) meaning = copier_new(record->graph, graph);
    const Term own = member_under(record->graph, record->meaning);
    copier_bind_inputs(meaning, call.operands, call.arity);
    copier_bind(meaning, own.operands[COUNT_OPERAND], member.operands[COUNT_OPERAND]);
    if (copier_copy(meaning, record->meaning) != rule->source)
        return NULL;
    rule->replacement = graph_add(graph, call);
    return g_steal_pointer(&rule);
}

static Bits draw_set(Random *random, uint32_t size, bool has_zero) {
    Bits members = has_zero;
    for (uint32_t count = has_zero; count < size;) {
        const Bits member = (Bits)2 << random_below(random, SET_LIMIT - 1);
        count += !(members & member);
        members |= member;
    }
    return members;
}

static Price price_at(const Run *run, const Rule *rule, TermId root, Type t, Bits members) {
    const Term member = member_under(rule->graph, rule->source);
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(Copier) copier = copier_new(rule->graph, graph);
    copier->t = t;
    for (uint8_t half = 0; half < 2; half++)
        copier_bind(copier, member.operands[1 + half],
                    graph_const(graph, type_with_bits(t, 64), (uint64_t)(members >> 64 * half)));
    copier_bind(copier, member.operands[COUNT_OPERAND], graph_const(graph, t, 0));
    return meter_request(run->meter, graph, copier_copy(copier, root), t, 1);
}

// The least size from which the rule never loses and mostly wins; 0 if there is none.
static uint32_t size_that_pays(const Run *run, const Rule *rule, Type t, bool has_zero) {
    Random random = {SEED};
    Price prices[MOST_MEMBERS + 1][SETS_OF_A_SIZE][2];
    for (uint32_t size = 2; size <= MOST_MEMBERS; size++) {
        for (uint32_t i = 0; i < SETS_OF_A_SIZE; i++) {
            const Bits members = draw_set(&random, size, has_zero);
            prices[size][i][0] = price_at(run, rule, rule->source, t, members);
            prices[size][i][1] = price_at(run, rule, rule->replacement, t, members);
        }
    }
    meter_settle(run->meter, NULL);
    uint32_t least = 0;
    for (uint32_t size = MOST_MEMBERS; size >= 2; size--, least = size + 1) {
        uint32_t wins = 0;
        for (uint32_t i = 0; i < SETS_OF_A_SIZE; i++) {
            if (!price_within(prices[size][i][1], prices[size][i][0]))
                return least;
            wins += price_beats(prices[size][i][1], prices[size][i][0]);
        }
        if (2 * wins <= SETS_OF_A_SIZE)
            return least;
    }
    return least;
}

// Zero is cheaper to compare with, so a set that has it may need one more member.
static TermId condition_for(const Rule *rule, uint32_t size, uint32_t size_with_zero) {
    Graph *graph = rule->graph;
    const Term member = member_under(graph, rule->source);
    const TermId count = member.operands[COUNT_OPERAND];
    const Type low = graph_type(graph, member.operands[1]);
    const TermId is_enough =
        graph_binary(graph, OP_UGE, count, graph_const(graph, TYPE_T, MAX(size, size_with_zero)));
    if (size >= size_with_zero)
        return is_enough;
    const TermId zero_bit =
        graph_binary(graph, OP_AND, member.operands[1], graph_const(graph, low, 1));
    return graph_binary(
        graph, OP_OR, is_enough,
        graph_binary(graph, OP_AND,
                     graph_binary(graph, OP_UGE, count, graph_const(graph, TYPE_T, size)),
                     graph_binary(graph, OP_EQ, zero_bit, graph_const(graph, low, 0))));
}

static void try_record(Run *run, const Pattern *pattern, const Record *record, uint32_t type) {
    const Type t = run->options->types.types[type];
    if (!graph_has_op(record->graph, record->meaning, OP_MEMBER) ||
        !pattern_exists_at(pattern, run->target, t) ||
        !record_is_enabled(run->target, record, t, run->options->machine.enabled))
        return;
    g_autoptr(Rule) rule = rule_with(run->target, pattern, record);
    if (!rule)
        return;
    const uint32_t size = size_that_pays(run, rule, t, false);
    const uint32_t size_with_zero = size_that_pays(run, rule, t, true);
    rule->precondition = condition_for(rule, size, size_with_zero);
    if (size > 0 && size_with_zero > 0 && run_prove(run, rule, 1U << type, run->solvers[0]) == 0)
        run_adopt(run, g_steal_pointer(&rule));
}

void run_add_set_rules(Run *run) {
    const GPtrArray *patterns = run->options->family->patterns;
    for (guint i = 0; i < patterns->len; i++)
        for (uint32_t k = 0; pattern_has_set(patterns->pdata[i]) && k < run->target->callees.count;
             k++)
            for (uint32_t type = 0; type < run->options->types.count; type++)
                try_record(run, patterns->pdata[i], &run->target->records[k], type);
}
