#include "rules/rule.h"

#include "ir/cell.h"
#include "ir/commute.h"
#include "ir/zip.h"

Rule *rule_new(const Target *target) {
    Rule *rule = g_new(Rule, 1);
    *rule = (Rule){.target = target, .graph = graph_new(), .precondition = NO_TERM};
    return rule;
}

void rule_free(Rule *rule) {
    if (!rule)
        return;
    g_free(rule->name);
    g_free(rule->origin);
    graph_free(rule->graph);
    g_free(rule);
}

GPtrArray *rule_list_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
}

static Rule *copy_with(const Rule *rule, CopyHook source_hook, CopyHook replacement_hook,
                       void *context) {
    Rule *copy = rule_new(rule->target);
    copy->name = g_strdup(rule->name);
    copy->types = rule->types;
    copy->nonconstant = rule->nonconstant;
    copy->distinct = rule->distinct;
    copy->is_by_cost = rule->is_by_cost;
    copy->is_native = rule->is_native;
    g_autoptr(Copier) source = copier_new(rule->graph, copy->graph);
    g_autoptr(Copier) replacement = copier_new(rule->graph, copy->graph);
    source->keeps_names = true;
    source->context = replacement->context = context;
    source->hook = source_hook;
    replacement->hook = replacement_hook;
    copy->source = copier_copy(source, rule->source);
    if (rule->precondition != NO_TERM)
        copy->precondition = copier_copy(source, rule->precondition);
    copy->facts = copier_copy_facts(source, &rule->facts);
    copy->replacement = copier_copy(replacement, rule->replacement);
    return copy;
}

Rule *rule_copy(const Rule *rule, CopyHook hook, void *context) {
    return copy_with(rule, hook, hook, context);
}

Term term_over_t(Term term, uint32_t t_bits) {
    const uint32_t bits = term.type.bits;
    if (term.op == OP_CONST && bits > 1)
        term.imm = (Bits)bits_signed(term.imm, bits);
    term.type = type_with_bits(TYPE_T, bits == 1             ? 1
                                       : bits == t_bits      ? BITS_OF_T
                                       : bits == 2U * t_bits ? BITS_OF_W
                                       : 2 * bits == t_bits  ? BITS_OF_H
                                                             : bits);
    return term;
}

uint32_t rule_input_count(const Rule *rule) {
    uint32_t count = 0;
    for (TermId id = 0; id < rule->graph->count; id++)
        count += rule->graph->terms[id].op == OP_INPUT;
    return count;
}

GArray *rule_order(const Rule *rule) {
    TermId roots[3 + 2 * MAX_FACTS] = {rule->source};
    size_t count = 1;
    if (rule->precondition != NO_TERM)
        roots[count++] = rule->precondition;
    for (uint32_t i = 0; i < rule->facts.count; i++) {
        const Fact *fact = &rule->facts.facts[i];
        roots[count++] = fact->clear == NO_TERM ? fact->least : fact->clear;
        roots[count++] = fact->clear == NO_TERM ? fact->most : fact->clear;
    }
    roots[count++] = rule->replacement;
    return graph_order(rule->graph, roots, count);
}

TermId rule_condition(const Rule *rule) {
    TermId all = rule->precondition;
    for (uint32_t i = 0; i < rule->facts.count; i++) {
        TermId next = fact_condition(rule->graph, rule->facts.facts[i]);
        if (graph_type(rule->graph, next).lanes != LANES_OF_T)
            next = graph_unary(rule->graph, OP_ALL, type_with_bits(TYPE_T, 1), next);
        all = all == NO_TERM ? next : graph_binary(rule->graph, OP_AND, all, next);
    }
    return all;
}

static GBytes *claim_key(const Rule *rule) {
    g_autoptr(Rule) copy = rule_copy(rule, NULL, NULL);
    const TermId roots[] = {copy->source, copy->replacement, rule_condition(copy)};
    return graph_key(copy->graph, roots, roots[2] == NO_TERM ? 2 : 3);
}

bool rule_follows_from(const Rule *rule, const Rule *original) {
    g_autoptr(GBytes) key = claim_key(rule);
    g_autoptr(GBytes) original_key = claim_key(original);
    bool follows = rule->target == original->target && rule->is_by_cost == original->is_by_cost &&
                   rule->facts.count == original->facts.count && g_bytes_equal(key, original_key);
    for (uint32_t i = 0; i < rule->types.count; i++)
        follows &= type_list_has(&original->types, rule->types.types[i]);
    return follows;
}

// The matcher sees a source as a tree, which ends at its variables and constants.
static uint32_t count_places(const Graph *graph, TermId id, uint32_t so_far) {
    const Term *term = &graph->terms[id];
    so_far++;
    for (uint8_t i = 0; i < term->arity && !term->is_compile_time && so_far <= MAX_RULE_TERMS; i++)
        so_far = count_places(graph, term->operands[i], so_far);
    return so_far;
}

