// Two compares that together say no more than one, or than a constant, are merged in plain IR. What
// is left is a smaller pattern, with rules of its own. So such an instance is neither priced nor
// searched, whatever consumes its condition.
#include "synth/run.h"

#include "ir/commute.h"
#include "ir/define.h"
#include "ir/eval.h"
#include "rules/generalize.h"

#include <string.h>

enum { MAX_MERGED_VARIABLES = 2 };

// A condition of an instance, with `and` and `or` in place of their select spellings.
typedef struct {
    const Instance *instance;
    Pattern pattern; // with a graph of its own
    GPtrArray *proposals;
} Condition;

typedef struct {
    Run *run;
    GArray *conditions;
    const GPtrArray *instances;
} Merging;

static void condition_clear(gpointer data) {
    Condition *condition = data;
    graph_free(condition->pattern.graph);
    g_clear_pointer(&condition->proposals, g_ptr_array_unref);
}

// ---- Finding the one compare

static void add_once(GArray *values, Bits value) {
    const uint8_t byte = (uint8_t)value;
    if (!memchr(values->data, byte, values->len))
        g_array_append_val(values, byte);
}

// Zero and the condition's constants, each with its neighbours.
static GArray *list_constants(const Graph *graph, TermId root) {
    GArray *values = g_array_sized_new(FALSE, FALSE, sizeof(uint8_t), 1);
    for (SignedBits value = -1; value <= 1; value++)
        add_once(values, (Bits)value);
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    for (SignedBits step = 0; step < 3; step++)
        for (guint i = 0; i < order->len; i++)
            if (graph->terms[id_at(order, i)].op == OP_CONST)
                add_once(values, graph->terms[id_at(order, i)].imm + (Bits)(step == 2 ? -1 : step));
    return values;
}

// The simplest first. Those with a constant are in the forms that LLVM's optimizer leaves.
static GArray *list_candidates(Graph *graph, TermId root) {
    const Term join = graph_term(graph, root);
    const Term first = graph_term(graph, join.operands[0]);
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(TermId));
    const TermId given[] = {graph_const(graph, join.type, 0), graph_const(graph, join.type, 1),
                            join.operands[0], join.operands[1]};
    g_array_append_vals(ids, given, G_N_ELEMENTS(given));
    const bool of_floats = op_is_fcmp(first.op);
    if (of_floats || !graph_is_compile_time(graph, first.operands[1])) {
        for (Op op = of_floats ? OP_FOEQ : OP_EQ; op <= (of_floats ? OP_FUNE : OP_SLE); op++)
            g_array_append_vals(
                ids, (TermId[]){graph_binary(graph, op, first.operands[0], first.operands[1])}, 1);
        return ids;
    }
    static const Op STRICT[] = {OP_EQ, OP_NE, OP_SGT, OP_SLT, OP_UGT, OP_ULT};
    g_autoptr(GArray) constants = list_constants(graph, root);
    for (size_t i = 0; i < G_N_ELEMENTS(STRICT); i++) {
        for (guint k = 0; k < constants->len; k++) {
            const TermId constant = graph_const(graph, graph_type(graph, first.operands[1]),
                                                g_array_index(constants, uint8_t, k));
            g_array_append_vals(
                ids, (TermId[]){graph_binary(graph, STRICT[i], first.operands[0], constant)}, 1);
        }
    }
    return ids;
}

// On each pair of `values`. That is a guess, as the proof comes later.
static bool agree(Graph *graph, TermId source, TermId candidate, const GArray *values) {
    const TermId roots[] = {define_all(graph, source), define_all(graph, candidate)};
    g_autoptr(GArray) order = graph_order(graph, roots, G_N_ELEMENTS(roots));
    g_autofree Lane *lanes = g_new0(Lane, graph->count);
    for (guint test = 0; test < values->len * values->len; test++) {
        guint choice = test;
        for (guint i = 0; i < order->len; i++) {
            if (graph->terms[id_at(order, i)].op != OP_INPUT)
                continue;
            lanes[id_at(order, i)].bits = g_array_index(values, uint8_t, choice % values->len);
            choice /= values->len;
        }
        eval_terms(graph, order, lanes);
        if (!lanes[roots[0]].poison && lanes[roots[0]].bits != lanes[roots[1]].bits)
            return false;
    }
    return true;
}

