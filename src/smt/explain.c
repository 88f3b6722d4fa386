#include "smt/explain.h"

#include "ir/lane.h"
#include "ir/value.h"
#include "smt/cause.h"
#include "smt/trial.h"

// Of a longer list, only what bears most on the failure is shown.
enum { MAX_PLAIN_INPUTS = 8, MAX_PLAIN_VALUES = 12 };

// Explaining takes two passes: the first adds the terms that it needs to the graph, and the second,
// once they are evaluated, prints them.
typedef struct {
    const Lowered *lowered;
    const Witness *witness;
    const Causes *causes;
    uint32_t lane;       // that fails
    uint32_t lane_count; // of the vectors of which only that lane matters; 0 if others do too
} Explainer;

static Lane value_of(const Explainer *explainer, TermId id) {
    return id < explainer->witness->count ? explainer->witness->values[id] : (Lane){0};
}

static void print_scalar(const Explainer *explainer, TermId scalar, Type type, GString *out) {
    const Value value = {explainer->lowered->graph, scalar};
    Lane pieces[MAX_WIDE_BITS / MAX_BITS];
    for (uint32_t low = 0; low < type.bits; low += MAX_BITS)
        pieces[low / MAX_BITS] =
            value_of(explainer, field(value, low, MIN(type.bits - low, MAX_BITS)).id);
    lane_print(out, pieces, type);
}

// A lane that differs from use to use is shown as the set of its values.
static void print_input_lane(const Explainer *explainer, TermId input, uint32_t lane,
                             GString *out) {
    const Lowered *lowered = explainer->lowered;
    const Type type = graph_type(lowered->claim->graph, input);
    const GArray *reads = lowered_reads_of(lowered, input, lane);
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < reads->len; i++) {
        const InputRead *read = &g_array_index(reads, InputRead, i);
        g_autoptr(GString) text = g_string_new(NULL);
        print_scalar(explainer, read->value, type, text);
        if (read->is_undef != NO_TERM && value_of(explainer, read->is_undef).bits)
            g_string_assign(text, "undef");
        if (!g_ptr_array_find_with_equal_func(members, text->str, g_str_equal, NULL))
            g_ptr_array_add(members, g_strdup(text->str));
    }
    if (members->len == 0)
        print_scalar(explainer, graph_const(lowered->graph, type_int(type.bits), 0), type, out);
    for (guint i = 0; i < members->len; i++)
        g_string_append_printf(out, "%s%s", i ? " or " : "", (const char *)members->pdata[i]);
}

// An input if `side` is SIDE_COUNT.
static ShownValue show(const Explainer *explainer, Side side, const char *name, TermId id) {
    const Lowered *lowered = explainer->lowered;
    const Type type = graph_type(lowered->claim->graph, id);
    ShownValue shown = {.name = g_strdup(name)};
    GString *text = g_string_new(type.lanes ? "<" : "");
    for (uint32_t lane = 0; lane < type_lane_count(type); lane++) {
        g_string_append(text, lane ? ", " : "");
        const gsize start = text->len;
        if (side == SIDE_COUNT)
            print_input_lane(explainer, id, lane, text);
        else
            print_scalar(explainer, lowered_peek(lowered, side, id, lane), type, text);
        if (type.lanes && type.lanes == explainer->lane_count && lane == explainer->lane)
            shown.lane_text = g_strdup(text->str + start);
    }
    shown.text = g_string_free(g_string_append(text, type.lanes ? ">" : ""), FALSE);
    return shown;
}

static void shown_clear(gpointer data) {
    ShownValue *shown = data;
    g_free(shown->name);
    g_free(shown->text);
    g_free(shown->lane_text);
}

static GArray *shown_list_new(void) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(ShownValue));
    g_array_set_clear_func(list, shown_clear);
    return list;
}

static bool is_named_input(const Graph *graph, TermId id) {
    return graph->terms[id].op == OP_INPUT && graph_name(graph, id);
}