bool rule_fits_matcher(const Rule *rule) {
    g_autoptr(GArray) order = rule_order(rule);
    return order->len <= MAX_RULE_TERMS &&
           count_places(rule->graph, rule->source, 0) <= MAX_RULE_TERMS;
}

bool rule_is_enabled_at(const Rule *rule, Type t, const char *features) {
    const Graph *graph = rule->graph;
    for (const Term *term = graph->terms; term < graph->terms + graph->count; term++)
        if (term->op == OP_CALL &&
            !record_is_enabled(rule->target, target_callee(rule->target, term), t, features))
            return false;
    return true;
}

// ---- Memory

bool rule_is_on_memory(const Rule *rule) {
    return cell_memory_of(rule->graph, rule->source) != NO_TERM;
}

TermId rule_kept_state(const Rule *rule) {
    return !rule_is_on_memory(rule) || cell_is_state(rule->graph, rule->source)
               ? NO_TERM
               : cell_state_before(rule->graph, rule->source);
}

bool rule_reuses(const Rule *rule, TermId id) {
    return graph_reaches(rule->graph, rule->replacement, id) ||
           (rule_kept_state(rule) != NO_TERM &&
            graph_reaches(rule->graph, rule_kept_state(rule), id));
}

// Whether it takes some lanes off a span, which can be done only so often.
static bool shortens_span(const Rule *rule) {
    const Graph *graph = rule->graph;
    const Term *before = &graph->terms[rule->source];
    const Term *after = &graph->terms[rule->replacement];
    if ((before->op != OP_LOAD && before->op != OP_STORE) || after->op != before->op)
        return false;
    before = &graph->terms[before->operands[mask_position(before->op)]];
    after = &graph->terms[after->operands[mask_position(after->op)]];
    if (before->op != OP_SPAN || after->op != OP_SPAN)
        return false;
    const Term *count = &graph->terms[after->operands[1]];
    return count->op == OP_SUB && count->operands[0] == before->operands[1] &&
           graph->terms[count->operands[1]].op == OP_CONST &&
           !graph_is_const(graph, count->operands[1], 0);
}

// ---- Priority

// As a tree, so that `or %p, %p` counts as a special case of `or %p, %q`.
static uint32_t count_operations(const Graph *graph, TermId id) {
    const Term *term = &graph->terms[id];
    uint32_t count = term->op != OP_INPUT && term->op != OP_UNDEF && term->op != OP_SPAN &&
                     !term->is_compile_time;
    for (uint8_t i = 0; i < term->arity; i++)
        count += count_operations(graph, term->operands[i]);
    return count;
}

uint32_t source_specificity(const Graph *graph, TermId source) {
    g_autoptr(GArray) order = graph_order(graph, &source, 1);
    uint32_t variables = 0;
    uint32_t literals = 0;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        variables += term->op == OP_INPUT && !term->is_compile_time;
        literals += term->op != OP_INPUT && term->arity == 0 && term->type.bits != 1;
        literals += term->op != OP_INPUT && term->flags;
        literals += term->op == OP_SPAN;
        literals += op_is_access(term->op) && term->flags & ~FLAG_MASKED;
    }
    return count_operations(graph, source) << 16 | (MAX_RULE_TERMS - variables) << 8 | literals;
}

bool rule_merges(const Rule *rule) {
    const Graph *graph = rule->graph;
    const Term *result = &graph->terms[rule->replacement];
    bool is_simple = result->op == OP_CONST || OPS[result->op].shape == SHAPE_COMPARE;
    for (uint8_t i = 0; i < result->arity; i++) {
        const Term *operand = &graph->terms[result->operands[i]];
        is_simple &=
            operand->op == OP_INPUT || operand->op == OP_FREEZE || operand->is_compile_time;
    }
    return is_simple && joins_compares(graph, rule->source) && rule_is_fold(rule);
}

uint32_t rule_priority(const Rule *rule) {
    return (uint32_t)rule_merges(rule) << 30 | source_specificity(rule->graph, rule->source);
}

static int by_priority(gconstpointer a, gconstpointer b, gpointer table) {
    return GPOINTER_TO_INT(g_hash_table_lookup(table, *(const gpointer *)b)) -
           GPOINTER_TO_INT(g_hash_table_lookup(table, *(const gpointer *)a));
}

void rules_sort(GPtrArray *rules) {
    g_autoptr(GHashTable) table = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rules->len; i++) {
        Rule *rule = rules->pdata[i];
        g_hash_table_insert(table, rule, GUINT_TO_POINTER(rule_priority(rule)));
    }
    g_ptr_array_sort_with_data(rules, by_priority, table);
}

