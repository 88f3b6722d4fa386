// Rules for an access under any span. Each takes one run off its front, as a plain access, and
// leaves the rest to the next. They pay only together, so each set of them is priced as a whole.
#include "synth/run.h"

#include "ir/cell.h"
#include "ir/copy.h"
#include "synth/sequences.h"

enum {
    MOST_PIECES = 16, // of the least size, in a vector
    LOSS_FACTOR = 4,
    INSTRUCTION_WORTH = 1024,
};

// How a span is cut up.
typedef struct {
    uint32_t least;  // it takes only spans that are made of runs of so many lanes
    bool is_aligned; // whether each run starts at a multiple of its length
} Cutting;

static TermId number(Graph *graph, uint32_t value) {
    return graph_const(graph, TYPE_T, value);
}

static TermId is_multiple(Graph *graph, TermId value, uint32_t of) {
    return graph_binary(graph, OP_EQ, graph_binary(graph, OP_AND, value, number(graph, of - 1)),
                        number(graph, 0));
}

static TermId both(Graph *graph, TermId a, TermId b) {
    return a == NO_TERM ? b : graph_binary(graph, OP_AND, a, b);
}

// NULL if the pattern is no lone access.
static Rule *piece_rule(const Run *run, const Pattern *pattern, uint32_t lanes, Cutting cutting) {
    g_autoptr(Rule) rule = rule_from_pattern(pattern, run->target);
    Graph *graph = rule->graph;
    const Term access = graph_term(graph, rule->source);
    if (!op_is_access(access.op) ||
        graph->terms[access.operands[mask_position(access.op)]].op != OP_SPAN)
        return NULL;
    const bool loads = access.op == OP_LOAD;
    Term span = graph_term(graph, access.operands[mask_position(access.op)]);
    const TermId first = span.operands[0];
    const TermId count = span.operands[1];
    const TermId size = number(graph, lanes);
    const TermId piece = graph_add(
        graph,
        (Term){.op = loads ? OP_LOAD_RUN : OP_STORE_RUN,
               .type = TYPE_T,
               .arity = 4,
               .operands = {access.operands[0], access.operands[loads ? 2 : 1], first, size}});
    span.operands[0] = graph_binary(graph, OP_ADD, first, size);
    span.operands[1] = graph_binary(graph, OP_SUB, count, size);
    const TermId rest = graph_add(graph, span);
    rule->replacement =
        loads ? cell_access(graph, OP_LOAD, 0, (TermId[]){access.operands[0], rest, piece})
              : cell_access(graph, OP_STORE, 0, (TermId[]){piece, access.operands[1], rest});
    const uint32_t step = cutting.is_aligned ? lanes : cutting.least;
    if (step > 1)
        rule->precondition = is_multiple(graph, first, step);
    if (lanes > 1)
        rule->precondition =
            both(graph, rule->precondition, graph_binary(graph, OP_UGE, count, size));
    if (cutting.least > 1)
        rule->precondition =
            both(graph, rule->precondition, is_multiple(graph, count, cutting.least));
    return g_steal_pointer(&rule);
}

static GPtrArray *piece_rules(Run *run, const Pattern *pattern, uint32_t type, Cutting cutting) {
    GPtrArray *rules = rule_list_new();
    for (uint32_t lanes = cutting.least; lanes < run->options->types.types[type].lanes;
         lanes *= 2) {
        g_autoptr(Rule) rule = piece_rule(run, pattern, lanes, cutting);
        if (rule && run_prove(run, rule, 1U << type, run->solvers[0]) == 0)
            g_ptr_array_add(rules, g_steal_pointer(&rule));
    }
    return rules;
}

