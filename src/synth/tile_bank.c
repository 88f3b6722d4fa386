#include "synth/tile_bank.h"

#include "emit/costs.h"

#include <string.h>

enum { SEED = 20261229, MAX_DRAWS = 1 << 17, DRAWS_PER_INPUT = 12 };

bool tile_type(const TileBank *bank, uint32_t index, uint32_t lanes, Type *type) {
    static const uint16_t WIDTHS[RELATIVE_WIDTHS] = {BITS_OF_H, BITS_OF_T, BITS_OF_W};
    *type = type_vector(lanes, WIDTHS[index]);
    return is_lane_width(bits_at(bank, *type));
}

// A record does a whole register's work at once, where it has the most lanes.
static uint32_t call_cost(const TileBank *bank, const Record *record) {
    uint32_t least = UINT16_MAX;
    for (uint32_t i = 0; i < record->types.count; i++) {
        const Type type = record->types.types[i];
        const Type whole = target_class_of(bank->rule->target, type)->types.types[0];
        if (type.bits == bank->bits && type_list_has(&bank->rule->types, type))
            least = MIN(least, record->turns * type_lane_count(whole) * whole.bits /
                                   type_lane_count(type));
    }
    return least;
}

// A true lane of a mask is all ones already, unless it is scalable.
uint32_t tile_cost(const TileBank *bank, const Term *term, Type operand) {
    if (term->op == OP_CALL)
        return call_cost(bank, target_callee(bank->rule->target, term));
    const Type t = bank->rule->types.types[0];
    const Type type = OPS[term->op].shape == SHAPE_COMPARE ? operand : term->type;
    const uint32_t bits = type.bits == 1 ? bank->bits : bits_at(bank, type);
    const uint32_t turns = OPS[term->op].shape == SHAPE_CAST
                               ? term->op != OP_SEXT || operand.bits != 1 || type_is_scalable(t)
                           : op_is_lanewise(term->op)
                               ? costs_turns(bank->rule->target, term->op,
                                             type_scaled_like(type_vector(t.lanes, bits), t))
                               : 1;
    return turns * bits * type_lanes_per_t(type);
}

// ---- Tests

static void draw(Random *random, const TileBank *bank, const Term *input, Group *group) {
    const uint32_t bits = bits_at(bank, input->type);
    const uint32_t own = MAX(bits >> random_below(random, 3), 1U);
    Bits value = random_below(random, 8) ? bits_random(random, own) : random_below(random, 2 * own);
    value = (random_below(random, 2) ? (Bits)bits_signed(value & bits_mask(own), own) : value) &
            bits_mask(bits);
    const uint32_t lanes = type_lanes_per_t(input->type);
    const uint32_t picked = random_below(random, lanes);
    for (uint32_t lane = 0; lane < lanes; lane++)
        if (lane == picked || input->is_compile_time)
            group->lanes[lane] = (uint64_t)value;
}

static bool run_test(Formula *formula, const Group *inputs, Group *result) {
    const Group *pointers[MAX_FORMULA_INPUTS];
    for (uint32_t i = 0; i < MAX_FORMULA_INPUTS; i++)
        pointers[i] = &inputs[i];
    return formula_evaluate(formula, pointers, result);
}

// A walk that changes one lane at a time, and steps back when it leaves the inputs that the rule is
// for. Until it has found those, it changes only constants, and then anything.
static bool make_tests(TileBank *bank, const GArray *inputs) {
    const Rule *rule = bank->rule;
    const TermId condition = rule_condition(rule);
    g_autoptr(Formula) formula =
        formula_new(rule->target, rule->graph, rule->source, condition, bank->bits);
    Random random = {SEED};
    Group point[MAX_FORMULA_INPUTS] = {0};
    Group result = {0};
    bool is_inside = run_test(formula, point, &result);
    uint32_t count = 0;
    for (uint32_t step = 1; count < TILE_TESTS && step < MAX_DRAWS; step++) {
        const Term *input = &rule->graph->terms[id_at(inputs, random_below(&random, inputs->len))];
        Group *group = &point[(uint32_t)input->imm];
        const Group before = *group;
        if (is_inside || input->is_compile_time || step > MAX_DRAWS / 2)
            draw(&random, bank, input, group);
        if (run_test(formula, point, &result))
            is_inside = true;
        else if (is_inside)
            *group = before;
        if (is_inside && step % (DRAWS_PER_INPUT * inputs->len) == 0) {
            memcpy(bank->inputs[count], point, sizeof point);
            run_test(formula, point, &bank->goal[count++]);
        }
    }
    return count == TILE_TESTS;
}