static GArray *show_inputs(const Explainer *explainer, bool is_undefined) {
    const Graph *graph = explainer->lowered->claim->graph;
    uint32_t count = 0;
    for (TermId id = 0; id < graph->count; id++)
        count += is_named_input(graph, id) && !(graph->terms[id].flags & FLAG_EVENT);
    GArray *list = shown_list_new();
    for (TermId id = 0; id < graph->count; id++) {
        const bool is_event = graph->terms[id].flags & FLAG_EVENT;
        const bool is_extent = is_event && graph->terms[id].type.bits > 1;
        const bool bears =
            explainer->causes->bears[SIDE_SOURCE][id] || explainer->causes->bears[SIDE_TARGET][id];
        // The bounds of an object are worth a line only when they may have been crossed, and what
        // else the world outside does only when it is not the usual.
        if (!is_named_input(graph, id) ||
            (is_extent ? !is_undefined || !bears : !is_event && !bears && count > MAX_PLAIN_INPUTS))
            continue;
        ShownValue shown = show(explainer, SIDE_COUNT, graph_name(graph, id), id);
        if (is_event && g_str_equal(shown.text, "false"))
            shown_clear(&shown);
        else
            g_array_append_val(list, shown);
    }
    return list;
}

// Without a pair, the named terms under the side's result.
static GArray *list_named(const Claim *claim, Side side) {
    if (claim->pair)
        return g_array_ref(claim->pair->named[side]);
    GArray *named = named_values_new();
    g_autoptr(GArray) order = graph_order(
        claim->graph, side == SIDE_SOURCE ? &claim->source.result : &claim->target.result, 1);
    for (guint i = 0; i < order->len; i++) {
        const TermId id = id_at(order, i);
        if (claim->graph->terms[id].arity > 0 && graph_name(claim->graph, id))
            g_array_append_vals(
                named, &(NamedValue){g_strdup(graph_name(claim->graph, id)), id, NO_TERM}, 1);
    }
    return named;
}

static GArray *show_side(const Explainer *explainer, Side side) {
    g_autoptr(GArray) named = list_named(explainer->lowered->claim, side);
    guint count = 0;
    for (guint i = 0; i < named->len; i++)
        count += explainer->causes->bears[side][g_array_index(named, NamedValue, i).value];
    const bool *is_wanted =
        (count > MAX_PLAIN_VALUES ? explainer->causes->is_own : explainer->causes->bears)[side];
    GArray *list = shown_list_new();
    for (guint i = 0; i < named->len; i++) {
        const NamedValue *value = &g_array_index(named, NamedValue, i);
        if (named->len > MAX_PLAIN_VALUES && !is_wanted[value->value])
            continue;
        ShownValue shown = show(explainer, side, value->name, value->value);
        if (value->is_reached == NO_TERM ||
            lane_is_true(
                value_of(explainer, lowered_peek(explainer->lowered, side, value->is_reached, 0))))
            g_array_append_val(list, shown);
        else
            shown_clear(&shown);
    }
    return list;
}

static char *scalar_text(const Explainer *explainer, TermId scalar, Type type) {
    GString *text = g_string_new(NULL);
    print_scalar(explainer, scalar, type, text);
    return g_string_free(text, FALSE);
}

// The first of the target's instructions that is undefined, and its condition's scalar.
static const char *find_undefined(const Lowered *lowered, Witness *witness, TermId *condition) {
    const GArray *demands = lowered->claim->pair ? lowered->claim->pair->demands : NULL;
    for (guint i = 0; demands && i < demands->len; i++) {
        const NamedValue *demand = &g_array_index(demands, NamedValue, i);
        const Type type = graph_type(lowered->claim->graph, demand->value);
        for (uint32_t lane = 0; lane < type_lane_count(type); lane++) {
            const TermId scalar = lowered_peek(lowered, SIDE_TARGET, demand->value, lane);
            if (scalar >= witness->count)
                witness_evaluate(witness, lowered->graph);
            if (!lane_is_true(witness->values[scalar])) {
                *condition = scalar;
                return demand->name;
            }
        }
    }
    return NULL;
}

static void describe(const Explainer *explainer, const LanePair *bad, Counterexample *found) {
    for (Side side = 0; side < SIDE_COUNT; side++)
        found->shown[side] = show_side(explainer, side);
    found->shown_inputs = show_inputs(explainer, !bad);
    if (!bad)
        return;
    const Claim *claim = explainer->lowered->claim;
    const Observation observation = claim_observation(claim, bad->observation);
    const Type type = graph_type(claim->graph, observation.values[SIDE_SOURCE]);
    found->label = g_strdup(observation.label);
    found->has_lanes = type.lanes > 0;
    found->lane = bad->lane;
    found->source = scalar_text(explainer, bad->values[SIDE_SOURCE], type);
    found->target = scalar_text(explainer, bad->values[SIDE_TARGET], type);
}