// ---- Weight

enum { MAX_WEIGHT = 3 };

bool rule_is_for_intrinsics(const Rule *rule) {
    const Term *source = &rule->graph->terms[rule->source];
    return source->op == OP_CALL && !rule->is_by_cost &&
           target_callee(rule->target, source)->has_words;
}

uint32_t rule_splats(const Rule *rule) {
    const Graph *graph = rule->graph;
    uint32_t splats = 0;
    for (TermId id = 0; id < graph->count && !rule_is_for_intrinsics(rule); id++) {
        const Term *call = &graph->terms[id];
        for (uint8_t i = 0; call->op == OP_CALL && i < call->arity; i++)
            for (TermId input = 0; record_takes_scalar(target_callee(rule->target, call), i) &&
                                   input <= call->operands[i];
                 input++)
                if (graph->terms[input].op == OP_INPUT && !graph_is_compile_time(graph, input) &&
                    graph_reaches(graph, call->operands[i], input))
                    splats |= 1U << (uint32_t)graph->terms[input].imm;
    }
    return splats;
}

uint32_t rule_weight_of(const Rule *rule, TermId id) {
    const Op op = rule->graph->terms[id].op;
    if (op == OP_CALL && rule_is_for_intrinsics(rule))
        return MIN(target_callee(rule->target, &rule->graph->terms[id])->cost, MAX_WEIGHT);
    if (op_has(op, TRAIT_ON_MEMORY))
        return cell_weight(&rule->graph->terms[id]);
    if (op_zips(op) || op_works_on_pairs(op))
        return 1;
    if (!op_is_lanewise(op) || graph_is_compile_time(rule->graph, id))
        return 0;
    if (op == OP_FREEZE)
        return target_is_generic(rule->target);
    return op_has(op, TRAIT_DIVIDES) ? MAX_WEIGHT : op == OP_MUL ? 2 : 1;
}

// A source that repeats a term also matches code that computes it once, so it counts once.
static int32_t total_weight(const Rule *rule, TermId root) {
    const TermId roots[] = {root, rule_kept_state(rule)};
    g_autoptr(GArray) order = graph_order(rule->graph, roots, roots[1] == NO_TERM ? 1 : 2);
    int32_t total = 0;
    for (guint i = 0; i < order->len; i++)
        total += (int32_t)rule_weight_of(rule, id_at(order, i));
    return total;
}

static int32_t rule_gain(const Rule *rule) {
    return total_weight(rule, rule->source) - total_weight(rule, rule->replacement);
}

// A step that keeps the weight still brings the end nearer if it leaves fewer operands. So a
// constant goes, or one of the uses of a condition.
static bool sheds_operand(const Rule *rule) {
    const Graph *graph = rule->graph;
    g_autoptr(GArray) order = graph_order(graph, &rule->replacement, 1);
    uint32_t operands = 0;
    for (guint i = 0; i < order->len; i++)
        if (graph->terms[id_at(order, i)].op == OP_CALL &&
            !graph_reaches(graph, rule->source, id_at(order, i)))
            operands += graph->terms[id_at(order, i)].arity;
    return rule_is_for_intrinsics(rule) && rule->replacement != rule->source &&
           operands < graph->terms[rule->source].arity;
}

bool rule_narrows(const Rule *rule) {
    const Graph *graph = rule->graph;
    const Term *source = &graph->terms[rule->source];
    bool narrows = rule->facts.count > 0 && graph_instruction_count(graph, rule->source) == 1 &&
                   OPS[source->op].shape != SHAPE_CAST &&
                   graph_type(graph, source->operands[source->arity - 1]).bits == BITS_OF_T &&
                   rule_gain(rule) <= 0;
    g_autoptr(GArray) order = narrows ? graph_order(graph, &rule->replacement, 1) : NULL;
    for (guint i = 0; narrows && i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        narrows = term->arity == 0 || OPS[term->op].shape == SHAPE_CAST ||
                  (op_is_lanewise(term->op) &&
                   graph_type(graph, term->operands[term->arity - 1]).bits == BITS_OF_H);
    }
    return narrows;
}

bool rule_is_fold(const Rule *rule) {
    const Graph *graph = rule->graph;
    const bool is_plain = !rule_is_selectable(rule) ||
                          (!graph_has_op(graph, rule->source, OP_CALL) && !rule_splats(rule) &&
                           !graph_has_trait(graph, rule->source, TRAIT_CROSSES_LANES) &&
                           !graph_has_trait(graph, rule->replacement, TRAIT_CROSSES_LANES));
    return !rule->is_by_cost && is_plain &&
           rule_gain(rule) + (sheds_operand(rule) || shortens_span(rule)) > 0;
}