// What is loaded around may be zero, and the address aligned: the rules match those too.
static void price_span(const Run *run, const Pattern *pattern, Type t, Sample sample,
                       const RuleBook *pieces, GArray *prices) {
    for (uint32_t variant = 0; variant < 4; variant++) {
        g_autoptr(Graph) general = graph_new();
        g_autoptr(Graph) graph = graph_new();
        const TermId root = pattern_instantiate(pattern, sample, t, general);
        g_autoptr(Copier) copier = copier_new(general, graph);
        for (TermId id = 0; id < general->count; id++) {
            const Term *term = &general->terms[id];
            if (term->op == OP_INPUT && term->flags & FLAG_MEMORY && variant & 1)
                copier_bind(copier, id,
                            graph_input(graph, t, (uint32_t)term->imm, term->flags | FLAG_ALIGNED));
            else if (term->op == OP_INPUT && !(term->flags & FLAG_MEMORY) && variant & 2 &&
                     !cell_is_state(general, root))
                copier_bind(copier, id, graph_const(graph, t, 0));
        }
        const TermId before =
            rule_book_apply(run->book, NULL, graph, copier_copy(copier, root), t).root;
        const TermId after =
            rule_book_apply(run->book, NULL, graph,
                            rule_book_apply(pieces, NULL, graph, before, t).root, t)
                .root;
        const Price pair[] = {
            meter_request(run->meter, graph, before, t, pattern_input_count(pattern)),
            meter_request(run->meter, graph, after, t, pattern_input_count(pattern))};
        g_array_append_vals(prices, pair, G_N_ELEMENTS(pair));
    }
}

// What is saved on all the spans that the rules take: instructions and, for much less, weight. A
// loss counts several times over.
static int64_t worth_of(const Run *run, const Pattern *pattern, Type t, const GPtrArray *rules,
                        uint32_t least) {
    g_autoptr(RuleBook) pieces = rule_book_new();
    for (guint i = 0; i < rules->len; i++)
        rule_book_add(pieces, rules->pdata[i]);
    g_autoptr(GArray) prices = g_array_new(FALSE, FALSE, sizeof(Price));
    for (uint32_t first = 0; first < t.lanes; first += least)
        for (uint32_t count = least; first + count <= t.lanes && count < t.lanes; count += least)
            price_span(run, pattern, t, (Sample){{(int8_t)first, (int8_t)count}}, pieces, prices);
    meter_settle(run->meter, NULL);
    int64_t worth = 0;
    for (guint i = 0; i < prices->len; i += 2) {
        const Cost before = *g_array_index(prices, Price, i).costs[0];
        const Cost after = *g_array_index(prices, Price, i + 1).costs[0];
        const int64_t saved = (int64_t)before.instructions - after.instructions;
        worth += INSTRUCTION_WORTH *
                     (cost_within(after, before) ? saved : LOSS_FACTOR * MIN(saved, -1)) +
                 price_beats(g_array_index(prices, Price, i + 1), g_array_index(prices, Price, i));
    }
    return worth;
}

static void add_best_set(Run *run, const Pattern *pattern, uint32_t type, GPtrArray *chosen) {
    const Type t = run->options->types.types[type];
    g_autoptr(GPtrArray) best = rule_list_new();
    int64_t most = 0;
    for (uint32_t least = t.lanes / 2U; least > 0 && t.lanes / least <= MOST_PIECES; least /= 2) {
        bool gains = false;
        for (uint32_t way = 0; way < 2; way++) {
            g_autoptr(GPtrArray) rules =
                piece_rules(run, pattern, type, (Cutting){least, way == 0});
            const int64_t worth = worth_of(run, pattern, t, rules, least);
            gains |= worth >= 0;
            if (worth > most) {
                most = worth;
                g_ptr_array_unref(best);
                best = g_steal_pointer(&rules);
            }
        }
        if (!gains)
            break;
    }
    g_ptr_array_extend_and_steal(chosen, g_steal_pointer(&best));
}

static uint32_t run_size(const Rule *rule) {
    const Term *term = rule->graph->terms;
    while (term->op != OP_LOAD_RUN && term->op != OP_STORE_RUN)
        term++;
    return (uint32_t)rule->graph->terms[term->operands[3]].imm;
}

static int by_run_size(gconstpointer a, gconstpointer b) {
    return (int)run_size(*(const Rule *const *)a) - (int)run_size(*(const Rule *const *)b);
}

// The largest runs come last, and so have priority.
void run_add_span_rules(Run *run) {
    const GPtrArray *patterns = run->options->family->patterns;
    for (guint i = 0; i < patterns->len; i++) {
        g_autoptr(GPtrArray) chosen = rule_list_new();
        for (uint32_t type = 0;
             pattern_has_any_span(patterns->pdata[i]) && type < run->options->types.count; type++)
            if (pattern_exists_at(patterns->pdata[i], run->target, run->options->types.types[type]))
                add_best_set(run, patterns->pdata[i], type, chosen);
        g_ptr_array_sort(chosen, by_run_size);
        while (chosen->len > 0)
            run_adopt(run, g_ptr_array_steal_index(chosen, 0));
    }
}