static void propose(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Merging *merging = context;
    const Run *run = merging->run;
    Condition *condition = &g_array_index(merging->conditions, Condition, item);
    const Pattern *pattern = &condition->pattern;
    const Sample *sample = &condition->instance->sample;
    g_autoptr(Graph) graph = graph_new();
    const TermId source = pattern_instantiate(pattern, *sample, type_int(SAMPLE_BITS), graph);
    g_autoptr(GArray) candidates = list_candidates(graph, source);
    g_autoptr(GArray) values = list_constants(graph, source);
    add_once(values, bits_sign(SAMPLE_BITS));
    add_once(values, bits_sign(SAMPLE_BITS) - 1);
    add_once(values, bits_sign(SAMPLE_BITS) + 1);
    for (guint i = 0; i < candidates->len && !condition->proposals; i++) {
        const Example example = pattern_example(run, pattern, *sample, graph, id_at(candidates, i));
        if (agree(graph, source, example.replacement, values))
            condition->proposals = generalize(&example);
    }
}

// ---- The conditions of the family

// Its graph is NULL unless the pattern is a join of two compares, perhaps under one consumer.
static Pattern condition_of(const Pattern *pattern) {
    Pattern condition = *pattern;
    g_autoptr(Graph) graph = graph_new();
    g_autoptr(Copier) copier = copier_new(pattern->graph, graph);
    copier->hook = spell_bitwise;
    copier->keeps_names = true;
    const Term *root = &pattern->graph->terms[pattern->root];
    condition.root =
        copier_copy(copier, consumes_condition(pattern->graph, pattern->root) ? root->operands[0]
                                                                              : pattern->root);
    uint32_t variables = 0;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        variables += term->op == OP_INPUT && !term->is_compile_time;
    for (uint32_t i = 0; i < pattern->symbol_count; i++)
        condition.symbols[i] = copier->copies[pattern->symbols[i]];
    bool fits = joins_compares(graph, condition.root) && variables <= MAX_MERGED_VARIABLES &&
                graph->terms[condition.root].op != OP_SELECT;
    for (uint32_t i = 0; i < pattern->symbol_count; i++)
        fits &= condition.symbols[i] != NO_TERM;
    condition.graph = fits ? g_steal_pointer(&graph) : NULL;
    return condition;
}

// Each once, but for the order of operands.
static GArray *list_conditions(const GPtrArray *instances) {
    GArray *conditions = g_array_new(FALSE, FALSE, sizeof(Condition));
    g_array_set_clear_func(conditions, condition_clear);
    g_autoptr(GHashTable) seen = key_table_new(NULL);
    for (guint i = 0; i < instances->len; i++) {
        const Instance *instance = instances->pdata[i];
        Condition condition = {instance, condition_of(instance->pattern), NULL};
        if (!condition.pattern.graph)
            continue;
        GByteArray *key = g_bytes_unref_to_array(
            graph_canonical_key(condition.pattern.graph, condition.pattern.root));
        g_byte_array_append(key, (const guint8 *)&instance->sample, sizeof instance->sample);
        if (g_hash_table_add(seen, g_byte_array_free_to_bytes(key)))
            g_array_append_val(conditions, condition);
        else
            condition_clear(&condition);
    }
    return conditions;
}

static uint32_t types_of(const Run *run, const Pattern *pattern) {
    uint32_t types = 0;
    for (uint32_t i = 0; i < run->options->types.count; i++)
        types |= (uint32_t)pattern_exists_at(pattern, run->target, run->options->types.types[i])
                 << i;
    return types;
}

// ---- Rules