// ---- Tiles

static guint hash_values(gconstpointer key) {
    const BankedTile *banked = key;
    uint64_t hash = banked->tile.type.bits;
    for (uint32_t i = 0; i < TILE_TESTS; i++)
        hash = hash * 0x100000001B3U + banked->values[i].lanes[0];
    return (guint)(hash ^ hash >> 32);
}

static gboolean have_equal_values(gconstpointer first, gconstpointer second) {
    const BankedTile *a = first;
    const BankedTile *b = second;
    return type_equal(a->tile.type, b->tile.type) && a->tile.variables == b->tile.variables &&
           memcmp(a->values, b->values, sizeof a->values) == 0;
}

void tile_bank_add(TileBank *bank, const BankedTile *banked) {
    BankedTile *known = g_hash_table_lookup(bank->by_values, banked);
    if (known && known->tile.cost <= banked->tile.cost &&
        !(known->tile.needs & ~banked->tile.needs))
        return;
    BankedTile *copy = g_memdup2(banked, sizeof *banked);
    g_ptr_array_add(bank->tiles, copy);
    g_hash_table_add(bank->by_values, copy);
}

static void add_leaf(TileBank *bank, TermId id, uint32_t variables, uint32_t cost) {
    const Rule *rule = bank->rule;
    g_autoptr(Formula) formula = formula_new(rule->target, rule->graph, id, NO_TERM, bank->bits);
    BankedTile banked = {
        .tile = {id, graph_type(rule->graph, id), variables, cost, .types = UINT32_MAX}};
    for (uint32_t i = 0; i < TILE_TESTS; i++)
        if (!run_test(formula, bank->inputs[i], &banked.values[i]))
            return;
    tile_bank_add(bank, &banked);
}

static void add_variable(TileBank *bank, TermId id) {
    Graph *graph = bank->rule->graph;
    const Term variable = graph_term(graph, id);
    const uint32_t own = 1U << (uint32_t)variable.imm;
    bank->variables |= own;
    add_leaf(bank, id, own, 0);
    for (uint32_t i = 0; i < RELATIVE_WIDTHS; i++) {
        Term cast = {.arity = 1, .operands = {id}};
        if (!tile_type(bank, i, variable.type.lanes, &cast.type))
            continue;
        const uint32_t from = bits_at(bank, variable.type);
        const uint32_t to = bits_at(bank, cast.type);
        for (cast.op = OP_ZEXT; cast.op <= OP_TRUNC; cast.op++) {
            if (cast.op == OP_TRUNC ? to >= from : from != 1 && to != 2 * from)
                continue;
            const TermId term = graph_add(graph, cast);
            const bool is_free =
                cast.op == OP_TRUNC && !graph_reaches(graph, bank->rule->source, term);
            add_leaf(bank, term, own, is_free ? 0 : tile_cost(bank, &cast, variable.type));
        }
    }
}

// A clamp may follow it, which takes two instructions by itself.
static void add_shifted(TileBank *bank, TermId id) {
    const Term shift = graph_term(bank->rule->graph, id);
    const Term *variable = &bank->rule->graph->terms[shift.operands[0]];
    if (!variable->is_compile_time && graph_is_compile_time(bank->rule->graph, shift.operands[1]))
        add_leaf(bank, id, 1U << (uint32_t)variable->imm, tile_cost(bank, &shift, shift.type));
}

static bool has_words(const TileBank *bank) {
    const Target *target = bank->rule->target;
    const RegisterClass *registers =
        target_vector_class(target, bank->rule->types.types[0].kind, NULL);
    return registers && registers->typecast;
}

