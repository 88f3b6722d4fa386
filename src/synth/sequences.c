// Masks are enumerated from the pattern's own, and values from those and the loads that could be
// made. Each is evaluated once, on one lane. A replacement is then a value, or a state with perhaps
// one more store on it, and is tested on the rows of its parts.
#include "synth/sequences.h"

#include "base/random.h"
#include "ir/copy.h"
#include "ir/eval.h"
#include "rules/cell.h"

enum { ROWS = 96, SEED = 11, MAX_DRAWS = 20000 };

typedef struct {
    const Target *target;
    const Record **records;
    Type t;
    Graph *graph;
    TermId source;
    TermId present; // the state before the source's last access
    GArray *masks;
    GArray *values;
    GArray *states;
    uint64_t *rows; // ROWS for each term
    GArray *found;
} Space;

static void add_new(GArray *ids, TermId id) {
    for (guint i = 0; i < ids->len; i++)
        if (id_at(ids, i) == id)
            return;
    g_array_append_val(ids, id);
}

static void add_own_terms(Space *space) {
    g_autoptr(GArray) order = graph_order(space->graph, &space->source, 1);
    for (guint i = 0; i + 1 < order->len; i++) {
        const TermId id = id_at(order, i);
        const Term *term = &space->graph->terms[id];
        const bool counts_lanes = term->is_compile_time && graph_has_op(space->graph, id, OP_INPUT);
        if (cell_is_state(space->graph, id))
            add_new(space->states, id);
        else if (term->op != OP_UNDEF && !counts_lanes)
            add_new(term->type.bits == 1 ? space->masks : space->values, id);
    }
    add_new(space->masks, graph_const(space->graph, type_with_bits(TYPE_T, 1), 1));
}

// Ends with NULL.
static const Record **usable_records(const Target *target, const char *features, Type t) {
    const Record **usable = g_new0(const Record *, target->callees.count + 1);
    for (uint32_t i = 0, count = 0; i < target->callees.count; i++) {
        const Record *record = &target->records[i];
        if (record_exists_at(record, t) && record_knows_only_its_lane(record) &&
            record_is_enabled(target, record, t, features))
            usable[count++] = record;
    }
    return usable;
}

static TermId call_of(const Space *space, const Record *record, const TermId *operands) {
    Term call =
        callees_call(space->target->callees, (uint32_t)(record - space->target->records), TYPE_T);
    for (uint8_t i = 0; i < call.arity; i++)
        call.operands[i] = operands[i];
    return graph_add(space->graph, call);
}

// From the instructions that make a mask of a number.
static void add_machine_masks(Space *space) {
    const TermId count = space->graph->count;
    for (const Record *const *at = space->records; *at; at++) {
        const Record *record = *at;
        const Signature *signature = &record->signature;
        if (signature->arity != 1 || !signature->immediates || signature->result.bits != 1)
            continue;
        for (TermId id = 0; id < count; id++)
            if (space->graph->terms[id].op == OP_INPUT && graph_is_compile_time(space->graph, id))
                add_new(space->masks, call_of(space, record, &id));
    }
}

static void add_logic(Space *space) {
    Graph *graph = space->graph;
    const guint count = space->masks->len;
    for (guint i = 0; i < count; i++) {
        const TermId mask = id_at(space->masks, i);
        const Term term = graph_term(graph, mask);
        if (term.is_compile_time || term.op == OP_SPAN)
            continue;
        add_new(space->masks,
                OPS[term.op].shape == SHAPE_COMPARE
                    ? graph_binary(graph, op_negated(term.op), term.operands[0], term.operands[1])
                    : graph_binary(graph, OP_XOR, mask, graph_const(graph, term.type, 1)));
        for (guint k = 0; k < i; k++)
            for (Op op = OP_AND;
                 op <= OP_OR && !graph_is_compile_time(graph, id_at(space->masks, k)); op++)
                add_new(space->masks, graph_binary(graph, op, id_at(space->masks, k), mask));
    }
}

static TermId load_of(const Space *space, TermId mask, TermId otherwise) {
    return cell_access(space->graph, OP_LOAD, 0, (TermId[]){space->present, mask, otherwise});
}

