// What the matcher can do.
#include "rules/rule.h"

#include "ir/cell.h"
#include "ir/typecheck.h"
#include "ir/zip.h"
#include "target/intrinsic.h"

enum { MAX_MATCHED_BITS = 64 };

// Whether its lanes are alike if those of its variables are.
static bool is_uniform(const Graph *graph, TermId id) {
    return !graph_has_op(graph, id, OP_CALL) && !graph_has_op(graph, id, OP_FREEZE) &&
           !graph_has_trait(graph, id, TRAIT_CROSSES_LANES);
}

static const char *call_problem(const Rule *rule, const Term *call) {
    const Record *record = target_callee(rule->target, call);
    if (rule_is_on_memory(rule) ? !record_knows_only_its_lane(record) && !record->is_lanewise
                                : !record_fits_any_length(record))
        return "a rule works lane by lane, or pair by pair";
    for (uint32_t i = 0; i < rule->types.count; i++)
        if (!record_exists_at(record, rule->types.types[i]))
            return "an instruction does not exist at one of the types";
    for (uint8_t i = 0; i < call->arity && !rule_is_for_intrinsics(rule); i++)
        if (record_takes_scalar(record, i) &&
            !graph_is_compile_time(rule->graph, call->operands[i]) &&
            (!record_takes_splat(record) || rule_is_on_memory(rule) ||
             !is_uniform(rule->graph, call->operands[i])))
            return "an instruction's scalar operand is not a constant, nor may it be a splat";
    return NULL;
}

static const char *term_problem(const Rule *rule, const Term *term, bool in_source) {
    const bool takes_pairs = term->type.lanes != LANES_OF_T || op_works_on_pairs(term->op);
    if (!type_lanes_per_t(term->type) ||
        (op_has(term->op, TRAIT_CROSSES_LANES) && !op_works_on_pairs(term->op)) ||
        (takes_pairs && !rule_is_selectable(rule)))
        return "a rule works lane by lane, or pair by pair";
    for (uint32_t i = 0; i < rule->types.count; i++) {
        if (takes_pairs && rule->types.types[i].lanes == 0)
            return "only vectors have pairs of lanes";
        if (type_instantiate(term->type, rule->types.types[i]).bits > MAX_MATCHED_BITS)
            return "a rule's integers are at most 64 bits wide";
    }
    if (op_has(term->op, TRAIT_ON_MEMORY) && !rule_is_on_memory(rule))
        return "an access or a span needs %mem";
    if (in_source && term->op == OP_FREEZE)
        return "a source has no freeze";
    if (in_source && term->op == OP_CALL && !rule_is_for_intrinsics(rule) && !rule->is_by_cost)
        return "a source is all intrinsics on words, or has no instruction unless applied by cost";
    return term->op == OP_CALL ? call_problem(rule, term) : NULL;
}

static bool is_bound(const Graph *graph, const GArray *source, TermId input) {
    for (guint i = 0; i < source->len; i++) {
        const Term *user = &graph->terms[id_at(source, i)];
        for (uint8_t k = 0; k < user->arity && !user->is_compile_time; k++)
            if (user->operands[k] == input)
                return true;
    }
    return false;
}

static const char *source_problem(const Rule *rule) {
    const Graph *graph = rule->graph;

    if (graph_instruction_count(graph, rule->source) == 0)
        return "a source needs an instruction";

    g_autoptr(GArray) order = graph_order(graph, &rule->source, 1);
    bool has_t = false;
    for (guint i = 0; i < order->len; i++) {
        const Term *term = &graph->terms[id_at(order, i)];
        if (term_problem(rule, term, true))
            return term_problem(rule, term, true);
        if (term->op == OP_INPUT && !is_bound(graph, order, id_at(order, i)))
            return "a symbolic constant must stand alone somewhere in the source";
        has_t |= type_is_relative(term->type) && (term->op == OP_INPUT || !term->is_compile_time);
    }
    return has_t ? NULL : "the source has no value of type T, W or H";
}

// A load may leave the lanes that are off undef.
static bool has_loose_undef(const Rule *rule) {
    g_autoptr(GArray) order = graph_order(rule->graph, &rule->replacement, 1);
    for (guint i = 0; i < order->len; i++) {
        const Term *user = &rule->graph->terms[id_at(order, i)];
        for (uint8_t k = 0; k < user->arity; k++)
            if (rule->graph->terms[user->operands[k]].op == OP_UNDEF &&
                !(user->op == OP_LOAD && k == 2))
                return true;
    }
    return rule->graph->terms[rule->replacement].op == OP_UNDEF;
}