// The length of the failing vector, if its lane draws on just that lane of inputs as long.
static uint32_t lanes_apart(const Lowered *lowered, const LanePair *bad) {
    const Graph *graph = lowered->claim->graph;
    const uint32_t lanes =
        graph_type(graph, claim_observation(lowered->claim, bad->observation).values[SIDE_SOURCE])
            .lanes;
    g_autoptr(GArray) order = graph_order(lowered->graph, bad->values, SIDE_COUNT);
    g_autofree bool *is_used = g_new0(bool, lowered->graph->count);
    for (guint i = 0; i < order->len; i++)
        is_used[id_at(order, i)] = true;
    for (guint i = 0; i < lowered->reads->len; i++) {
        const InputRead *read = &g_array_index(lowered->reads, InputRead, i);
        const uint32_t own = graph_type(graph, read->input).lanes;
        if (is_used[read->value] && own > 0 && (own != lanes || read->lane != bad->lane))
            return 0;
    }
    return lanes;
}

static void explain(const Lowered *lowered, const Conjunct *goal, const LanePair *bad,
                    Witness *witness, Counterexample *found) {
    TermId roots[] = {bad ? bad->values[SIDE_SOURCE] : NO_TERM,
                      bad ? bad->values[SIDE_TARGET] : goal->core};
    if (!bad)
        found->label = g_strdup(find_undefined(lowered, witness, &roots[SIDE_TARGET]));
    witness_evaluate(witness, lowered->graph);
    g_auto(Causes) causes = causes_find(lowered, roots, witness->values);
    const Explainer explainer = {lowered, witness, &causes, bad ? bad->lane : 0,
                                 bad ? lanes_apart(lowered, bad) : 0};
    g_auto(Counterexample) rehearsal = {0};
    describe(&explainer, bad, &rehearsal);
    witness_evaluate(witness, lowered->graph);
    describe(&explainer, bad, found);
}

// Two places in one object differ for certain, unless the source could have chosen another.
static bool may_differ_in_object(const Lowered *lowered, const LanePair *bad,
                                 const Witness *witness) {
    const Type type =
        graph_type(lowered->claim->graph,
                   claim_observation(lowered->claim, bad->observation).values[SIDE_SOURCE]);
    if (type.kind != TYPE_POINTER)
        return false;
    g_autoptr(GArray) order = graph_order(lowered->graph, &bad->values[SIDE_SOURCE], 1);
    g_autoptr(GArray) choices = choices_among(lowered->graph, order);
    const Bits difference = witness->values[bad->values[SIDE_SOURCE]].bits ^
                            witness->values[bad->values[SIDE_TARGET]].bits;
    return type.lanes > 0 || choices->len > 0 || difference >> type.bits / 2;
}

bool witness_replay(const Lowered *lowered, const Conjunct *goal, TermId holds, Witness *witness,
                    Counterexample *found) {
    witness_evaluate(witness, lowered->graph);
    if (lane_is_true(witness->values[holds]))
        return false;
    const LanePair *bad = NULL;
    for (guint i = 0; i < goal->lanes->len && !bad; i++) {
        const LanePair *pair =
            &g_array_index(lowered->lanes, LanePair, g_array_index(goal->lanes, guint, i));
        bad = lane_is_true(witness->values[lane_refines(lowered->graph, pair)]) ? NULL : pair;
    }
    found->failure = !bad                                               ? FAILURE_UNDEFINED
                     : witness->values[bad->values[SIDE_TARGET]].poison ? FAILURE_POISON
                                                                        : FAILURE_VALUE;
    found->observation = bad ? bad->observation : 0;
    found->is_of_provenance =
        found->failure == FAILURE_VALUE && may_differ_in_object(lowered, bad, witness);
    found->inputs = g_array_new(FALSE, FALSE, sizeof(InputValue));
    for (guint i = 0; i < lowered->reads->len; i++) {
        const InputRead *read = &g_array_index(lowered->reads, InputRead, i);
        const InputValue value = {read->input, read->lane, witness->values[read->value]};
        g_array_append_val(found->inputs, value);
    }
    if (lowered->claim->explains)
        explain(lowered, goal, bad, witness, found);
    return true;
}