// From the instructions that take a mask and a value.
static void add_machine_values(Space *space, TermId mask, TermId value) {
    for (const Record *const *at = space->records; *at; at++) {
        const Record *record = *at;
        const Signature *signature = &record->signature;
        if (signature->arity == 2 && !signature->immediates && signature->operands[0].bits == 1 &&
            signature->operands[1].bits == BITS_OF_T && signature->result.bits == BITS_OF_T)
            add_new(space->values, call_of(space, record, (TermId[]){mask, value}));
    }
}

static void add_choices(Space *space, guint simple_masks) {
    Graph *graph = space->graph;
    const TermId undef = graph_leaf(graph, OP_UNDEF, TYPE_T, 0);
    add_new(space->values, load_of(space, graph_const(graph, type_with_bits(TYPE_T, 1), 1), undef));
    const guint count = space->values->len;
    for (guint m = 0; m < space->masks->len; m++) {
        const TermId mask = id_at(space->masks, m);
        if (graph_is_compile_time(graph, mask))
            continue;
        for (guint i = 0; i < count; i++) {
            add_new(space->values, load_of(space, mask, id_at(space->values, i)));
            for (guint k = 0; k < count && m < simple_masks; k++)
                if (i != k)
                    add_new(space->values, graph_select(graph, mask, id_at(space->values, i),
                                                        id_at(space->values, k)));
        }
        if (graph_has_op(graph, mask, OP_CALL))
            add_machine_values(space, mask, load_of(space, mask, undef));
    }
}

// ---- Tests

// Memory may be read and written everywhere, and undef is any value.
static void draw_inputs(const Space *space, const Graph *lane, Random *random, Lane *values) {
    for (TermId id = 0; id < lane->count; id++) {
        const Term *term = &lane->terms[id];
        const Bits mask = bits_mask(term->type.bits);
        const bool counts_lanes = term->flags & (FLAG_SYMBOL | FLAG_NOUNDEF) && term->type.bits > 1;
        if (term->op == OP_INPUT)
            values[id].bits =
                counts_lanes ? random_below(random, MIN(space->t.lanes, MAX_LANES))
                : term->flags & FLAG_NOUNDEF
                    ? 1
                    : (random_below(random, 3) ? random_next(random) : random_below(random, 2)) &
                          mask;
    }
}

static TermId undef_as_input(Copier *copier, TermId original, Term term) {
    (void)original;
    return term.op == OP_UNDEF ? graph_input(copier->to, term.type, MAX_RULE_TERMS - 1, 0)
                               : NO_TERM;
}

static void evaluate(Space *space) {
    const TermId count = space->graph->count;
    g_autoptr(Graph) with_undef = graph_new();
    g_autoptr(Cell) cell = cell_new(space->target, space->graph, space->t, with_undef);
    g_autofree TermId *ids = g_new(TermId, count + 1);
    Program program = program_total(with_undef, NO_TERM);
    cell_require(cell, space->source, true, &program);
    for (TermId id = 0; id < count; id++)
        ids[id] = cell_value(cell, id);
    ids[count] = program.defined;
    g_autoptr(Graph) lane = graph_new();
    g_autoptr(Copier) copier = copier_new(with_undef, lane);
    copier->hook = undef_as_input;
    for (TermId id = 0; id <= count; id++)
        ids[id] = copier_copy(copier, ids[id]);
    g_autoptr(GArray) order = graph_order(lane, ids, count + 1);
    g_autofree Lane *values = g_new0(Lane, lane->count);
    Random random = {SEED};
    space->rows = g_new0(uint64_t, (size_t)count *ROWS);
    for (uint32_t row = 0, draws = 0; row < ROWS && draws < MAX_DRAWS; draws++) {
        draw_inputs(space, lane, &random, values);
        eval_terms(lane, order, values);
        if (!lane_is_true(values[ids[count]]))
            continue;
        for (TermId id = 0; id < count; id++)
            space->rows[(size_t)id * ROWS + row] = (uint64_t)values[ids[id]].bits;
        row++;
    }
}

static const uint64_t *rows_of(const Space *space, TermId id) {
    return space->rows + (size_t)id * ROWS;
}