// Whether the book makes the same of the condition as `rule` does, which has all its types.
static bool is_derived(const RuleBook *book, const Condition *condition, Rule *rule) {
    g_autoptr(RuleBook) own = rule_book_new();
    rule_book_add(own, rule);
    bool is_same = true;
    for (uint32_t i = 0; i < rule->types.count && is_same; i++) {
        g_autoptr(Graph) graph = graph_new();
        const TermId source = pattern_instantiate(&condition->pattern, condition->instance->sample,
                                                  rule->types.types[i], graph);
        is_same = rule_book_apply(book, NULL, graph, source, rule->types.types[i]).root ==
                  rule_book_apply(own, NULL, graph, source, rule->types.types[i]).root;
    }
    return is_same;
}

// Leaves proposals only to the conditions that those before them do not cover.
static void drop_derived(const Run *run, GArray *conditions) {
    g_autoptr(RuleBook) book = rule_book_new();
    for (guint i = 0; i < conditions->len; i++) {
        Condition *condition = &g_array_index(conditions, Condition, i);
        if (!condition->proposals || condition->proposals->len == 0)
            continue;
        Rule *widest = condition->proposals->pdata[0];
        const uint32_t types = types_of(run, &condition->pattern);
        for (uint32_t k = 0; k < run->options->types.count; k++)
            if (types >> k & 1)
                type_list_add(&widest->types, run->options->types.types[k]);
        if (is_derived(book, condition, widest))
            g_ptr_array_set_size(condition->proposals, 0);
        else
            rule_book_add(book, widest);
    }
}

static void prove(void *context, size_t item, uint32_t worker) {
    const Merging *merging = context;
    Run *run = merging->run;
    const Condition *condition = &g_array_index(merging->conditions, Condition, item);
    uint32_t types = types_of(run, &condition->pattern);
    for (guint i = 0; condition->proposals && i < condition->proposals->len; i++) {
        Rule *rule = condition->proposals->pdata[i];
        rule->types.count = 0;
        types = run_prove(run, rule, types, run->solvers[worker]);
    }
}

static void mark_if_merged(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Merging *merging = context;
    const Run *run = merging->run;
    Instance *instance = merging->instances->pdata[item];
    const Pattern *pattern = instance->pattern;
    const Pattern condition = condition_of(pattern);
    const uint32_t types = condition.graph ? types_of(run, pattern) : 0;
    graph_free(condition.graph);
    instance->is_merged = types != 0;
    for (uint32_t i = 0; i < run->options->types.count && instance->is_merged; i++) {
        g_autoptr(Graph) graph = graph_new();
        instance->is_merged =
            !(types >> i & 1) ||
            rule_book_apply(
                run->book, NULL, graph,
                pattern_instantiate(pattern, instance->sample, run->options->types.types[i], graph),
                run->options->types.types[i])
                    .count > 0;
    }
}

void run_merge_compares(Run *run, GPtrArray *instances) {
    const uint32_t threads = run->options->threads;
    g_autoptr(GArray) conditions = list_conditions(instances);
    Merging merging = {run, conditions, instances};
    parallel_for(threads, conditions->len, propose, &merging);
    drop_derived(run, conditions);
    parallel_for(threads, conditions->len, prove, &merging);
    for (guint i = 0; i < conditions->len; i++) {
        GPtrArray *rules = g_array_index(conditions, Condition, i).proposals;
        while (rules && rules->len > 0) {
            g_autoptr(Rule) rule = g_ptr_array_steal_index(rules, 0);
            if (rule->types.count > 0)
                run_adopt(run, g_steal_pointer(&rule));
        }
    }
    parallel_for(threads, instances->len, mark_if_merged, &merging);
    guint kept = 0;
    for (guint i = 0; i < instances->len; i++)
        if (!((const Instance *)instances->pdata[i])->is_merged)
            instances->pdata[kept++] = instances->pdata[i];
    g_ptr_array_set_size(instances, (gint)kept);
}