// What is built stands where the root stood, so its loads see the state before that, and precede
// its stores.
static const char *memory_rule_problem(const Rule *rule) {
    const Graph *graph = rule->graph;
    if (cell_source_problem(graph, rule->source))
        return cell_source_problem(graph, rule->source);
    if (cell_is_state(graph, rule->source) != cell_is_state(graph, rule->replacement))
        return "one of the source and the replacement is a state of memory, and the other a value";
    const TermId present = cell_last_written(graph, cell_state_before(graph, rule->source));
    g_autoptr(GArray) order = graph_order(graph, &rule->replacement, 1);
    bool loads = false;
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &graph->terms[id];
        if (graph_reaches(graph, rule->source, id))
            continue;
        if (cell_term_problem(graph, id))
            return cell_term_problem(graph, id);
        if (term->op == OP_AFTER || (op_is_access(term->op) && term->flags & ~FLAG_MASKED))
            return "a replacement has no 'after', 'aligned' or 'readable' of its own";
        loads |= op_loads(term->op);
        if ((op_loads(term->op) || (loads && cell_is_state(graph, id))) &&
            cell_last_written(graph, term->operands[0]) != present)
            return "a replacement that loads starts from the state that the source's last access "
                   "does";
    }
    for (uint32_t i = 0; i < rule->types.count; i++) {
        const Type t = rule->types.types[i];
        const bool counts_lanes = graph_has_op(graph, rule->source, OP_SPAN) ||
                                  graph_has_op(graph, rule->replacement, OP_SPAN) ||
                                  graph_has_op(graph, rule->replacement, OP_LOAD_RUN) ||
                                  graph_has_op(graph, rule->replacement, OP_STORE_RUN);
        if (t.lanes == 0 || t.bits % CHAR_BIT ||
            (counts_lanes &&
             (t.lanes == ANY_LANES || type_is_scalable(t) || t.lanes - 1U > bits_mask(t.bits))))
            return "memory holds vectors of whole bytes, and a span needs a length that a lane can "
                   "count";
    }
    return NULL;
}

const char *rule_problem(const Rule *rule) {
    g_autoptr(GArray) order = rule_order(rule);
    if (!rule_fits_matcher(rule))
        return "the rule has more than 32 terms, or its source does when written as a tree";
    for (guint i = 0; i < order->len; i++)
        if (term_problem(rule, &rule->graph->terms[id_at(order, i)], false))
            return term_problem(rule, &rule->graph->terms[id_at(order, i)], false);
    if (!type_equal(graph_type(rule->graph, rule->source),
                    graph_type(rule->graph, rule->replacement)))
        return "the source and the replacement differ in type";
    for (uint32_t i = 0; i < rule->types.count; i++)
        if (graph_type_error(rule->graph, rule->types.types[i]))
            return graph_type_error(rule->graph, rule->types.types[i]);
    if (has_loose_undef(rule) || graph_has_op(rule->graph, rule->replacement, OP_MEMBER))
        return "only a source may have undef or member";
    for (uint32_t i = 0; i < rule->types.count && graph_zips(rule->graph, rule->source); i++)
        if (rule->types.types[i].lanes == 0)
            return "only vectors can be zipped";
    if (graph_zips(rule->graph, rule->replacement))
        return "only a source may zip";
    if (rule->facts.count > 0 && (rule_is_on_memory(rule) || rule_is_for_intrinsics(rule) ||
                                  graph_zips(rule->graph, rule->source) ||
                                  graph_has_op(rule->graph, rule->source, OP_MEMBER)))
        return "nothing can be known in a rule on memory, intrinsics, zips or sets";
    if (rule->is_by_cost && !rule_is_selectable(rule))
        return "a rule on memory or zips is not applied by cost";
    const char *problem = source_problem(rule);
    if (!problem && rule_is_on_memory(rule))
        return memory_rule_problem(rule);
    return problem || !rule_is_for_intrinsics(rule)
               ? problem
               : intrinsics_problem(rule->target, rule->graph,
                                    (TermId[]){rule->source, rule->replacement}, 2);
}