bool rule_is_selectable(const Rule *rule) {
    return !rule_is_on_memory(rule) && !rule_is_for_intrinsics(rule) &&
           !graph_zips(rule->graph, rule->source);
}

uint32_t rule_slack(const Rule *rule) {
    if (rule_is_for_intrinsics(rule))
        return (uint32_t)MAX(rule_gain(rule) - !sheds_operand(rule), 0);
    // An access costs far more than the mask that it may leave behind.
    if (rule_is_on_memory(rule))
        return (uint32_t)MAX(rule_gain(rule) - 1, 0);
    // What a machine instruction saves was measured with the whole source gone.
    if (graph_has_op(rule->graph, rule->replacement, OP_CALL))
        return 0;
    return (uint32_t)MAX(rule_gain(rule) - 1, 0);
}

// ---- Forms

static bool can_make_poison(const Graph *graph, TermId root) {
    g_autoptr(GArray) order = graph_order(graph, &root, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (term->op != OP_INPUT && (term->flags || op_has(term->op, TRAIT_SHIFTS | TRAIT_DIVIDES)))
            return true;
    }
    return false;
}

static bool is_poisoned_by(const Graph *graph, TermId id, TermId input) {
    const Term *term = &graph->terms[id];
    const uint8_t strict = term->op == OP_SELECT ? 1 : term->arity;
    for (uint8_t i = 0; i < strict; i++)
        if (is_poisoned_by(graph, term->operands[i], input))
            return true;
    return id == input;
}

// `join` becomes a select on its operand `first`.
typedef struct {
    TermId join;
    uint8_t first;
} Respelling;

static TermId respell_source(Copier *copier, TermId original, Term term) {
    const Respelling *respelling = copier->context;
    if (original != respelling->join)
        return NO_TERM;
    const TermId condition = term.operands[respelling->first];
    const TermId guarded = term.operands[1 - respelling->first];
    const TermId decided = graph_const(copier->to, term.type, term.op == OP_OR);
    return term.op == OP_OR ? graph_select(copier->to, condition, decided, guarded)
                            : graph_select(copier->to, condition, guarded, decided);
}

static TermId freeze_guarded(Copier *copier, TermId original, Term term) {
    const Respelling *respelling = copier->context;
    const TermId *sides = copier->from->terms[respelling->join].operands;
    if (term.op == OP_FREEZE && copier->to->terms[term.operands[0]].op == OP_FREEZE)
        return term.operands[0];
    if (term.op != OP_INPUT || term.is_compile_time ||
        !graph_reaches(copier->from, sides[1 - respelling->first], original) ||
        is_poisoned_by(copier->from, sides[respelling->first], original))
        return NO_TERM;
    return graph_freeze(copier->to, graph_add(copier->to, term));
}

static Rule *with_immediates_in_range(const Rule *rule) {
    Rule *form = rule_copy(rule, NULL, NULL);
    Graph *graph = form->graph;
    for (TermId id = 0, count = graph->count; id < count; id++) {
        const Term call = graph_term(graph, id);
        const Record *record = call.op == OP_CALL ? target_callee(rule->target, &call) : NULL;
        if (!record || record->precondition == NO_TERM || graph_reaches(graph, form->source, id))
            continue;
        const TermId own = graph_inline(graph, record->graph, record->precondition, TYPE_T,
                                        call.operands, call.arity);
        form->precondition = form->precondition == NO_TERM
                                 ? own
                                 : graph_binary(graph, OP_AND, form->precondition, own);
    }
    return form;
}

GPtrArray *rule_forms(const Rule *original) {
    GPtrArray *forms = rule_list_new();
    g_ptr_array_add(forms, with_immediates_in_range(original));
    const Rule *rule = forms->pdata[0];
    g_autoptr(GArray) order = graph_order(rule->graph, &rule->source, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &rule->graph->terms[id_at(order, i)];
        if ((term->op != OP_AND && term->op != OP_OR) || term->type.bits != 1 || term->flags ||
            term->is_compile_time)
            continue;
        for (uint8_t first = 0; first < 2; first++) {
            if (can_make_poison(rule->graph, term->operands[1 - first]))
                continue;
            g_autoptr(Rule) form = copy_with(rule, respell_source, freeze_guarded,
                                             &(Respelling){id_at(order, i), first});
            if (rule_is_fold(form) == rule_is_fold(rule) && rule_fits_matcher(form))
                g_ptr_array_add(forms, g_steal_pointer(&form));
        }
    }
    return forms;
}

GBytes *rule_sides_key(const Rule *rule) {
    g_autoptr(Rule) copy = rule_copy(rule, NULL, NULL);
    return graph_canonical_key(copy->graph,
                               graph_binary(copy->graph, OP_SUB, copy->source, copy->replacement));
}
