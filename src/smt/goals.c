#include "smt/goals.h"

#include "ir/value.h"

// Terms joined by the variables that they share. A term without such variables has no group.
typedef struct {
    TermId *parents;
    TermId *variable_of; // by id: one variable under the term, or NO_TERM
} Groups;

typedef enum { LINK_NONE, LINK_JOINS, LINK_FACT } Link;

static TermId group_of(const Groups *groups, TermId id) {
    TermId at = groups->variable_of[id];
    while (at != NO_TERM && groups->parents[at] != at)
        at = groups->parents[at] = groups->parents[groups->parents[at]];
    return at;
}

// Only the terms that `links` marks, if it is given, join their operands. A fact is a variable.
static Groups groups_by(const Graph *graph, bool (*is_variable)(const Term *), const Link *links) {
    const Groups groups = {g_new(TermId, graph->count), g_new(TermId, graph->count)};
    for (TermId id = 0; id < graph->count; id++) {
        const Term *term = &graph->terms[id];
        TermId group = is_variable(term) || (links && links[id] == LINK_FACT) ? id : NO_TERM;
        groups.parents[id] = id;
        for (uint8_t i = 0; i < term->arity && (!links || links[id] == LINK_JOINS); i++) {
            const TermId other = group_of(&groups, term->operands[i]);
            if (group == NO_TERM)
                group = other;
            else if (other != NO_TERM)
                groups.parents[other] = group;
        }
        groups.variable_of[id] = group;
    }
    return groups;
}

static void groups_clear(Groups *groups) {
    g_free(groups->parents);
    g_free(groups->variable_of);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

static bool is_any_variable(const Term *term) {
    return (term->op == OP_INPUT || term->op == OP_CHOICE) && !term_is_machine_payload(term);
}

static Value surely(Graph *graph, TermId condition) {
    const Value value = {graph, condition};
    return or_if_poison(value, like(value, 0));
}

// What a term is made of does not matter to its being equal to itself.
TermId lane_refines(Graph *graph, const LanePair *pair) {
    Value source = {graph, pair->values[SIDE_SOURCE]};
    Value target = {graph, pair->values[SIDE_TARGET]};
    if (source.id == target.id)
        source.id = target.id = graph_leaf(graph, OP_INPUT, TYPE_BOOL, ~(Bits)0);
    const Value is_free = is_poison(source);
    return bit_or(is_free, surely(graph, equal(source, target).id)).id;
}

static TermId unless_undefined(const Lowered *lowered, TermId goal, const Groups *groups) {
    const GArray *conditions = lowered->conditions[SIDE_SOURCE];
    Value holds = {lowered->graph, goal};
    const TermId own = groups ? group_of(groups, goal) : NO_TERM;
    for (guint i = 0; i < conditions->len; i++)
        if (!groups || group_of(groups, id_at(conditions, i)) == own)
            holds = pick(surely(holds.graph, id_at(conditions, i)), holds, like(holds, 1));
    return holds.id;
}

TermId goal_in_full(const Lowered *lowered, const Conjunct *goal) {
    return unless_undefined(lowered, goal->core, NULL);
}

static void goal_clear(gpointer goal) {
    g_array_unref(((Conjunct *)goal)->lanes);
}

static guint add_goal(GArray *goals, TermId core) {
    const Conjunct goal = {.core = core, .lanes = g_array_new(FALSE, FALSE, sizeof(guint))};
    g_array_append_val(goals, goal);
    return goals->len - 1;
}

static void add_lane_goals(const Lowered *lowered, GArray *goals) {
    Graph *graph = lowered->graph;
    g_auto(Groups) groups = groups_by(graph, term_is_our_choice, NULL);
    g_autoptr(GHashTable) goal_of_group = g_hash_table_new(NULL, NULL);
    for (guint i = 0, same_count = 0; i < lowered->lanes->len; i++) {
        const LanePair *pair = &g_array_index(lowered->lanes, LanePair, i);
        const TermId refines = lane_refines(graph, pair);
        const TermId group = group_of(&groups, pair->values[SIDE_SOURCE]);
        // Lanes that are one term on both sides all give the same goal.
        if (pair->values[SIDE_SOURCE] == pair->values[SIDE_TARGET] && same_count++ > 0)
            continue;
        gpointer place = NULL;
        const bool joins =
            group != NO_TERM &&
            g_hash_table_lookup_extended(goal_of_group, GUINT_TO_POINTER(group), NULL, &place);
        const guint index = joins ? GPOINTER_TO_UINT(place) : add_goal(goals, refines);
        Conjunct *goal = &g_array_index(goals, Conjunct, index);
        if (joins)
            goal->core = graph_binary(graph, OP_AND, goal->core, refines);
        g_array_append_val(goal->lanes, i);
        g_hash_table_insert(goal_of_group, GUINT_TO_POINTER(group), GUINT_TO_POINTER(index));
    }
}

// What the goals and the source's conditions are made of, down to the facts.
static Link *find_links(const Lowered *lowered, const GArray *goals) {
    const Graph *graph = lowered->graph;
    Link *links = g_new0(Link, graph->count);
    for (guint i = 0; i < goals->len; i++)
        links[g_array_index(goals, Conjunct, i).core] = LINK_JOINS;
    for (guint i = 0; i < lowered->conditions[SIDE_SOURCE]->len; i++)
        links[id_at(lowered->conditions[SIDE_SOURCE], i)] = LINK_JOINS;
    for (TermId id = graph->count; id-- > 0;) {
        if (links[id] == LINK_JOINS && g_hash_table_contains(lowered->facts, GUINT_TO_POINTER(id)))
            links[id] = LINK_FACT;
        for (uint8_t i = 0; links[id] == LINK_JOINS && i < graph->terms[id].arity; i++)
            links[graph->terms[id].operands[i]] = LINK_JOINS;
    }
    return links;
}

// A condition that the source has too needs no goal.
static void add_condition_goals(const Lowered *lowered, GArray *goals) {
    g_autofree bool *is_met = g_new0(bool, lowered->graph->count);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < lowered->conditions[side]->len; i++) {
            const TermId condition = id_at(lowered->conditions[side], i);
            if (side == SIDE_TARGET && !is_met[condition])
                add_goal(goals, surely(lowered->graph, condition).id);
            is_met[condition] = true;
        }
    }
}

GArray *goals_list(const Lowered *lowered, Deadline deadline) {
    GArray *goals = g_array_new(FALSE, FALSE, sizeof(Conjunct));
    g_array_set_clear_func(goals, goal_clear);
    add_condition_goals(lowered, goals);
    add_lane_goals(lowered, goals);
    g_autofree Link *links = find_links(lowered, goals);
    g_auto(Groups) groups = groups_by(lowered->graph, is_any_variable, links);
    for (guint i = 0; i < goals->len; i++) {
        Conjunct *goal = &g_array_index(goals, Conjunct, i);
        goal->holds =
            deadline_passed(deadline) ? goal->core : unless_undefined(lowered, goal->core, &groups);
    }
    return goals;
}