static void add_constant(TileBank *bank, TermId id) {
    Graph *graph = bank->rule->graph;
    const Term constant = graph_term(graph, id);
    const bool is_symbol = constant.op == OP_INPUT;
    add_leaf(bank, id, 0, 0);
    for (uint32_t i = 0; i < RELATIVE_WIDTHS && constant.type.bits != 1; i++) {
        Type type;
        if (!tile_type(bank, i, constant.type.lanes, &type))
            continue;
        const TermId zero = graph_const(graph, type, 0);
        add_leaf(bank, zero, 0, 0);
        if (constant.op == OP_CONST && constant.imm + 1 <= INT8_MAX)
            add_leaf(bank, graph_const(graph, type, constant.imm), 0, 0);
        if (!is_symbol)
            continue;
        const Op op = bits_at(bank, type) < bits_at(bank, constant.type) ? OP_TRUNC : OP_ZEXT;
        const TermId cast = graph_constant_cast(graph, op, type, id);
        add_leaf(bank, cast, 0, 0);
        add_leaf(bank, graph_binary(graph, OP_SUB, zero, cast), 0, 0);
        add_leaf(bank, graph_log2(graph, cast), 0, 0);
        if (has_words(bank))
            add_leaf(bank, graph_binary(graph, OP_SUB, cast, graph_const(graph, type, 1)), 0, 0);
        add_leaf(bank, graph_binary(graph, OP_SHL, graph_const(graph, type, 1), cast), 0, 0);
    }
}

// A machine with words makes sums as products with weights of one, which may share a lane. It picks
// the bytes that take part with a mask.
static void add_weights(TileBank *bank) {
    static const uint32_t WEIGHTS[] = {0, 1, 0x0101, 0x01010101};
    static const uint32_t MASKS[] = {0xFF00, 0xFF0000, 0xFF000000, 0xFFFF, 0xFFFFFF, 0xFFFF0000};
    Graph *graph = bank->rule->graph;
    Type type;
    for (uint32_t i = 0; i < RELATIVE_WIDTHS; i++)
        for (size_t k = 0; k < G_N_ELEMENTS(WEIGHTS) && tile_type(bank, i, LANES_OF_T, &type); k++)
            if (WEIGHTS[k] <= bits_mask(bits_at(bank, type)))
                add_leaf(bank, graph_const(graph, type, WEIGHTS[k]), 0, 0);
    for (size_t k = 0; k < G_N_ELEMENTS(MASKS) && bank->bits == 32; k++)
        add_leaf(bank, graph_const(graph, TYPE_T, MASKS[k]), 0, 0);
}

// A dot product with ones sums bytes, and a sum that merges counts a condition.
static void add_ones(TileBank *bank, TermId variable) {
    const Type type = graph_type(bank->rule->graph, variable);
    if (type.lanes == LANES_OF_4T || type.bits == 1)
        add_leaf(bank, graph_const(bank->rule->graph, type.bits == 1 ? TYPE_T : type, 1), 0, 0);
}

TileBank *tile_bank_new(const Rule *pattern) {
    g_autoptr(TileBank) bank = g_new0(TileBank, 1);
    const Rule *rule = bank->rule = rule_copy(pattern, NULL, NULL);
    bank->bits = rule->types.types[0].bits;
    bank->tiles = g_ptr_array_new_with_free_func(g_free);
    bank->by_values = g_hash_table_new(hash_values, have_equal_values);
    g_autoptr(GArray) order = graph_order(rule->graph, &rule->source, 1);
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(TermId));
    for (guint i = 0; i < order->len; i++)
        if (rule->graph->terms[id_at(order, i)].op == OP_INPUT)
            g_array_append_vals(inputs, &g_array_index(order, TermId, i), 1);
    if (!make_tests(bank, inputs))
        return NULL;
    for (guint i = 0; i < inputs->len; i++)
        if (!graph_is_compile_time(rule->graph, id_at(inputs, i)))
            add_variable(bank, id_at(inputs, i));
    for (guint i = 0; i < order->len; i++) {
        const Term user = graph_term(rule->graph, id_at(order, i));
        if (user.op == OP_ASHR && rule->graph->terms[user.operands[0]].op == OP_INPUT)
            add_shifted(bank, id_at(order, i));
        for (uint8_t k = 0; k < user.arity && !user.is_compile_time; k++)
            if (graph_is_compile_time(rule->graph, user.operands[k]))
                add_constant(bank, user.operands[k]);
    }
    if (has_words(bank))
        add_weights(bank);
    for (guint i = 0; i < inputs->len && !has_words(bank); i++)
        add_ones(bank, id_at(inputs, i));
    return g_steal_pointer(&bank);
}

void tile_bank_free(TileBank *bank) {
    rule_free(bank->rule);
    g_hash_table_unref(bank->by_values);
    g_ptr_array_unref(bank->tiles);
    g_free(bank);
}