// Whether `above` where `mask` is `when`, and else `below`, is the source's value or contents.
static bool blends_to_source(const Space *space, TermId mask, bool when, TermId above,
                             TermId below) {
    for (uint32_t row = 0; row < ROWS; row++)
        if (rows_of(space, rows_of(space, mask)[row] == when ? above : below)[row] !=
            rows_of(space, space->source)[row])
            return false;
    return true;
}

static void try_stores(Space *space, TermId state, TermId value, TermId mask) {
    const TermId operands[] = {state, value, mask};
    const bool fits = blends_to_source(space, mask, true, value, state);
    if (fits)
        add_new(space->found, cell_access(space->graph, OP_STORE, 0, operands));
    for (const Record *const *at = space->records; *at; at++)
        if ((*at)->access && !graph_is_compile_time(space->graph, mask) &&
            (fits || blends_to_source(space, mask, false, value, state)))
            add_new(space->found, call_of(space, *at, operands));
}

static uint64_t try_all(Space *space) {
    const bool stores = cell_is_state(space->graph, space->source);
    const GArray *results = stores ? space->states : space->values;
    for (guint i = 0; i < results->len; i++) {
        if (blends_to_source(space, id_at(space->masks, 0), true, id_at(results, i),
                             id_at(results, i)))
            add_new(space->found, id_at(results, i));
        for (guint v = 0; stores && v < space->values->len; v++)
            for (guint m = 0; m < space->masks->len; m++)
                try_stores(space, id_at(results, i), id_at(space->values, v),
                           id_at(space->masks, m));
    }
    return (uint64_t)results->len * (stores ? 1 + space->values->len * space->masks->len : 1);
}

// ---- Rules

static Rule *rule_from(const Target *target, const Graph *graph, TermId source,
                       TermId replacement) {
    Rule *rule = rule_new(target);
    g_autoptr(Copier) copier = copier_new(graph, rule->graph);
    copier->keeps_names = true;
    rule->source = copier_copy(copier, source);
    rule->replacement = copier_copy(copier, replacement);
    return rule;
}

Rule *rule_from_pattern(const Pattern *pattern, const Target *target) {
    return rule_from(target, pattern->graph, pattern->root, pattern->root);
}

static int32_t heft_of(const Rule *rule) {
    g_autoptr(GArray) order = graph_order(rule->graph, &rule->replacement, 1);
    int32_t heft = 0;
    for (guint i = 0; i < order->len; i++)
        heft += (int32_t)(MAX_RULE_TERMS * rule_weight_of(rule, id_at(order, i))) +
                (rule->graph->terms[id_at(order, i)].arity > 0 ? 2 : 0) +
                (rule->graph->terms[id_at(order, i)].op == OP_CALL ? MAX_RULE_TERMS : 0);
    return heft;
}

static int by_heft(gconstpointer a, gconstpointer b) {
    return heft_of(*(const Rule *const *)a) - heft_of(*(const Rule *const *)b);
}

GPtrArray *sequences_for(const Pattern *pattern, const Target *target, const char *features, Type t,
                         uint64_t *tried) {
    g_autoptr(Rule) own = rule_from_pattern(pattern, target);
    g_autoptr(GArray) masks = g_array_new(FALSE, FALSE, sizeof(TermId));
    g_autoptr(GArray) values = g_array_copy(masks);
    g_autoptr(GArray) states = g_array_copy(masks);
    g_autoptr(GArray) found = g_array_copy(masks);
    g_autofree const Record **records = usable_records(target, features, t);
    Space space = {
        target,      records,
        t,           own->graph,
        own->source, cell_last_written(own->graph, cell_state_before(own->graph, own->source)),
        masks,       values,
        states,      NULL,
        found};
    add_own_terms(&space);
    add_machine_masks(&space);
    const guint simple_masks = masks->len;
    add_logic(&space);
    add_choices(&space, simple_masks);
    evaluate(&space);
    *tried += try_all(&space);
    g_free(space.rows);
    GPtrArray *rules = rule_list_new();
    for (guint i = 0; i < found->len; i++) {
        g_autoptr(Rule) rule = rule_from(target, own->graph, own->source, id_at(found, i));
        if (rule_is_fold(rule))
            g_ptr_array_add(rules, g_steal_pointer(&rule));
    }
    g_ptr_array_sort(rules, by_heft);
    return rules;
}
